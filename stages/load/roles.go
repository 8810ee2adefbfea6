package load

import (
	"slices"
	"strings"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/listfile"
	"example.com/runpipe/stages/load/internal/layout"
)

// splitRoles returns the role of each name, or nil unless some of them train and some are tested.
func (s *builder) splitRoles(names []string) map[string]stages.Role {
	roles, notes := layout.SplitRoles(names)
	s.Notes = append(s.Notes, notes...)
	return roles
}

// takeRoles gives the files their roles, unless their folders have. The roles come from a column of
// train and test, which is then no longer a column, or else from the top folders of a list's paths.
func (s *builder) takeRoles() {
	if slices.ContainsFunc(s.Files, func(f File) bool { return f.Role != stages.NoRole }) {
		return
	}
	for _, name := range roleNames {
		at := listfile.Column(s.columnNames(), name)
		if at < 0 {
			continue
		}
		if s.setRoles(partitionRoles(name, s.Columns[at].Values)) {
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
	if s.listed && s.tree != nil && !slices.ContainsFunc(s.Files, func(f File) bool { return !isRole(top(f)) }) {
		s.setRoles(slice.Map(s.Files, top))
	}
}

// setRoles gives each file the role that its word means, and reports whether the words make a split.
func (s *builder) setRoles(words []string) bool {
	roles := s.splitRoles(slices.Sorted(slices.Values(slice.Distinct(words))))
	for i, word := range words {
		s.Files[i].Role = roles[word]
	}
	return roles != nil
}

func isRole(word string) bool { return stages.ParseRole(word) != stages.NoRole }

// partitionRoles spells out CelebA's roles, in which 0 is train, 1 is validation and 2 is test. It takes cells for
// those only if their column or file has the word partition in its name, and returns any others as they are.
func partitionRoles(name string, cells []string) []string {
	words := map[string]string{"0": "train", "1": "validation", "2": "test"}
	if !strings.Contains(strings.ToLower(name), "partition") || !slices.Contains(cells, "0") || !slices.Contains(cells, "2") ||
		slices.ContainsFunc(cells, func(cell string) bool { return words[cell] == "" && cell != "" }) {
		return cells
	}
	return slice.Map(cells, func(cell string) string { return words[cell] })
}
