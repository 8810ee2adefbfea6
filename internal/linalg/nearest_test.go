package linalg

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"example.com/runpipe/internal/parallel"
)

// groupDistances collects the distances that NearestInGroups emits. It adds them up, so that a repeat shows.
func groupDistances(t testing.TB, workers int, probes, gallery Matrix, ends, dims []int) []Matrix {
	all := make([]Matrix, len(dims))
	for v := range all {
		all[v] = New(probes.Rows, len(ends))
	}
	err := NearestInGroups(parallel.WithWorkers(t.Context(), workers), probes, gallery, ends, dims,
		func(v, first int, scores Matrix) error {
			for i := range scores.Rows {
				floats.Sub(all[v].Row(first+i), scores.Row(i))
				clear(scores.Row(i))
			}
			return nil
		})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func TestNearestInGroups(t *testing.T) {
	withEachKernelSet(t, func(t *testing.T, rng *rand.Rand) {
		ends, dims := []int{1, 1, 3, 6, 10, 19, 600}, []int{0, 1, 2, 2, 9, 30}
		gallery := gapped(rng, 600, 31)
		for _, n := range []int{0, 1, 9, 33, 140} {
			probes := gapped(rng, n, 32)
			for v, got := range groupDistances(t, 1, probes, gallery, ends, dims) {
				want := New(n, len(ends))
				Fill(want.Data, math.Inf(1))
				for i := range n {
					row := 0
					for g, end := range ends {
						for ; row < end; row++ {
							var sum float64
							for p, x := range probes.Row(i)[:dims[v]] {
								sum += (x - gallery.At(row, p)) * (x - gallery.At(row, p))
							}
							want.Set(i, g, min(want.At(i, g), math.Sqrt(sum)))
						}
					}
				}
				what := fmt.Sprint(n, " probes in ", dims[v], " dimensions")
				requireWithin(t, what, got.Data, want.Data, 1e-14)
				requireWithin(t, what+" alone", groupDistances(t, 4, probes, gallery, ends, dims[v:v+1])[0].Data, got.Data, 0)
			}
		}
	})
}

func TestNearestSweepInSeveralPasses(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	probes, gallery := gapped(rng, 4, 70), gapped(rng, 8000, 70)
	counting := make([]int, gallery.Rows)
	for i := range counting {
		counting[i] = i + 1
	}
	sweep := groupDistances(t, 1, probes, gallery, counting, counting[:70])
	for _, v := range []int{0, 33, 69} {
		requireWithin(t, fmt.Sprint("variant ", v), sweep[v].Data,
			groupDistances(t, 1, probes, gallery, counting, counting[v:v+1])[0].Data, 0)
	}
}

func TestNearestStops(t *testing.T) {
	m, full := New(3, 2), errors.New("full")
	emit := func(int, int, Matrix) error { return full }
	if err := NearestInGroups(t.Context(), m, m, []int{3}, []int{2}, emit); !errors.Is(err, full) {
		t.Errorf("got %v, want emit's error", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := NearestInGroups(ctx, m, m, []int{3}, []int{2}, emit); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the context's error", err)
	}
}
