package table

import (
	"strings"

	"example.com/runpipe/internal/slice"
)

// A series is the columns whose names differ only in a number at the end, such as f0, f1 and f2.

// Stem returns what precedes the number that ends a name, as f does in f12.
func Stem(name string) string { return strings.TrimRight(name, "0123456789") }

// IsNumbered reports whether a name ends in a number.
func IsNumbered(name string) bool { return Stem(name) != name }

// CountSeries returns how many of the columns are numbered, by their stem.
func CountSeries(names []string, columns []int) map[string]int {
	members := map[string]int{}
	for _, i := range columns {
		if IsNumbered(names[i]) {
			members[Stem(names[i])]++
		}
	}
	return members
}

// WithoutLongSeries drops sets of features, which would be costly to keep as text and say nothing about an image.
func WithoutLongSeries(names []string, columns []int, longest int) []int {
	members := CountSeries(names, columns)
	return slice.Filter(columns, func(i int) bool { return !IsNumbered(names[i]) || members[Stem(names[i])] <= longest })
}
