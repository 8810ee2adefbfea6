package stages

import (
	"slices"
	"strings"

	"example.com/runpipe/stages/internal/natural"
)

// Role is the side of a split that a dataset itself puts an image on.
type Role uint8

// The roles. Most datasets give none.
const (
	NoRole Role = iota
	Train
	Test
	Gallery
)

// Validation is what [ParseRole] makes of "val" and "dev". It is never in an [Index], because
// [SettleRoles] turns it into Test or into NoRole.
const Validation = Gallery + 1

// ParseRole reads a folder's name, or a cell of a list or a table, as a role. It knows the usual spellings,
// such as train, Training, TrainSet, seg_test, val2017, "Test Data", gallery and probe. Any other is NoRole.
func ParseRole(name string) Role {
	for _, word := range natural.Words(name) {
		word = strings.ToLower(word)
		for _, filler := range []string{"set", "data", "images", "image", "imgs", "img", "faces", "database", "db", "集"} {
			word = strings.TrimSuffix(word, filler)
		}
		switch word {
		case "train", "training", "trainval", "训练":
			return Train
		case "gallery":
			return Gallery
		case "val", "valid", "validation", "dev", "验证":
			return Validation
		case "test", "tests", "testing", "eval", "evaluation", "probe", "probes", "query", "测试":
			return Test
		}
	}
	return NoRole
}

// SettleRoles rewrites the roles of one split where their meaning depends on the others. Validation images
// are tested if no image has the role Test, and otherwise take no part.
func SettleRoles(roles []Role) {
	hasTest := slices.Contains(roles, Test)
	for i, role := range roles {
		switch {
		case role == Validation && hasTest:
			roles[i] = NoRole
		case role == Validation:
			roles[i] = Test
		}
	}
}
