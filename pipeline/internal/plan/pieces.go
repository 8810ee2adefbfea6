package plan

import (
	"context"
	"slices"

	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit"
	"example.com/runpipe/stages/project"
)

// In a cross-validation, each fold trains on the test rows of the others. Where the features are the same in every fold,
// but for their scale, the scatter of each fold's test rows is therefore summed only once: see [fit.Piece].
// That changes a model's last digits, so the pieces are part of its key.

// pieces is a fold's training rows, cut along the test rows of the other folds.
type pieces struct {
	tests []*Fold // the folds whose test rows it trains on
	rest  []int   // the training rows that none of them tests
	line  string  // stands for the pieces in keys
}

// cutIntoPieces returns nothing unless at least two of f's siblings give a piece.
func (f *Fold) cutIntoPieces() (cut pieces) {
	isLeft := make([]bool, f.plan.Index().Len())
	for _, row := range f.Train {
		isLeft[row] = true
	}
	taken := func(row int) bool { return !isLeft[row] }
	for _, other := range f.siblings {
		if len(other.Test) == 0 || slices.ContainsFunc(other.Test, taken) {
			continue
		}
		for _, row := range other.Test {
			isLeft[row] = false
		}
		cut.tests = append(cut.tests, other)
		cut.line += " " + rowsLine("piece", other.Test)
	}
	if len(cut.tests) < 2 {
		return pieces{}
	}
	cut.rest = slices.DeleteFunc(slices.Clone(f.Train), taken)
	return cut
}

// pieceBytes returns the memory for the pieces' scatters under a projection. It is 0 if pieces cannot be used, or would not pay.
// It looks only at shapes, so that no setting that is outside a model's key changes the model.
func (in *Input) pieceBytes(f *Fold, projection int) int64 {
	const leastProducts, leastPieceRows, mostBytes = 1 << 31, 1024, 128 << 20
	l := in.links[projection][0]
	isFixed := len(in.links[projection]) == 1 && l.joined == nil && (!l.learns || project.OnlyScales(l.spec))
	if !isFixed || in.plan.Mirror || len(f.Train) < leastPieceRows*len(f.siblings) {
		return 0
	}
	d := int64(in.columns(l, f))
	bytes := 8 * d * d * int64(len(f.siblings))
	if n := int64(len(f.Train)); n < d || n*d*d < leastProducts || bytes > mostBytes || f.pieces().tests == nil {
		return 0
	}
	return bytes
}

// pieceID names the piece of a fold's test rows in one table.
type pieceID struct {
	link *link
	fold *Fold
}

// piecesOf returns the pieces of the fold's training rows, whose features are x.
func (s *ProjectionSteps) piecesOf(ctx context.Context, x *stages.Features) (all []*fit.Piece, err error) {
	l, cut := s.input.links[s.place][0], s.fold.pieces()
	if l.learns { // its scale is this fold's own, so the pieces are of the rows as they came
		_, cols := x.Shape()
		if x, err = s.input.Rows(ctx); err != nil {
			return nil, err
		}
		x = x.Columns(0, cols)
	}
	for _, f := range cut.tests {
		all = append(all, once(&s.input.shared.pieces, pieceID{l, f}, func() *fit.Piece { return &fit.Piece{Features: x, Rows: f.Test} }))
	}
	if len(cut.rest) > 0 {
		all = append(all, &fit.Piece{Features: x, Rows: cut.rest})
	}
	return all, nil
}
