package plan

import (
	"cmp"
	"context"
	"errors"

	"example.com/runpipe/internal/raw"
	"example.com/runpipe/internal/wire"
	"example.com/runpipe/pipeline/internal/step"
	"example.com/runpipe/stages"
)

// PairScores returns a row for each variant, with a score for each of f's pairs. m was fitted on f.
func (m Fitted) PairScores(ctx context.Context, f *Fold, variants []stages.Spec) (stages.Matrix, error) {
	placeOf := make([]int, f.plan.Index().Len())
	for i, place := range m.Features.Find(f.Tested) {
		placeOf[f.Tested[i]] = place
	}
	pairs := make([]stages.Pair, len(f.Pairs))
	for i, pair := range f.Pairs {
		pairs[i] = stages.Pair{A: placeOf[pair.A], B: placeOf[pair.B]}
	}
	return m.Model.PairScores(ctx, m.Problem, pairs, variants)
}

// scorePairs tests the model on the fold's pairs under each variant.
func (s *ModelSteps) scorePairs(ctx context.Context, variants []stages.Spec) ([]*Record, error) {
	m, err := s.Fitted(ctx)
	if err != nil {
		return nil, err
	}
	scores, err := m.PairScores(ctx, s.fold, variants)
	if err != nil {
		return nil, err
	}
	records, notes := make([]*Record, len(variants)), m.Notes()
	for i, variant := range variants {
		records[i] = &Record{PairScores: scores.Row(i), Dims: m.Model.Dims(variant), Notes: notes}
	}
	return records, nil
}

// pairRecordForm is how a trial on a fold of pairs is stored.
var pairRecordForm = &step.Form[*Record]{
	Encode: func(r *Record) []byte {
		return wire.AppendStrings(wire.AppendInt(wire.AppendBytes(nil, raw.Bytes(r.PairScores)), r.Dims), r.Notes)
	},
	Decode: func(_ context.Context, entry []byte) (*Record, error) {
		fields := wire.NewReader(entry)
		stored := fields.Bytes()
		r := &Record{PairScores: make([]float64, len(stored)/8), Dims: fields.Int(), Notes: fields.Strings()}
		if copy(raw.Bytes(r.PairScores), stored) == 0 {
			return nil, cmp.Or(fields.Err(), errors.New("the record has no scores"))
		}
		return r, fields.Err()
	},
}
