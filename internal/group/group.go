// Package group gathers the items of a list that have something in common.
package group

import (
	"hash/maphash"
	"math/bits"
)

// By returns the places of the items that share a key, in order of first appearance.
func By[T any, K comparable](items []T, key func(T) K) [][]int {
	var sizes []int
	groupOf, numbers := make([]int, len(items)), map[K]int{}
	var latest K
	for i, item := range items {
		k := key(item)
		if i > 0 && k == latest { // Long lists mostly come in runs.
			groupOf[i] = groupOf[i-1]
		} else if number, seen := numbers[k]; seen {
			groupOf[i] = number
		} else {
			groupOf[i], numbers[k] = len(sizes), len(sizes)
			sizes = append(sizes, 0)
		}
		sizes[groupOf[i]]++
		latest = k
	}
	var groups [][]int
	for _, size := range sizes {
		groups = append(groups, make([]int, 0, size))
	}
	for i, number := range groupOf {
		groups[number] = append(groups[number], i)
	}
	return groups
}

// Items is [By] with copies of the items in place of their places.
func Items[T any, K comparable](items []T, key func(T) K) [][]T {
	var groups [][]T
	for _, places := range By(items, key) {
		members := make([]T, len(places))
		for i, place := range places {
			members[i] = items[place]
		}
		groups = append(groups, members)
	}
	return groups
}

// Firsts returns, for each of n items, the place of the first that has its key.
//
// It is made for millions of keys that nearly all differ. A map of them all would be slow and large,
// so each is first hashed to one of many slots, and only those that share a slot go into the map.
func Firsts[K comparable](n int, key func(place int) K) []int {
	const slotsPerKey = 8
	firsts, sharers, seed := make([]int, n), make([]uint8, slotsPerKey*n), maphash.MakeSeed()
	for place := range firsts { // it holds the slots at first
		slot, _ := bits.Mul64(maphash.Comparable(seed, key(place)), uint64(len(sharers)))
		firsts[place] = int(slot)
	}
	for _, slot := range firsts {
		sharers[slot] = min(sharers[slot]+1, 2)
	}
	byKey := map[K]int{}
	for place, slot := range firsts {
		firsts[place] = place
		if sharers[slot] == 1 {
			continue
		}
		if first, seen := byKey[key(place)]; seen {
			firsts[place] = first
		} else {
			byKey[key(place)] = place
		}
	}
	return firsts
}

// Ends cuts a list that is sorted by group: group g ends before item Ends[g].
type Ends []int

// Span returns the places of a group's items, from lo up to hi.
func (e Ends) Span(g int) (lo, hi int) {
	if g > 0 {
		lo = e[g-1]
	}
	return lo, e[g]
}

// Size returns the number of items in a group.
func (e Ends) Size(g int) int {
	lo, hi := e.Span(g)
	return hi - lo
}
