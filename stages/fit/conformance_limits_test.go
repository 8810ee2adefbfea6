package fit_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit"
)

// worksOrSaysWhy fails unless the model scores the probes, or is refused with a flag that would help.
func worksOrSaysWhy(t *testing.T, p *fit.Problem, probes []int, variants []stages.Spec) [][]verdict {
	t.Helper()
	m, err := fit.Fit(t.Context(), variants[0], p)
	if err != nil {
		refusal(t, err, "--")
		return nil
	}
	return verdicts(t.Context(), t, m, p, probes, variants)
}

func TestDegenerateFoldsWorkOrSayWhy(t *testing.T) {
	t.Parallel()
	blank := func(f fold) fold { return f.edited(f.train, func(pix []byte) { copy(pix, f.images[0].Pix) }) }
	for name, f := range map[string]fold{
		"one wide image a class": drawFold(large, 1, 1, 1),
		"one tall image a class": drawFold(small, slices.Repeat([]int{1}, 14)...),
		"identical wide images":  blank(wideFold),
		"identical tall images":  blank(tallFold),
		"one pixel":              drawFold(stages.Size{Width: 1, Height: 1}, 4, 4, 4),
	} {
		t.Run(name, func(t *testing.T) {
			eachModel(t, func(t *testing.T, variants []stages.Spec) {
				worksOrSaysWhy(t, f.problem(t, f.pixels()), f.probes, variants)
			})
		})
	}
}

func TestAMatrixScoresAsItsImagesDo(t *testing.T) {
	t.Parallel()
	for _, f := range []fold{tallFold, wideFold} {
		f.eachModel(t, func(t *testing.T, variants []stages.Spec) {
			got := worksOrSaysWhy(t, f.problem(t, stages.FromMatrix(f.matrix(t))), f.probes, variants[:1])
			want := worksOrSaysWhy(t, f.problem(t, f.pixels()), f.probes, variants[:1])
			const solverTolerance = 1e-2
			if diff := cmp.Diff(want, got, cmpopts.EquateApprox(0, solverTolerance)); got != nil && diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestNaNAndInfAreRefused(t *testing.T) {
	t.Parallel()
	for _, f := range []fold{tallFold, wideFold} {
		f.eachModel(t, func(t *testing.T, variants []stages.Spec) {
			for _, bad := range []float64{math.NaN(), math.Inf(1), math.Inf(-1), 1e200} {
				x := f.matrix(t)
				x.Set(f.train[3], 2, bad)
				_, err := fit.Fit(t.Context(), variants[0], f.problem(t, stages.FromMatrix(x)))
				refusal(t, err, "NaN")

				x = f.matrix(t)
				x.Set(f.probes[3], 2, bad)
				p := f.problem(t, stages.FromMatrix(x).KeepGram(1<<30))
				m, err := fit.Fit(t.Context(), variants[0], p)
				if err != nil && strings.Contains(err.Error(), "--project pixels") {
					continue // it takes only images, which are always finite
				}
				succeed(t, err)
				refusal(t, m.Scores(t.Context(), p, f.probes, variants, func(fit.Batch) error { return nil }), "NaN")
			}
		})
	}
}

func TestAnotherProblemIsRefused(t *testing.T) {
	t.Parallel()
	fewer := drawFold(large, 4, 4, 4, 4)
	eachModel(t, func(t *testing.T, variants []stages.Spec) {
		m := fitted(t, variants[0], wideFold.problem(t, wideFold.pixels()))
		for want, f := range map[string]fold{"takes 99 features, not 12": tallFold, "fitted to 20 rows in 4 classes, not 16": fewer} {
			refusal(t, m.Scores(t.Context(), f.problem(t, f.pixels()), f.probes, variants, func(fit.Batch) error { return nil }), want)
		}
	})
}

// countdown is a context that is cancelled once it has been asked a given number of times.
type countdown struct {
	context.Context
	left atomic.Int64
}

func (c *countdown) Err() error {
	if c.left.Add(-1) < 0 {
		return context.Canceled
	}
	return nil
}

func TestCancellingAtAnyPointLeavesNoTrace(t *testing.T) {
	t.Parallel()
	for _, f := range []fold{tallFold, wideFold} {
		f.eachModel(t, func(t *testing.T, variants []stages.Spec) {
			p := f.problem(t, f.pixels())
			want := verdicts(t.Context(), t, fitted(t, variants[0], p), p, f.probes, variants[:1])
			for checks := int64(0); ; checks += 1 + checks/8 {
				ctx := &countdown{Context: parallel.WithWorkers(t.Context(), 1)}
				ctx.left.Store(checks)
				p := f.problem(t, f.pixels())
				m, err := fit.Fit(ctx, variants[0], p)
				if err == nil {
					err = m.Scores(ctx, p, f.probes, variants[:1], func(fit.Batch) error { return nil })
				}
				if checks > 0 && ctx.left.Load() >= 0 {
					succeed(t, err)
					return
				}
				if !errors.Is(err, context.Canceled) {
					t.Fatalf("cancelled after %d checks, but got error %v", checks, err)
				}
				sameVerdicts(t, "an earlier cancellation",
					verdicts(t.Context(), t, fitted(t, variants[0], p), p, f.probes, variants[:1]), want)
			}
		})
	}
}

func TestEmitsErrorStopsScoring(t *testing.T) {
	t.Parallel()
	eachModel(t, func(t *testing.T, variants []stages.Spec) {
		p, full := wideFold.problem(t, wideFold.pixels()), errors.New("full")
		err := fitted(t, variants[0], p).Scores(t.Context(), p, wideFold.probes, variants, func(fit.Batch) error { return full })
		if !errors.Is(err, full) {
			t.Errorf("got error %v, want %v", err, full)
		}
	})
}

func TestEstimatesGrowAndCoverTheWeights(t *testing.T) {
	t.Parallel()
	for _, f := range []fold{tallFold, wideFold} {
		f.eachModel(t, func(t *testing.T, variants []stages.Spec) {
			p := f.problem(t, f.pixels())
			shape := fit.Shape{Train: len(f.train), Test: len(f.probes), Cols: f.images.Size().Pixels(), Classes: p.Classes}
			cost, err := fit.Estimate(variants[0], shape)
			succeed(t, err)
			if size := int64(len(encoded(t, fitted(t, variants[0], p)))); size > 2*cost.Disk+256 {
				t.Errorf("the weights take %d bytes, and the estimate is %d", size, cost.Disk)
			}
			more, err := fit.Estimate(variants[0], fit.Shape{
				Train: 10 * shape.Train, Test: 10 * shape.Test, Cols: 10 * shape.Cols, Classes: 10 * shape.Classes,
			})
			succeed(t, err)
			if cost.Work <= 0 || more.Work <= cost.Work || more.Memory <= cost.Memory {
				t.Errorf("a fold costs %+v, and one ten times the size %+v", cost, more)
			}
		})
	}
}
