package score

import (
	"fmt"
	"path"
	"slices"

	"example.com/runpipe/internal/group"
	"example.com/runpipe/internal/prose"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/spec"
	"example.com/runpipe/stages"
)

// Groups returns the value for [stages.Index.Groups] that --group asks for. by is a column's name, "folder" for
// each image's own folder, or "none". An image with no value in the column is in no group.
//
// If by is empty, the people's subfolders are the groups, unless nobody has a second one: person/images/1.png
// is a habit of filing, and not a clip. Split such an index with [Options.DefaultGroups].
func Groups(index *stages.Index, by string) ([]int, error) {
	switch {
	case by == "none", by == "" && !somebodyHasTwoFolders(index):
		return nil, nil
	case by == "":
		return groupsOf(index.Folders), nil
	}
	values, err := Column(index, by)
	if err != nil {
		return nil, fmt.Errorf("--group %s: %w", by, err)
	}
	return groupsOf(values), nil
}

// JoinGroups puts both rows of each link, with the groups that they are in, in one group.
func JoinGroups(index *stages.Index, links [][2]int) {
	forest := group.NewForest(index.Len())
	for row, first := range index.Groups {
		forest.Join(row, first)
	}
	for _, link := range links {
		forest.Join(link[0], link[1])
	}
	index.Groups = forest.Firsts()
}

// Column returns each image's value in a column of the dataset. Unless the dataset has columns
// with these names, "folder" is the image's own folder and "label" is its person.
func Column(index *stages.Index, name string) ([]string, error) {
	if values := index.Column(name); values != nil {
		return values, nil
	}
	switch name {
	case "folder":
		return slice.Map(index.RelativePaths(), path.Dir), nil
	case "label":
		return slice.Pick(index.Classes, index.Labels), nil
	}
	names := append(slice.Map(index.Columns, func(c stages.Column) string { return c.Name }), "folder", "label")
	return nil, fmt.Errorf("the dataset has no column %q%s; it has %s. Add one with --meta FILE or --tag NAME=REGEX",
		name, spec.Suggest(name, names), prose.Few(names, 12))
}

// somebodyHasTwoFolders reports whether anybody's images lie in more than one place.
func somebodyHasTwoFolders(index *stages.Index) bool {
	for row := 1; row < len(index.Folders); row++ {
		if index.Labels[row] == index.Labels[row-1] && index.Folders[row] != index.Folders[row-1] {
			return true
		}
	}
	return false
}

// groupsOf gives each row the first row that has its value. A row with no value stands alone.
func groupsOf(values []string) []int {
	groups := group.Firsts(len(values), func(row int) string { return values[row] })
	for row, value := range values {
		if value == "" {
			groups[row] = row
		}
	}
	return groups
}

func countGroups(index *stages.Index) (n int) {
	for row, first := range index.Groups {
		if row == first {
			n++
		}
	}
	return n
}

// withoutGroups returns the same dataset, with its images in no groups.
func withoutGroups(index *stages.Index) *stages.Index {
	plain := *index
	plain.Groups = nil
	return &plain
}

// knownGroups returns, for each group, one of its rows that a fold trains on or enrols, or else -1.
func knownGroups(fold stages.Fold, index *stages.Index) []int {
	known := slices.Repeat([]int{-1}, index.Len())
	for _, row := range slices.Backward(slices.Concat(fold.Train, fold.Gallery)) {
		known[index.Groups[row]] = row
	}
	return known
}

// cutGroup finds a group that lies on both sides of a fold, and returns one of its rows from each side.
func cutGroup(fold stages.Fold, index *stages.Index) (tested, known int, found bool) {
	if index.Groups == nil {
		return 0, 0, false
	}
	knownRow := knownGroups(fold, index)
	for _, row := range fold.Test {
		if known := knownRow[index.Groups[row]]; known >= 0 {
			return row, known, true
		}
	}
	return 0, 0, false
}

// dropCutGroups takes out of a fold's tests the rows whose group also lies on its other side, and counts them.
func dropCutGroups(fold *stages.Fold, index *stages.Index) int {
	if index.Groups == nil {
		return 0
	}
	known := knownGroups(*fold, index)
	return dropTests(fold, func(row int) bool { return known[index.Groups[row]] >= 0 })
}

// checkGroups refuses a split that cuts through a group. If nobody asked for the groups, it only says so.
func (p *Partition) checkGroups(index *stages.Index, o Options) error {
	whenCut := "The split puts one subfolder on both sides (first: %s and %s). If a subfolder is a clip, " +
		"the accuracy is too high; --group folder keeps each on one side."
	groups := "The people's subfolders are taken for clips"
	if index.Folders == nil { // The only other groups that nobody asks for are templates.
		whenCut = "The split puts overlapping templates on both sides (first: %s and %s), so the accuracy may be too high."
		groups = "Templates that share an image or a medium make one group"
	}
	for _, fold := range p.Folds {
		tested, known, found := cutGroup(fold, index)
		if !found {
			continue
		}
		if !o.DefaultGroups {
			return fmt.Errorf("%s is tested, but %s of the same group is on the other side; "+
				"move the whole group to one side, or pass --group none", index.Paths[tested], index.Paths[known])
		}
		p.Notes = append(p.Notes, fmt.Sprintf(whenCut, index.Paths[known], index.Paths[tested]))
		return nil
	}
	if index.Groups != nil && o.DefaultGroups {
		p.Notes = append(p.Notes, groups+": each stays on one side of a fold, "+
			"and counts once in the intervals. --group none turns this off.")
	}
	return nil
}
