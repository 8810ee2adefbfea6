package project

import (
	"context"
	"fmt"
	"slices"

	"example.com/runpipe/stages"
)

// Widest gives, for each spec, the place of the spec whose features contain its own, or its own place if
// there is none. Only those widest specs need to be learned and applied: [Basis.Narrow] gives the rest.
// A spec that images of this size do not allow contains no other. The size is zero for a table.
func Widest(specs []stages.Spec, size stages.Size) []int {
	var widest []int // the specs so far that can contain another, and that no other contains
	places := make([]int, len(specs))
	first := map[string]int{}
	for i, s := range specs {
		name := s.Model().Canonical()
		if place, seen := first[name]; seen {
			places[i] = place
			continue
		}
		first[name], places[i] = i, i
		if methodOf(s).Contains == nil || CheckInput(s, size) != nil {
			continue
		}
		if at := slices.IndexFunc(widest, func(w int) bool { return contains(specs[w], s) }); at >= 0 {
			places[i] = widest[at]
			continue
		}
		widest = slices.DeleteFunc(widest, func(w int) bool {
			if contains(s, specs[w]) {
				places[w] = i
			}
			return places[w] == i
		})
		widest = append(widest, i)
	}
	// A spec may point to one that a later, wider spec has displaced.
	for i := range slices.Backward(places) {
		for places[places[i]] != places[i] {
			places[i] = places[places[i]]
		}
	}
	return places
}

func contains(wide, narrow stages.Spec) bool {
	m := methodOf(wide)
	return m.Contains != nil && wide.Name() == narrow.Name() && m.Contains(wide, narrow)
}

// Narrow returns, bit for bit, what [Learn] and [Basis.Apply] give for s, from b and some features that b made.
// By [Widest], b's spec must contain s. The results may share storage with b and with features.
func (b *Basis) Narrow(s stages.Spec, features stages.Matrix) (*Basis, stages.Matrix, error) {
	switch {
	case s.Model().Canonical() == b.Spec.Model().Canonical():
		return &Basis{Spec: s, Weights: b.Weights, Notes: b.Notes}, features, nil
	case !contains(b.Spec, s):
		return nil, stages.Matrix{}, fmt.Errorf("the features of %s do not contain those of %s", b.Spec, s)
	}
	return methodOf(s).Narrow(b, s, features)
}

// Nested reports whether the features of every spec that wide contains are the first columns of its own.
func Nested(wide stages.Spec) bool {
	m := methodOf(wide)
	return m.Nested != nil && m.Nested(wide)
}

func alwaysNested(stages.Spec) bool { return true }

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
	results, widest := make([]Result, len(specs)), Widest(specs, sizeOf(x))
	for i, s := range specs {
		if widest[i] == i {
			results[i] = resultOf(ctx, s, x, train, rows)
		}
	}
	for i, s := range specs {
		if widest[i] != i {
			results[i] = results[widest[i]].narrow(s)
		}
	}
	return results
}

func resultOf(ctx context.Context, s stages.Spec, x *stages.Features, train Training, rows []int) Result {
	basis, err := Learn(ctx, s, x, train)
	if err != nil {
		return Result{Err: err}
	}
	features, err := basis.Apply(ctx, x, train.Rows, rows)
	return Result{basis, features, err}
}

func (r Result) narrow(s stages.Spec) Result {
	if r.Err != nil {
		return Result{Err: r.Err}
	}
	basis, features, err := r.Basis.Narrow(s, r.Features)
	return Result{basis, features.Clone(), err}
}

// leftColumns returns a view of m's first n columns.
func leftColumns(m stages.Matrix, n int) stages.Matrix { return m.Slice(0, m.Rows, 0, n) }
