package stages

import (
	"slices"
	"testing"
)

func TestEveryRunOfColumnsBesideEachOther(t *testing.T) {
	table := FromMatrix(Matrix{Rows: 2, Cols: 3, Stride: 3, Data: []float64{0, 0, 0, 1, 2, 3}})
	images := FromImages(ImageList{{Size: Size{Width: 2, Height: 1}, Max: 4, Pix: []byte{1, 2}}})
	x := Beside([]Scaled{{table, []int{1}, []float64{10}}, {images, []int{0}, []float64{2}}, {table, []int{1}, []float64{-1}}})
	want := []float64{10, 20, 30, 0.5, 1, -1, -2, -3}
	for first := range want {
		for end := first; end <= len(want); end++ {
			got := make([]float64, end-first)
			if err := x.readRow(0, first, got, nil); err != nil || !slices.Equal(got, want[first:end]) {
				t.Errorf("columns %d to %d are %v, %v", first, end, got, err)
			}
		}
	}
}
