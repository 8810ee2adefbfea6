package linear

import (
	"slices"
	"testing"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/stages"
)

func TestBothFormsGiveTheSameValues(t *testing.T) {
	x, train := stages.FromMatrix(linalg.Wrap(3, 3, []float64{1, 0, 2, 5, 5, 5, 0, 3, 1})), []int{0, 2}
	onRows := Map{Coef: linalg.Wrap(2, 2, []float64{1, 1, 2, -1}), Offset: []float64{10, 20}, OnRows: true}
	direct, err := onRows.Directions(t.Context(), x, train)
	if err != nil || direct.OnRows || !slices.Equal(direct.Coef.Data, []float64{1, 3, 3, 2, -3, 3}) {
		t.Fatalf("got %+v, %v", direct, err)
	}
	const repeats = 20_000 // several batches
	rows := slices.Repeat([]int{1, 0}, repeats)
	for _, m := range []Map{onRows, direct} {
		for _, c := range []struct {
			Map
			want []float64
		}{
			{FromWeights(m.Weights()), []float64{45, 30, 17, 28}},
			{m.Top(5), []float64{45, 30, 17, 28}},
			{m.Top(1), []float64{45, 17}},
			{Map{Coef: m.Coef, OnRows: m.OnRows}.Top(1), []float64{35, 7}},
			{m.Top(0), nil},
		} {
			if got, err := c.Apply(t.Context(), x, train, rows); err != nil || !slices.Equal(got.Data, slices.Repeat(c.want, repeats)) {
				t.Errorf("%+v: the values are not %v (error %v)", c.Map, c.want, err)
			}
		}
	}
}
