package fit

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit/internal/search"
)

// cosine scores two rows by a'b / (|a| |b|), as a network's embeddings are meant to be compared. A row of zeros scores 0.
// It uses the search of nearest:metric=cosine:center=false, and adds 1 to every score.
var cosine = Method{
	Description: stages.Description{
		Name: cosineName, Help: "the plain cosine, for embeddings; it learns and centres nothing", Version: 1,
		Keys: []stages.Key{ruleKey},
	},
	Fit: fitNothing,
	Scores: func(ctx context.Context, m *Model, p *Problem, probes []int, variants []stages.Spec, emit func(Batch) error) error {
		for v := range variants { // Equal variants would share a batch if searched together, and have 1 added twice.
			err := scoreNearest(ctx, m, p, probes, variants[v:v+1], func(b Batch) error {
				for i := range b.Scores.Rows {
					floats.AddConst(1, b.Scores.Row(i))
				}
				if b.Floor != nil {
					b.Floor = new(*b.Floor + 1)
				}
				b.Variant = v
				return emit(b)
			})
			if err != nil {
				return err
			}
		}
		return nil
	},
	Compare: func(_ context.Context, _ *Model, p *Problem, _ []int, _ stages.Spec) (Comparison, error) {
		zero := p.Features.Zero()
		return func(a, b []float64) float64 { return 1 + search.Pair(search.Cosine, zero, a, b) }, nil
	},
	Estimate:    estimateNearest,
	MatchesRows: true,
	searches:    true,
}

const cosineName = "cosine"
