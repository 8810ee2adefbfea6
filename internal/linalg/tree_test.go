package linalg

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"example.com/runpipe/internal/parallel"
)

func TestTreesGiveTheExactSearchsBits(t *testing.T) {
	withEachKernelSet(t, func(t *testing.T, rng *rand.Rand) {
		for name, change := range awkwardPoints {
			ends, cols := []int{2, 2, 9, 700, 1500}, 1+rng.IntN(6)
			gallery, probes := normals(rng, 1500, cols+1).Slice(0, 1500, 0, cols), normals(rng, 1100, cols)
			for _, m := range []Matrix{gallery, probes} {
				for i := range m.Rows {
					change(rng, i, m.Row(i))
				}
			}
			got, want := New(probes.Rows, len(ends)), groupDistances(t, 1, probes, gallery, ends, []int{cols})[0]
			err := NearestInTrees(parallel.WithWorkers(t.Context(), 3), probes, gallery, ends, func(first int, scores Matrix) error {
				got.RowRange(first, first+scores.Rows).CopyFrom(scores)
				return nil
			})
			Scale(got.Data, -1)
			if err != nil || !slices.Equal(got.Data, want.Data) {
				t.Fatalf("%s in %d dimensions: the distances differ (error %v)", name, cols, err)
			}
		}
	})
}

// BenchmarkTrees shows from what size of group the trees beat the other searches.
func BenchmarkTrees(b *testing.B) {
	const groups = 8
	for _, shape := range [][2]int{{2, 1024}, {2, 4096}, {4, 1024}, {4, 4096}, {4, 16384}, {6, 4096}, {6, 16384}, {8, 16384}, {9, 6000}} {
		rng, cols, size := rand.New(rand.NewPCG(1, 2)), shape[0], shape[1]
		gallery, probes, centres := normals(rng, groups*size, cols), normals(rng, groups*size/4, cols), normals(rng, groups, cols)
		var ends []int
		for g := range groups {
			for i := range size {
				Axpy(2, centres.Row(g), gallery.Row(g*size+i))
				Axpy(0.5, centres.Row(g), probes.Row((g*size+i)/4))
			}
			ends = append(ends, (g+1)*size)
		}
		for name, search := range map[string]func(){
			"trees":  func() { _ = NearestInTrees(b.Context(), probes, gallery, ends, func(int, Matrix) error { return nil }) },
			"exact":  func() { groupDistances(b, 2, probes, gallery, ends, []int{cols}) },
			"screen": func() { screened(b, 2, gallery, ends, Query{Probes: probes.Points()}) },
		} {
			b.Run(fmt.Sprintf("%dx%d/%s", size, cols, name), func(b *testing.B) {
				for b.Loop() {
					search()
				}
			})
		}
	}
}
