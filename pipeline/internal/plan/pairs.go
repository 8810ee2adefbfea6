package plan

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"example.com/runpipe/internal/raw"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/wire"
	"example.com/runpipe/pipeline/internal/step"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/score"
)

// PairScores returns a row for each variant, with a score for each of f's pairs. m was fitted on f.
func (m Fitted) PairScores(ctx context.Context, f *Fold, variants []stages.Spec) (stages.Matrix, error) {
	return m.pairScores(ctx, f, f.Pairs, variants)
}

func (m Fitted) pairScores(ctx context.Context, f *Fold, pairs []stages.Pair, variants []stages.Spec) (stages.Matrix, error) {
	rows, placeOf := slices.Concat(f.Train, f.ScoredRows), make([]int, f.plan.Index().Len())
	for i, place := range m.Features.Find(rows) {
		placeOf[rows[i]] = place
	}
	places := pairs
	if slices.ContainsFunc(rows, func(row int) bool { return placeOf[row] != row }) {
		places = slice.Map(pairs, func(pair stages.Pair) stages.Pair { return stages.Pair{A: placeOf[pair.A], B: placeOf[pair.B]} })
	}
	scores, err := m.Model.PairScores(ctx, m.Problem, places, variants)
	if err != nil || f.plan.Index().AbsentPairs == nil {
		return scores, err
	}
	for _, absent := range slice.Where(pairs, func(pair stages.Pair) bool { return pair.Absent != 0 }) {
		for v := range variants {
			scores.Set(v, absent, score.AbsentScore)
		}
	}
	return scores, nil
}

// scorePairs tests the model on the fold's pairs, and then on its reference pairs, under each variant.
func (s *ModelSteps) scorePairs(ctx context.Context, variants []stages.Spec) ([]*Record, error) {
	m, err := s.Fitted(ctx)
	if err != nil {
		return nil, err
	}
	scores, err := m.pairScores(ctx, s.fold, append(slices.Clip(s.fold.Pairs), s.fold.ReferencePairs...), variants)
	if err != nil {
		return nil, err
	}
	records, notes := make([]*Record, len(variants)), m.Notes()
	_, features := m.Problem.Features.Shape()
	for i, variant := range variants {
		records[i] = &Record{PairScores: scores.Row(i), Dims: m.Model.Dims(variant), Features: features, Notes: notes}
	}
	return records, nil
}

// pairRecordForm is how a trial on a fold of pairs is stored.
var pairRecordForm = &step.Form[*Record]{
	Encode: func(r *Record) []byte {
		return r.appendDetails(wire.AppendBytes(nil, raw.Bytes(r.PairScores)))
	},
	Decode: func(_ context.Context, entry []byte) (*Record, error) {
		fields := wire.NewReader(entry)
		stored := fields.Bytes()
		r := &Record{PairScores: make([]float64, len(stored)/8), Dims: fields.Int(), Features: fields.Int(), Notes: fields.Strings()}
		if copy(raw.Bytes(r.PairScores), stored) == 0 {
			return nil, cmp.Or(fields.Err(), errors.New("the record has no scores"))
		}
		return r, fields.Err()
	},
}
