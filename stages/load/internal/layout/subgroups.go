package layout

import (
	"fmt"
	"strings"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages/load/internal/tree"
	"example.com/runpipe/stages/load/internal/words"
)

// Subgroups of people, Asian/n000009 and African/n000046, have the shape of two people with clips. Read as people, they
// give a figure for telling the subgroups apart. The names settle it where they can. Where they cannot, a dataset is
// taken to have more people than subgroups, and more people than each has clips.

// checkSubgroups refuses a level whose folders may be subgroups of people, and not people.
func (r *Reader) checkSubgroups(l, root Level) error {
	const enough = 100
	tops := slice.First(l.Full, enough)
	within := r.foldersWithin(tops)
	if within == nil || mostAreNamed(tops, personName) {
		return nil
	}
	if mostAreNamed(tops, subgroupName) && !mostAreNamed(within, clipWord) {
		for mostAreNamed(within, subgroupName) && r.foldersWithin(within) != nil { // as in Asian/female/n000009
			within = r.foldersWithin(within)
		}
		return subgroupsError(l, within, root)
	}
	namedAfterTop := slice.Filter(within, func(f *tree.Folder) bool { return strings.Contains(f.Name(), f.Parent.Name()+"_") })
	switch {
	case 2*countNames(within) <= len(within) || mostAreNamed(within, clipName) || 2*len(namedAfterTop) > len(within):
		// Sessions recur from person to person, and clips are named as such or after their person.
	case mostAreNamed(within, personName) || len(within) > len(tops)*len(l.Full) && countNames(within) == len(within):
		return subgroupsError(l, within, root)
	case len(l.Full) < enough:
		r.noteDeeperClasses(l, within[0], root)
	}
	return nil
}

// foldersWithin returns the subfolders of images in the given folders, or nil unless most of those have several.
func (r *Reader) foldersWithin(folders []*tree.Folder) (within []*tree.Folder) {
	divided := 0
	for _, f := range folders {
		full := slice.Filter(f.Innermost().Folders, func(sub *tree.Folder) bool { return sub.HoldsImage(r.Tree) })
		if len(full) > 1 {
			divided++
			within = append(within, full...)
		}
	}
	if 2*divided <= len(folders) {
		return nil
	}
	return within
}

// countNames returns how many different names the folders have.
func countNames(folders []*tree.Folder) int {
	return len(slice.Distinct(slice.Map(folders, (*tree.Folder).Name)))
}

func subgroupsError(l Level, people []*tree.Folder, root Level) error {
	subgroup, person := root.PathTo(l.Full[0]), root.PathTo(people[0])
	flag := labelFlag(person)
	if countNames(people) < len(people) { // namesakes in two subgroups are two people
		above := anyFoldersAbove(subgroup)
		flag = "--label '^" + above + "(" + strings.TrimPrefix(anyFoldersAbove(person), above) + "[^/]+)/'"
	}
	return fmt.Errorf("the folders %s may be subgroups of people, and not people: each holds folders of its own, such as %s.\n"+
		"If those are the people, use %s --tag 'subgroup=^%s([^/]+)/'. If %s is one person, use %s",
		words.Some(slice.Map(l.Full, root.PathTo)), person, flag, anyFoldersAbove(subgroup), subgroup, labelFlag(subgroup))
}

// noteDeeperClasses says how to take the labels from a folder below l's, and from the others at its depth.
func (r *Reader) noteDeeperClasses(l Level, deeper *tree.Folder, root Level) {
	r.notef("the %d top folders are the classes; if those within them, such as %s, are meant, use %s",
		len(l.Full), root.PathTo(deeper), labelFlag(root.PathTo(deeper)))
}
