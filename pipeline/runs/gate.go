package runs

import (
	"fmt"
	"math"
)

// DefaultMinCommon is the least share of a baseline's tests that a run should repeat, to be judged against it.
const DefaultMinCommon = 0.9

// Gate is what run B must keep to, to pass for no worse than run A.
type Gate struct {
	// MaxDrop is the most percentage points by which a gated figure may get worse.
	MaxDrop float64
	// MinCommon is the least share of the images, or pairs, of each of A's cells that B's must have tested too.
	MinCommon float64
}

// Fault is a reason why a cell does not pass a [Gate].
type Fault struct {
	Cell Cell
	What string // it follows the cell's name, as in "fell by 2.00 points"
}

// Faults returns all that keeps a comparison from passing the gate.
func (g Gate) Faults(c *Comparison) (faults []Fault) {
	add := func(cell Cell, format string, args ...any) {
		faults = append(faults, Fault{cell, fmt.Sprintf(format, args...)})
	}
	for _, cell := range c.Broken {
		add(cell, "failed")
	}
	if g.MinCommon > 0 {
		for _, cell := range c.OnlyA {
			add(cell, "is gone, or has no test in common with A")
		}
	}
	for _, cell := range c.Cells {
		if float64(cell.Common)/float64(cell.InA) < g.MinCommon {
			add(cell.Cell, "has only %d of A's %d tests (--min-common %v)", cell.Common, cell.InA, g.MinCommon)
		}
		for _, f := range cell.Figures {
			switch {
			case !f.Gated || f.Loss <= g.MaxDrop:
			case f.Metric == Accuracy.Name:
				add(cell.Cell, "fell by %.2f points (--max-drop %v)", f.Loss, g.MaxDrop)
			default:
				add(cell.Cell, "is %.3g points worse in %s (--max-drop %v)", f.Loss, f.Metric, g.MaxDrop)
			}
		}
		for _, name := range cell.Lacking {
			add(cell.Cell, "no longer has the figure %s", name)
		}
	}
	return faults
}

// pointsBelow returns how many percentage points the share b lies below a.
func pointsBelow(a, b float64) float64 {
	const exact = 1e9 // so that a drop from 98% to 97% is 1, and not a hair more
	return math.Round(100*(a-b)*exact) / exact
}
