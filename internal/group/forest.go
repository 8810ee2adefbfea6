package group

import (
	"maps"
	"slices"
)

// Forest is a union-find structure: items that start apart, and are joined into groups.
// Each item points to an earlier one of its group, and the first points to itself.
type Forest []int

// NewForest returns n items, each in a group of its own.
func NewForest(n int) Forest {
	f := make(Forest, n)
	for item := range f {
		f[item] = item
	}
	return f
}

// First returns the first item of an item's group. It shortens the paths that it follows, so it is not for concurrent use.
func (f Forest) First(item int) int {
	for f[item] != item {
		f[item] = f[f[item]]
		item = f[item]
	}
	return item
}

// Join merges the groups of two items.
func (f Forest) Join(a, b int) {
	a, b = f.First(a), f.First(b)
	f[max(a, b)] = min(a, b)
}

// Firsts points each item straight to the first of its group, and returns the forest as that list.
func (f Forest) Firsts() []int {
	for item := range f {
		f[item] = f[f[item]]
	}
	return f
}

// Groups returns the groups of two or more items, in order of their first items.
func (f Forest) Groups() [][]int {
	members := map[int][]int{}
	for item, first := range f.Firsts() {
		if first != item {
			members[first] = append(members[first], item)
		}
	}
	var groups [][]int
	for _, first := range slices.Sorted(maps.Keys(members)) {
		groups = append(groups, append([]int{first}, members[first]...))
	}
	return groups
}
