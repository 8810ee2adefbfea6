package stages

import (
	"slices"

	"example.com/runpipe/internal/group"
	"example.com/runpipe/internal/slice"
)

// Subset returns the index of some of x's rows, which are in rising order. Its row i is rows[i].
// A class that none of them has is left out, and so are the bad files.
func (x *Index) Subset(rows []int) *Index {
	sub := &Index{
		Paths: slice.Pick(x.Paths, rows), Roles: slice.Pick(x.Roles, rows), Relative: slice.Pick(x.Relative, rows),
		Twins: pickFirsts(x.Twins, rows), Groups: pickFirsts(x.Groups, rows), Folders: slice.Pick(x.Folders, rows), FileOrder: x.FileOrder,
		AbsentPairs: x.AbsentPairs,
	}
	for i, row := range rows {
		if i == 0 || x.Labels[row] != x.Labels[rows[i-1]] {
			sub.Classes = append(sub.Classes, x.Classes[x.Labels[row]])
		}
		sub.Labels = append(sub.Labels, len(sub.Classes)-1)
		if _, empty := slices.BinarySearch(x.Empty, row); empty {
			sub.Empty = append(sub.Empty, i)
		}
	}
	for _, c := range x.Columns {
		sub.Columns = append(sub.Columns, c.Pick(rows))
	}
	return sub
}

// pickFirsts is [slice.Pick] for a list that names each row's set by the first row in it.
func pickFirsts(firsts, rows []int) []int {
	if firsts == nil {
		return nil
	}
	return group.Firsts(len(rows), func(i int) int { return firsts[rows[i]] })
}
