package principal

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/moments"
)

func noise(rows, cols int, center float64) linalg.Matrix {
	m, random := linalg.New(rows, cols), rand.New(rand.NewPCG(1, 2))
	for i := range m.Data {
		m.Data[i] = center + random.NormFloat64()
	}
	return m
}

func all(values []float64) int { return len(values) }

func TestBothRoutesAgreeWithGonum(t *testing.T) {
	for _, shape := range [][2]int{{600, 9}, {20, 20}, {20, 21}, {12, 300}} {
		n, d := shape[0], shape[1]
		m, train := noise(n+1, d, 3), stages.Span(0, n)
		x := stages.FromMatrix(m)
		axes, err := Fit(t.Context(), x, train, all)
		if err != nil || len(axes.Values) != min(n-1, d) || axes.Map.OnRows != (d > n) {
			t.Fatalf("%v: got %+v, %v", shape, axes, err)
		}
		got, err := axes.Map.Apply(t.Context(), x, train, []int{n})
		if err != nil {
			t.Fatal(err)
		}
		var pc stat.PC
		var vectors mat.Dense
		pc.PrincipalComponents(mat.NewDense(n, d, m.Data[:n*d]), nil)
		pc.VectorsTo(&vectors)
		center, _ := moments.Mean(t.Context(), x, train)
		probe := floats.SubTo(make([]float64, d), m.Row(n), center)
		for i, variance := range pc.VarsTo(nil)[:len(axes.Values)] {
			want := math.Abs(floats.Dot(probe, mat.Col(nil, i, &vectors)))
			if !(math.Abs(axes.Values[i]-variance*float64(n-1))+math.Abs(math.Abs(got.At(0, i))-want) < 1e-9) {
				t.Errorf("%v, axis %d: got %v and %v, want %v and %v", shape, i, axes.Values[i], got.At(0, i), variance*float64(n-1), want)
			}
		}
	}
}

func TestRoundingErrorMakesNoAxis(t *testing.T) {
	for _, d := range []int{10, 500} {
		for _, center := range []float64{0, 60, 1e3, 1e9} {
			for distinct := 1; distinct <= 3; distinct++ {
				train := make([]int, 50)
				for i := range train {
					train[i] = i % distinct
				}
				axes, err := Fit(t.Context(), stages.FromMatrix(noise(3, d, center)), train, all)
				if err != nil || len(axes.Values) != distinct-1 {
					t.Errorf("%d distinct rows of %d about %g: got %v, %v", distinct, d, center, axes.Values, err)
				}
			}
		}
	}
}

func TestCenterGram(t *testing.T) {
	k := linalg.Wrap(2, 2, []float64{1, 3, 3, 9}) // of the rows 1 and 3
	means := linalg.CenterGram(t.Context(), k)
	if !floats.Equal(k.Data, []float64{1, -1, -1, 1}) || !floats.Equal(means, []float64{2, 6}) {
		t.Errorf("got %v and %v", k.Data, means)
	}
}
