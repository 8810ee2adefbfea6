package fit_test

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit"
)

// check is what the helpers need of a *testing.T or a *rapid.T.
type check interface {
	Helper()
	Fatalf(format string, args ...any)
	Context() context.Context
}

func succeed(t check, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("unexpected error: %v", err)
	}
}

func refusal(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Fatalf("got error %v, want one that says %q", err, word)
		}
	}
}

func specs(t check, text string) []stages.Spec {
	t.Helper()
	all, err := fit.Parse(text)
	succeed(t, err)
	return all
}

// fold is images in classes, some to train on and some to test.
type fold struct {
	images        stages.ImageList
	train, labels []int
	probes, truth []int
}

// drawFold draws classes that are easy to tell apart, of the given training sizes. Each has
// three probes. The classes lie in the list last first, so the training rows are not rising.
func drawFold(size stages.Size, sizes ...int) fold {
	const probesEach = 3
	random := rand.New(rand.NewPCG(1, uint64(len(sizes))))
	var f fold
	for class, n := range slices.Backward(sizes) {
		face := make([]int, size.Pixels())
		for j := range face {
			face[j] = random.IntN(240)
		}
		first := len(f.images)
		for range n + probesEach {
			image := stages.NewGray(size, 255)
			for j, v := range face {
				image.SetSample(j, v+random.IntN(16))
			}
			f.images = append(f.images, image)
		}
		f.train, f.labels = append(stages.Span(first, first+n), f.train...), append(slices.Repeat([]int{class}, n), f.labels...)
		f.probes = append(f.probes, stages.Span(first+n, len(f.images))...)
		f.truth = append(f.truth, slices.Repeat([]int{class}, probesEach)...)
	}
	return f
}

// edited returns a copy of f in which edit has changed each of the rows.
func (f fold) edited(rows []int, edit func(pix []byte)) fold {
	f.images = slices.Clone(f.images)
	for _, row := range rows {
		f.images[row].Pix = bytes.Clone(f.images[row].Pix)
		edit(f.images[row].Pix)
	}
	return f
}

func (f fold) pixels() *stages.Features { return stages.FromImages(f.images) }

func (f fold) matrix(t check) stages.Matrix {
	m, err := f.pixels().Gather(t.Context(), stages.Span(0, len(f.images)))
	succeed(t, err)
	return m
}

func (f fold) problem(t check, x *stages.Features) *fit.Problem {
	t.Helper()
	p, err := fit.NewProblem(x, f.train, f.labels)
	succeed(t, err)
	return p
}

func fitted(t check, s stages.Spec, p *fit.Problem) *fit.Model {
	t.Helper()
	m, err := fit.Fit(t.Context(), s, p)
	succeed(t, err)
	return m
}

func encoded(t check, m *fit.Model) []byte {
	data, err := m.Weights.AppendBinary(nil)
	succeed(t, err)
	return data
}

// reloaded returns m as it comes back from a file.
func reloaded(t check, m *fit.Model) *fit.Model {
	back := &fit.Model{Spec: specs(t, m.Spec.Canonical())[0], Classes: m.Classes}
	succeed(t, back.Weights.UnmarshalBinary(encoded(t, m)))
	return back
}

// verdict is what a model says of one probe.
type verdict struct{ Scores, Evidence []float64 }

func (v verdict) label() int { return slices.Index(v.Scores, slices.Max(v.Scores)) }

// verdicts collects the batches by variant and probe. Each pair must come once, and be finite.
func verdicts(ctx context.Context, t check, m *fit.Model, p *fit.Problem, probes []int, variants []stages.Spec) [][]verdict {
	t.Helper()
	all := make([][]verdict, len(variants))
	for v := range all {
		all[v] = make([]verdict, len(probes))
	}
	var mu sync.Mutex
	count := 0
	succeed(t, m.Scores(ctx, p, probes, variants, func(b fit.Batch) error {
		mu.Lock()
		defer mu.Unlock()
		for i := range b.Scores.Rows {
			if all[b.Variant][b.First+i].Scores != nil || b.Scores.Cols != m.Classes || !b.Scores.Finite() || !b.Evidence.Finite() {
				return fmt.Errorf("repeated, misshapen or not finite: %+v", b)
			}
			all[b.Variant][b.First+i] = verdict{slices.Clone(b.Scores.Row(i)), slices.Clone(b.Evidence.Row(i))}
			count++
		}
		return nil
	}))
	if count != len(variants)*len(probes) {
		t.Fatalf("got %d rows of scores for %d variants of %d probes", count, len(variants), len(probes))
	}
	return all
}
