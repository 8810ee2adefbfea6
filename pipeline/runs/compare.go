package runs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages/score"
)

// Comparison is how run B differs from run A.
type Comparison struct {
	A     *Run         `json:"run_a"`
	B     *Run         `json:"run_b"`
	Cells []CellChange `json:"cells"`
	// OnlyA and OnlyB are the finished cells that have no counterpart in the other run, or none that tested the same images.
	OnlyA []Cell `json:"cells_only_in_a"`
	OnlyB []Cell `json:"cells_only_in_b"`
	// Broken is the cells that finished in A and failed in B.
	Broken   []Cell          `json:"cells_failed_in_b"`
	Settings []SettingChange `json:"settings"`
	Data     DataChange      `json:"data"`
}

// CellChange compares a cell of B with its counterpart in A, on the images or pairs that both tested.
type CellChange struct {
	Cell           // as in B
	Common int     `json:"common"`
	A      float64 `json:"a"` // the accuracy on the common images
	B      float64 `json:"b"`
	// An image is gained if B gets it right more often than A does, and lost if less often.
	Gained int     `json:"gained"`
	Lost   int     `json:"lost"`
	PValue float64 `json:"p_value"`
	// Groups is how many groups the paired test counted, or 0 if it counted the images.
	Groups int `json:"groups,omitempty"`
	// Moved is how many of the common images the two runs tested in different folds.
	Moved       int      `json:"moved"`
	GainedPaths []string `json:"gained_paths"`
	LostPaths   []string `json:"lost_paths"`
}

// Drop returns how many percentage points B lies below A.
func (c CellChange) Drop() float64 {
	const exact = 1e9 // so that a drop from 98% to 97% is 1, and not a hair more
	return math.Round(100*(c.A-c.B)*exact) / exact
}

// Compare matches two runs by cell and by path. It is an error if they have no cell, or no tested image, in common.
func Compare(ctx context.Context, a, b *Run) (*Comparison, error) {
	var both [2]*predictions
	err := parallel.For(ctx, len(both), func(i int) (err error) {
		both[i], err = []*Run{a, b}[i].readPredictions(ctx)
		return err
	})
	if err != nil {
		return nil, err
	}
	p := pairing{a: both[0], b: both[1], inA: counterparts(both[0], both[1])}
	c := &Comparison{A: a, B: b, Cells: []CellChange{}, OnlyA: []Cell{}, OnlyB: []Cell{}, Broken: []Cell{}}
	matches, compared := matchCells(a.Results, b.Results), make([]bool, len(a.Results))
	for i, result := range b.Results {
		place, change := matches[i], CellChange{}
		if place >= 0 && !a.Results[place].Failed {
			if result.Failed {
				c.Broken, compared[place] = append(c.Broken, result.Cell), true
				continue
			}
			change = p.compare(a.Results[place].Cell, result.Cell)
		}
		if change.Common > 0 {
			c.Cells, compared[place] = append(c.Cells, change), true
		} else if !result.Failed {
			c.OnlyB = append(c.OnlyB, result.Cell)
		}
	}
	for place, result := range a.Results {
		if !compared[place] && !result.Failed {
			c.OnlyA = append(c.OnlyA, result.Cell)
		}
	}
	if len(c.Cells)+len(c.Broken) == 0 {
		return nil, whyIncomparable(a, b, matches, p)
	}
	c.Settings = changedSettings(a, b)
	c.Data = p.changedData(a, b, c)
	return c, nil
}

func whyIncomparable(a, b *Run, matches []int, p pairing) error {
	switch {
	case a.Top() == nil || b.Top() == nil:
		return errors.New("every cell of one of the runs failed, so there is nothing to compare; its results.csv has the causes")
	case slices.Max(matches) < 0:
		first := func(r *Run) string { return r.Results[0].Project + " with " + r.Results[0].Fit }
		return fmt.Errorf("the runs have no cell in common (the first are %s, and %s); give both the same grid, or one cell each", first(a), first(b))
	}
	first := func(t *predictions) string { return append(t.items, item{name: "nothing"})[0].name }
	return fmt.Errorf("no image was tested in both runs (the first are %s and %s); compare runs on one dataset, with the same --split", first(p.a), first(p.b))
}

// pairing is two runs' predictions, matched by name.
type pairing struct {
	a, b *predictions
	inA  []int32 // see [counterparts]
}

// compare tests a cell of B against one of A.
//
// An image counts as often as both runs tested it, at each run's own share of right answers on it.
// So where the folds are the same, the figures and the test are exactly those of a single run.
func (p pairing) compare(cellA, cellB Cell) CellChange {
	c := CellChange{Cell: cellB, GainedPaths: []string{}, LostPaths: []string{}}
	talliesA := p.a.byCell[cellA]
	var tests float64
	var differences []float64 // for each sample of the paired test, how many more right answers B has
	sampleOf := map[string]int{}
	for i, inB := range p.b.byCell[cellB] {
		place := p.inA[i]
		if inB.tested == 0 || place < 0 || int(place) >= len(talliesA) || talliesA[place].tested == 0 {
			continue
		}
		inA, it := talliesA[place], p.b.items[i]
		weight := float64(min(inA.tested, inB.tested))
		rightA, rightB := weight*float64(inA.correct)/float64(inA.tested), weight*float64(inB.correct)/float64(inB.tested)
		c.Common, tests, c.A, c.B = c.Common+1, tests+weight, c.A+rightA, c.B+rightB
		if rightB > rightA {
			c.GainedPaths = append(c.GainedPaths, it.name)
		} else if rightB < rightA {
			c.LostPaths = append(c.LostPaths, it.name)
		}
		if inA.folds != inB.folds {
			c.Moved++
		}
		group := cmp.Or(it.group, p.a.items[place].group)
		if sample, seen := sampleOf[group]; seen {
			differences[sample] += rightB - rightA
			continue
		}
		if group != "" {
			sampleOf[group] = len(differences)
		}
		differences = append(differences, rightB-rightA)
	}
	if len(differences) < c.Common {
		c.Groups = len(differences)
	}
	slices.Sort(c.GainedPaths)
	slices.Sort(c.LostPaths)
	c.A, c.B, c.Gained, c.Lost = c.A/tests, c.B/tests, len(c.GainedPaths), len(c.LostPaths)
	c.PValue = score.PairedTest(wholeNumbers(differences))
	return c
}

// wholeNumbers returns the values as they are if they are all whole, and else in sixtieths. The paired test is the same at any scale.
func wholeNumbers(values []float64) []int {
	scale := 1.0
	if slices.ContainsFunc(values, func(v float64) bool { return v != math.Round(v) }) {
		scale = 60
	}
	return slice.Map(values, func(v float64) int { return int(math.Round(scale * v)) })
}
