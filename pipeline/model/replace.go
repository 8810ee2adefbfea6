package model

import (
	"slices"

	"golang.org/x/text/unicode/norm"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages/load"
)

// WouldLose returns the enrolled people who would be lost if m replaced the model at path, apart from those who were removed
// on purpose. People whom that model was trained on do not count, since their dataset can give it again.
// A file that does not open has nobody to lose.
func (m *Model) WouldLose(path string, removed ...string) []string {
	old, err := Open(path)
	if err != nil || len(old.seen) == 0 { // Format 1 has no such record, and nobody could be enrolled in it.
		return nil
	}
	accounted := map[string]bool{}
	for _, name := range slices.Concat(m.Classes, removed) {
		accounted[norm.NFC.String(name)] = true
	}
	return slice.Filter(old.Classes, func(name string) bool {
		return !accounted[norm.NFC.String(name)] && !old.seen.has(load.PersonDigest(name))
	})
}
