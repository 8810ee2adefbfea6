package linalg

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
)

// A mean face has one large singular value, and then a slow fall.
func TestANarrowMatrixGivesTheLeadingTripletsOfAPicture(t *testing.T) {
	for _, shape := range [][2]int{{112, 92}, {92, 112}} {
		a := withSpectrum(1, 2, shape[0], shape[1], func(i int) float64 { return 1 / math.Pow(float64(2*i+1), 1.3) })
		got := leadingTriplets(t.Context(), a)
		want, err := allTriplets(t.Context(), a)
		if err != nil || len(got.s) < 20 {
			t.Fatalf("got %d triplets, and error %v", len(got.s), err)
		}
		wantClose(t, "the values", Vector(got.s...), Vector(want.s[:len(got.s)]...), 1e-14)
		for i := range got.s {
			Scale(want.v.Row(i), math.Copysign(1, Dot(got.v.Row(i), want.v.Row(i))))
			if apart := floats.Distance(got.v.Row(i), want.v.Row(i), 2); apart > 1e-11 {
				t.Errorf("right vector %d is %g from that of the whole matrix", i, apart)
			}
		}
	}
}
