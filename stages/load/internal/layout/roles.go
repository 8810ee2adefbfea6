package layout

import (
	"cmp"
	"fmt"
	"slices"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load/internal/tree"
	"example.com/runpipe/stages/load/internal/words"
)

// SplitRoles returns the role of each name, or nil unless some of them train and some are tested.
// The note, if there is one, names those that take no part.
func SplitRoles(names []string) (byName map[string]stages.Role, notes []string) {
	roles := slice.Map(names, stages.ParseRole)
	stages.SettleRoles(roles)
	if !slices.ContainsFunc(roles, isLearned) || !slices.Contains(roles, stages.Test) {
		return nil, nil
	}
	byName = map[string]stages.Role{}
	for i, name := range names {
		byName[name] = roles[i]
	}
	if spare := slice.Filter(names, func(name string) bool { return byName[name] == stages.NoRole }); len(spare) > 0 {
		spare = slice.Map(spare, func(name string) string { return cmp.Or(name, "rows without a role") })
		notes = []string{fmt.Sprintf("the images in %s are neither trained on nor tested by --split folders", words.Some(spare))}
	}
	return byName, notes
}

func isLearned(role stages.Role) bool { return role == stages.Train || role == stages.Gallery }

// rolesOf returns the role of each top folder, or nil if they are not train and test folders.
func (r *Reader) rolesOf(folders []string) (map[string]stages.Role, error) {
	with := func(roles ...stages.Role) []string {
		return slice.Filter(folders, func(name string) bool { return slices.Contains(roles, stages.ParseRole(name)) })
	}
	learned, tested, others := with(stages.Train, stages.Gallery), with(stages.Test, stages.Validation), with(stages.NoRole)
	switch isSplit := len(learned) > 0 && len(tested) > 0; {
	case isSplit && len(others) == 0:
		roles, notes := SplitRoles(folders)
		r.Notes = append(r.Notes, notes...)
		return roles, nil
	case r.ByPattern:
	case isSplit:
		const few = 5
		return nil, fmt.Errorf("beside %s/ and %s/ there are other folders of images (%s), so it is unclear which are classes.\n"+
			"Leave the others out with %s, or make every top folder a class with %s",
			learned[0], tested[0], words.Some(others), tree.ExcludeFlags(slice.First(others, few)), topFoldersAreClasses)
	default:
		if odd := with(stages.Train, stages.Gallery, stages.Test); len(odd) > 0 {
			r.notef("%s is taken as a class: only a pair of train and test folders makes a split", words.Some(odd))
		}
	}
	return nil, nil
}
