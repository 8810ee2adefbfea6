package fit

import (
	"math/rand/v2"
	"reflect"
	"testing"

	"example.com/runpipe/internal/spec"
	"example.com/runpipe/stages"
)

func TestRidgeLearnsTheSameFromAScatterOfItsOwn(t *testing.T) {
	const rows, cols = 600, 40 // several blocks of rows
	x, labels, random := stages.NewMatrix(rows, cols), make([]int, rows), rand.New(rand.NewPCG(1, 2))
	for i := range x.Data {
		labels[i/cols] = i / cols / 100
		x.Data[i] = random.NormFloat64()
	}
	s, err := spec.ParseOne("ridge", Methods())
	if err != nil {
		t.Fatal(err)
	}
	defer func(most int) { mostSharedCols = most }(mostSharedCols)
	var learned []stages.Weights
	for _, mostSharedCols = range []int{cols, cols - 1} {
		p, err := NewProblem(stages.FromMatrix(x), stages.Span(0, rows), labels)
		if err != nil {
			t.Fatal(err)
		}
		m, err := fitRidge(t.Context(), s, p)
		if err != nil {
			t.Fatal(err)
		}
		learned = append(learned, m.Weights)
	}
	if !reflect.DeepEqual(learned[0], learned[1]) {
		t.Error("the weights differ")
	}
}
