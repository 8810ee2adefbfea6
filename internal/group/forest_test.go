package group

import (
	"slices"
	"testing"
)

func TestAForestNamesEachGroupByItsFirstItem(t *testing.T) {
	f := NewForest(7)
	for _, pair := range [][2]int{{5, 6}, {4, 5}, {3, 0}, {6, 1}, {4, 6}} {
		f.Join(pair[0], pair[1])
	}
	if got, want := f.Firsts(), []int{0, 1, 2, 0, 1, 1, 1}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
