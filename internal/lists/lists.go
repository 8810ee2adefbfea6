// Package lists has the few operations on slices that the standard library lacks. None changes its argument.
package lists

import "slices"

// Map returns what f makes of each item.
func Map[From, To any](items []From, f func(From) To) []To {
	mapped := make([]To, len(items))
	for i, item := range items {
		mapped[i] = f(item)
	}
	return mapped
}

// Filter returns the items that keep accepts.
func Filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

// First returns the first n items, or all if there are fewer.
func First[T any](items []T, n int) []T { return items[:min(len(items), n)] }

// Distinct returns each item once, in order of first appearance.
func Distinct[T comparable](items []T) (distinct []T) {
	seen := map[T]bool{}
	for _, item := range items {
		if !seen[item] {
			seen[item], distinct = true, append(distinct, item)
		}
	}
	return distinct
}

// Varies reports whether key gives different values for some of the items.
func Varies[T any, K comparable](items []T, key func(T) K) bool {
	return slices.ContainsFunc(items, func(item T) bool { return key(item) != key(items[0]) })
}
