// Package slice makes new slices from old ones, in the ways that the standard library lacks.
package slice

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
