package load

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// FindTwins makes twins of the rows whose content has one digest, and notes those that differ in their labels.
func (d *Dataset) FindTwins(digest func(row int) [16]byte) {
	x := &d.Index
	firsts := make(map[[16]byte]int, x.Len())
	groups := map[int][]int{}
	for row := range x.Len() {
		first, isCopy := firsts[digest(row)]
		if !isCopy {
			firsts[digest(row)] = row
			continue
		}
		if x.Twins[row] = first; groups[first] == nil {
			groups[first] = []int{first}
		}
		groups[first] = append(groups[first], row)
	}
	d.Duplicates = slices.SortedFunc(maps.Values(groups), func(a, b []int) int { return cmp.Compare(a[0], b[0]) })
	var clashes []string
	for _, group := range d.Duplicates {
		if a, b := group[0], group[len(group)-1]; x.Labels[a] != x.Labels[b] {
			clashes = append(clashes, fmt.Sprintf("%s (%s) = %s (%s)", x.Paths[a], x.Classes[x.Labels[a]], x.Paths[b], x.Classes[x.Labels[b]]))
		}
	}
	if len(clashes) > 0 {
		d.notef("the same picture is under two labels in %s: %s", count(len(clashes), "case"), some(clashes))
	}
}
