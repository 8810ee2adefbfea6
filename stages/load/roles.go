package load

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/listfile"
)

// splitRoles returns the role of each name, or nil unless some of them train and some are tested.
func (s *Source) splitRoles(names []string) map[string]stages.Role {
	roles := slice.Map(names, stages.ParseRole)
	if stages.SettleRoles(roles); !slices.Contains(roles, stages.Train) && !slices.Contains(roles, stages.Gallery) || !slices.Contains(roles, stages.Test) {
		return nil
	}
	byName := map[string]stages.Role{}
	for i, name := range names {
		byName[name] = roles[i]
	}
	if spare := slice.Filter(names, func(name string) bool { return byName[name] == stages.NoRole }); len(spare) > 0 {
		spare = slice.Map(spare, func(name string) string { return cmp.Or(name, "rows without a role") })
		s.notef("the images in %s are neither trained on nor tested by --split folders", some(spare))
	}
	return byName
}

// rolesOf returns the role of each top folder, or nil if they are not train and test folders.
func (s *Source) rolesOf(folders []string) (map[string]stages.Role, error) {
	with := func(roles ...stages.Role) []string {
		return slice.Filter(folders, func(name string) bool { return slices.Contains(roles, stages.ParseRole(name)) })
	}
	learned, tested, others := with(stages.Train, stages.Gallery), with(stages.Test, stages.Validation), with(stages.NoRole)
	switch isSplit := len(learned) > 0 && len(tested) > 0; {
	case isSplit && len(others) == 0:
		return s.splitRoles(folders), nil
	case s.options.Label != "":
	case isSplit:
		const few = 5
		return nil, fmt.Errorf("beside %s/ and %s/ there are other folders of images (%s), so it is unclear which are classes.\n"+
			"Leave the others out with %s, or make every top folder a class with %s",
			learned[0], tested[0], some(others), excludeFlags(slice.First(others, few)), topFoldersAreClasses)
	default:
		if odd := with(stages.Train, stages.Gallery, stages.Test); len(odd) > 0 {
			s.notef("%s is taken as a class: only a pair of train and test folders makes a split", some(odd))
		}
	}
	return nil, nil
}

// takeRoles gives the files their roles, unless their folders have. The roles come from a column of
// train and test, which is then no longer a column, or else from the top folders of a list's paths.
func (s *Source) takeRoles() {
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
func (s *Source) setRoles(words []string) bool {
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
