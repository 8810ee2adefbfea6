package search

import (
	"context"
	"math"
	"slices"
	"sync"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
)

// floorOf returns a score, offsets included, that about t.Exact.Highest impostors pass. It screens an even sample of the probes,
// so the floor is known before any score is emitted, and is the same for any number of workers.
func (t Task) floorOf(ctx context.Context, screen *linalg.Screen, q linalg.Query) (float64, error) {
	const oneIn, fewest = 64, 8
	probes := q.Probes.Rows
	count := min(probes, max(probes/oneIn, fewest))
	sample := slice.Map(stages.Span(0, count), func(i int) int { return i * probes / count })
	q.Truth = slice.Pick(q.Truth, sample)
	read := func(i int, dst []float64) error { return t.Probes.Read(sample[i], dst) }
	q.Probes = linalg.Points{Rows: count, Cols: t.Probes.Cols, Read: read}

	var mu sync.Mutex
	var highest []float64
	wanted, floor := max(t.Exact.Highest*count/probes, 1), math.Inf(-1)
	raiseFloor := func() {
		slices.Sort(highest)
		floor = highest[len(highest)-wanted]
		highest = slices.Delete(highest, 0, len(highest)-wanted)
	}
	err := screen.Nearest(ctx, q, func(first int, scores linalg.Matrix) error {
		mu.Lock()
		defer mu.Unlock()
		for i := range scores.Rows {
			offset := t.offset(sample[first+i])
			for class, score := range scores.Row(i) {
				if score+offset > floor && class != q.Truth[first+i] {
					highest = append(highest, score+offset)
				}
			}
			if len(highest) > 2*wanted {
				raiseFloor()
			}
		}
		return nil
	})
	if len(highest) >= wanted {
		raiseFloor()
	}
	return floor, err
}

func (t Task) offset(probe int) float64 {
	if t.Offset == nil {
		return 0
	}
	return t.Offset(probe)
}
