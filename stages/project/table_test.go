package project

import (
	"math"
	"testing"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/stages"
)

func TestTableMovesOnlyAColumnThatLiesFarFromZero(t *testing.T) {
	chains, err := Parse("table")
	if err != nil {
		t.Fatal(err)
	}
	x, rows := stages.FromMatrix(linalg.Wrap(2, 2, []float64{4, 1.7e9, 6, 1.7e9})), []int{0, 1}
	result := LearnAll(t.Context(), chains[0], x, Training{Rows: rows, Classes: 2}, rows)[0]
	if got := result.Features; result.Err != nil || got.At(0, 1) != 0 || got.At(1, 1) != 0 ||
		math.Abs(got.At(1, 0)/got.At(0, 0)-1.5) > 1e-12 {
		t.Errorf("got %v, %v", got.Data, result.Err)
	}
}
