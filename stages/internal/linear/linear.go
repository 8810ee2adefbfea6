// Package linear holds affine maps of feature rows: what PCA and the discriminants learn.
package linear

import (
	"context"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
)

// Map takes a row x of d features to m values. With far more features than training rows, the
// directions are cheaper to hold as combinations of those N rows:
//
//	OnRows false:  Coef x + Offset                Coef is m x d
//	OnRows true:   Coef Dot(train, x) + Offset    Coef is m x N
type Map struct {
	Coef   linalg.Matrix
	Offset []float64 // m values, or none for zeros
	OnRows bool
}

// batchRows returns how many rows of the given width to hold at once: few enough to stay in
// the cache, yet enough to repay a pass over the m rows of coefficients.
func batchRows(width, m int) int {
	const cached, most = 1 << 15, 1 << 22
	width = max(width, 1)
	return max(1, min(max(cached/width, m, 24), most/width))
}

// Apply maps the listed rows of x, giving len(rows) x m. It reads train only if m.OnRows.
// A row's bits do not depend on the other rows.
func (m Map) Apply(ctx context.Context, x *stages.Features, train, rows []int) (linalg.Matrix, error) {
	out := linalg.New(len(rows), m.Coef.Rows)
	if out.Cols == 0 {
		return out, ctx.Err()
	}
	size := batchRows(m.Coef.Cols, m.Coef.Rows)
	return out, parallel.RangesWith(ctx, len(rows), size, func(batch *linalg.Matrix, lo, hi int) (err error) {
		*batch = batch.Reuse(hi-lo, m.Coef.Cols)
		if m.OnRows {
			err = x.Dot(ctx, rows[lo:hi], train, *batch)
		} else {
			err = x.Rows(ctx, rows[lo:hi], *batch)
		}
		if err != nil {
			return err
		}
		m.MapInputs(ctx, out.RowRange(lo, hi), *batch)
		return nil
	})
}

// MapInputs sets each row of dst to Coef times that row of inputs, plus Offset.
func (m Map) MapInputs(ctx context.Context, dst, inputs linalg.Matrix) {
	linalg.MulABt(ctx, dst, inputs, m.Coef)
	for i := 0; i < dst.Rows && len(m.Offset) > 0; i++ {
		linalg.Axpy(1, m.Offset, dst.Row(i))
	}
}

// Directions returns the same map with OnRows false. It agrees with m to rounding.
func (m Map) Directions(ctx context.Context, x *stages.Features, train []int) (Map, error) {
	if !m.OnRows {
		return m, nil
	}
	_, d := x.Shape()
	directions := linalg.New(m.Coef.Rows, d)
	return Map{Coef: directions, Offset: m.Offset}, x.AddCombinations(ctx, m.Coef, train, directions)
}

// Then returns the map whose values are a times m's.
func (m Map) Then(ctx context.Context, a linalg.Matrix) Map {
	both := Map{Coef: linalg.New(a.Rows, m.Coef.Cols), Offset: make([]float64, a.Rows), OnRows: m.OnRows}
	linalg.Mul(ctx, both.Coef, a, m.Coef)
	for i := range both.Offset {
		both.Offset[i] = linalg.Dot(m.Offset, a.Row(i))
	}
	return both
}

// About returns m with the offset that takes the given input to zero.
func (m Map) About(input []float64) Map {
	m.Offset = make([]float64, m.Coef.Rows)
	for i := range m.Offset {
		m.Offset[i] = -linalg.Dot(m.Coef.Row(i), input)
	}
	return m
}

// Top returns the map to the first n values, or to all if there are fewer. It shares m's storage.
func (m Map) Top(n int) Map {
	m.Coef = m.Coef.RowRange(0, min(n, m.Coef.Rows))
	m.Offset = m.Offset[:min(n, len(m.Offset))]
	return m
}

// From returns the map to the values after the first n. It shares m's storage.
func (m Map) From(n int) Map {
	m.Coef, m.Offset = m.Coef.RowRange(n, m.Coef.Rows), m.Offset[n:]
	return m
}

// The names of a map's parts among the weights.
const (
	directionsName = "directions"
	onRowsName     = "row coefficients"
	offsetName     = "offset"
)

// Weights returns m as plain data, sharing its storage. The caller may add matrices of its own.
func (m Map) Weights() stages.Weights {
	name := directionsName
	if m.OnRows {
		name = onRowsName
	}
	return stages.Weights{name: m.Coef, offsetName: linalg.Vector(m.Offset...)}
}

// FromWeights returns the map that [Map.Weights] put in w.
func FromWeights(w stages.Weights) Map {
	coef, onRows := w[onRowsName]
	if !onRows {
		coef = w[directionsName]
	}
	return Map{Coef: coef, Offset: w[offsetName].Data, OnRows: onRows}
}

// FromInts returns whole numbers as weights.
func FromInts(numbers []int) linalg.Matrix {
	return linalg.Vector(slice.Map(numbers, func(n int) float64 { return float64(n) })...)
}

// Ints returns the numbers that [FromInts] was given, or nil if m is empty.
func Ints(m linalg.Matrix) (numbers []int) {
	for _, v := range m.Data {
		numbers = append(numbers, int(v))
	}
	return numbers
}
