package linalg

import (
	"math"
	"math/rand/v2"
	"testing"

	"example.com/runpipe/internal/kernel"
)

func TestPairFinderMissesNoClosePair(t *testing.T) {
	kernel.Each(t, func(t *testing.T) {
		for _, cols := range []int{1, 7, 130} {
			random, points := rand.New(rand.NewPCG(1, uint64(cols))), New(403, cols)
			for i := range points.Data {
				points.Data[i] = 5 + random.NormFloat64()
			}
			probes, radius := points.RowRange(300, 393), math.Sqrt(SquaredDistance(points.Row(300), points.Row(2)))
			newFinder, err := PairFinders(t.Context(), points)
			if err != nil {
				t.Fatal(err)
			}
			const rows = 391
			visited := New(probes.Rows, rows)
			newFinder().Within(probes, rows, radius, func(probe, row int) { visited.Row(probe)[row]++ })
			for probe := range probes.Rows {
				for row, visits := range visited.Row(probe) {
					distance := math.Sqrt(SquaredDistance(probes.Row(probe), points.Row(row)))
					if distance <= radius && visits != 1 || distance > 1.01*radius+0.01 && visits != 0 {
						t.Fatalf("%d columns: a pair %v apart had %v visits at the radius %v", cols, distance, visits, radius)
					}
				}
			}
		}
	})
}
