package project

import (
	"slices"
	"testing"

	"example.com/runpipe/stages"
)

func TestWidest(t *testing.T) {
	for _, c := range []struct {
		texts []string
		want  []int
	}{
		{[]string{"meansvd:k=3,5,9,11"}, []int{2, 2, 2, 3}}, // the images do not allow 11
		{[]string{"meansvd:k=9:keep=diagonal", "meansvd:k=3", "meansvd:k=2:keep=diagonal", "singular:k=2"}, []int{0, 1, 0, 3}},
		{[]string{"pca:dims=5,50", "pca:energy=0.9,0.5"}, []int{1, 1, 2, 2}},
		{[]string{"pca:dims=5,50", "pca:energy=0.9,1"}, []int{3, 3, 3, 3}},
		{[]string{"lbp:weight=1,2", "lbp:radius=1"}, []int{0, 0, 2}},
	} {
		if got := Widest(parseSpecs(t, c.texts...), stages.Size{Width: 10, Height: 12}); !slices.Equal(got, c.want) {
			t.Errorf("%v: got %v, want %v", c.texts, got, c.want)
		}
	}
}
