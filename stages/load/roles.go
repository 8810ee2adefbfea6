package load

import (
	"slices"
	"strings"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load/internal/layout"
	"example.com/runpipe/stages/load/internal/vocab"
)

// takeRoles gives the files their roles, unless their folders have. The roles come from a column of
// train and test, which is then no longer a column, or else from the top folders of a list's paths.
func (s *builder) takeRoles() {
	if slices.ContainsFunc(s.Files, func(f File) bool { return f.Role != stages.NoRole }) {
		return
	}
	for _, name := range vocab.Role {
		at := vocab.Exactly(name).In(vocab.Names(s.Columns))
		if at < 0 {
			continue
		}
		if s.setRoles(vocab.RoleWords(name, s.Columns[at].Values)) {
			s.Columns = slices.Delete(s.Columns, at, at+1)
			return
		}
		if name == "role" || name == "split" {
			s.notef("the column %s gives no split, as it does not have both train and test", s.Columns[at].Name)
		}
	}
	top := func(f File) string {
		folder, _, _ := strings.Cut(f.relative, "/")
		return folder
	}
	if s.listed && s.tree != nil && !slices.ContainsFunc(s.Files, func(f File) bool { return !vocab.IsRole(top(f)) }) {
		s.setRoles(slice.Map(s.Files, top))
	}
}

// setRoles gives each file the role that its word means, and reports whether the words make a split.
func (s *builder) setRoles(cells []string) bool {
	roles, notes := layout.SplitRoles(slices.Sorted(slices.Values(slice.Distinct(cells))))
	s.Notes = append(s.Notes, notes...)
	for i, word := range cells {
		s.Files[i].Role = roles[word]
	}
	return roles != nil
}
