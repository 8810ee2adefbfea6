package project

import (
	"context"

	"example.com/runpipe/stages"
)

// Result is one spec's basis and features, or why it has none.
type Result struct {
	Basis    *Basis
	Features stages.Matrix
	Err      error
}

// LearnAll learns each spec on one fold and applies it to the listed rows. Specs of one method share
// their work, yet each result is bit for bit what [Learn] and [Basis.Apply] give, and one spec's
// failure does not lose the others. The bases may share storage; the features do not.
func LearnAll(ctx context.Context, specs []stages.Spec, x *stages.Features, train Training, rows []int) []Result {
	results := make([]Result, len(specs))
	for _, m := range methods {
		var places []int
		var own []stages.Spec
		for i, s := range specs {
			if s.Name() != m.Name {
				continue
			}
			if results[i].Err = checkInput(s, sizeOf(x)); results[i].Err == nil {
				places, own = append(places, i), append(own, s)
			}
		}
		for i, result := range m.learnAll(ctx, own, x, train, rows) {
			results[places[i]] = result
		}
	}
	return results
}

func (m Method) learnAll(ctx context.Context, specs []stages.Spec, x *stages.Features, train Training, rows []int) []Result {
	if m.sweep != nil && len(specs) > 1 {
		results, err := m.checkedSweep(ctx, specs, x, train, rows)
		if err != nil {
			results = make([]Result, len(specs))
			for i := range results {
				results[i].Err = err
			}
		}
		return results
	}
	results := make([]Result, len(specs))
	for i, s := range specs {
		r := &results[i]
		if r.Basis, r.Err = Learn(ctx, s, x, train); r.Err == nil {
			r.Features, r.Err = r.Basis.Apply(ctx, x, train.Rows, rows)
		}
	}
	return results
}

func (m Method) checkedSweep(ctx context.Context, specs []stages.Spec, x *stages.Features, train Training, rows []int) ([]Result, error) {
	if m.Learn != nil {
		if err := checkTraining(ctx, x, train.Rows); err != nil {
			return nil, err
		}
	}
	if err := checkFinite(ctx, x, rows); err != nil {
		return nil, err
	}
	return m.sweep(ctx, specs, x, train, rows)
}

// largestK returns the largest value of the key k among the specs.
func largestK(specs []stages.Spec) int {
	k := 0
	for _, s := range specs {
		k = max(k, s.Int("k"))
	}
	return k
}

// leftColumns returns a copy of m's first n columns.
func leftColumns(m stages.Matrix, n int) stages.Matrix { return m.Slice(0, m.Rows, 0, n).Clone() }
