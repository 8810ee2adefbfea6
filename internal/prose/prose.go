// Package prose words the lists in messages.
package prose

import (
	"fmt"
	"strings"

	"example.com/runpipe/internal/slice"
)

// Few names the first n items and counts the rest: "a, b and 3 more".
func Few(items []string, n int) string {
	if len(items) <= n {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:n], ", "), len(items)-n)
}

// FewOf is [Few] for the names at the given positions.
func FewOf(names []string, positions []int, n int) string {
	return Few(slice.Pick(names, positions), n)
}
