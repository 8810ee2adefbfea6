// Package slice makes new slices from old ones, in the ways that the standard library lacks.
package slice

import "slices"

// Map returns what f makes of each item.
func Map[From, To any](items []From, f func(From) To) []To {
	made := make([]To, len(items))
	for i, item := range items {
		made[i] = f(item)
	}
	return made
}

// Filter returns the items that pass the test.
func Filter[T any](items []T, test func(T) bool) (passed []T) {
	for _, item := range items {
		if test(item) {
			passed = append(passed, item)
		}
	}
	return passed
}

// Where returns the places of the items that pass the test.
func Where[T any](items []T, test func(T) bool) (places []int) {
	for place, item := range items {
		if test(item) {
			places = append(places, place)
		}
	}
	return places
}

// Pick returns the items at the given places. Of a nil slice, which stands for a list that is absent, it returns nil.
func Pick[T any](items []T, places []int) []T {
	if items == nil {
		return nil
	}
	picked := make([]T, len(places))
	for i, place := range places {
		picked[i] = items[place]
	}
	return picked
}

// First returns the first n items, or all if there are fewer.
func First[T any](items []T, n int) []T { return items[:min(len(items), n)] }

// Resize returns n unspecified items, in the storage of items if they fit.
func Resize[T any](items []T, n int) []T { return slices.Grow(items[:0], n)[:n] }

// Distinct returns each item once, in order of first appearance.
func Distinct[T comparable](items []T) (distinct []T) {
	seen := map[T]bool{}
	for _, item := range items {
		if !seen[item] {
			seen[item] = true
			distinct = append(distinct, item)
		}
	}
	return distinct
}

// Varies reports whether key gives different values for some of the items.
func Varies[T any, K comparable](items []T, key func(T) K) bool {
	return slices.ContainsFunc(items, func(item T) bool { return key(item) != key(items[0]) })
}

// Spaced returns at most n of the items, taken at even steps from the first.
func Spaced[T any](items []T, n int) []T {
	taken := make([]T, min(n, len(items)))
	for i := range taken {
		taken[i] = items[i*len(items)/len(taken)]
	}
	return taken
}
