// Package group gathers the items of a list that have something in common.
package group

// By returns the places of the items that share a key, in order of first appearance.
func By[T any, K comparable](items []T, key func(T) K) [][]int {
	var groups [][]int
	place := map[K]int{}
	for i, item := range items {
		k := key(item)
		if _, seen := place[k]; !seen {
			place[k], groups = len(groups), append(groups, nil)
		}
		groups[place[k]] = append(groups[place[k]], i)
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
func Firsts[K comparable](n int, key func(place int) K) []int {
	firsts, byKey := make([]int, n), make(map[K]int, n)
	for place := range firsts {
		k := key(place)
		first, seen := byKey[k]
		if !seen {
			first, byKey[k] = place, place
		}
		firsts[place] = first
	}
	return firsts
}
