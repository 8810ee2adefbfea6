package spec

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Suggest returns ` (did you mean "x"?)` for the valid name nearest to typed, or "" if none is near.
func Suggest(typed string, valid []string) string {
	typed = strings.ToLower(typed)
	best, least := "", min(len(typed)/2+2, 4)
	for _, written := range valid {
		name := strings.ToLower(written)
		distance := levenshtein.ComputeDistance(typed, name)
		if len(typed) > 1 && strings.HasPrefix(name, typed) {
			distance = min(distance, 1)
		}
		if slices.Equal(slices.Sorted(slices.Values([]byte(typed))), slices.Sorted(slices.Values([]byte(name)))) {
			distance = min(distance, 1) // letters that changed places
		}
		// Among short names, one that shares a single letter is another word and not a slip.
		if distance < least && 2*distance <= len(name) {
			best, least = written, distance
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf(" (did you mean %q?)", best)
}
