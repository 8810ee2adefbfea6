package results

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/table"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/runfiles"
	"example.com/runpipe/pipeline/result"
	"example.com/runpipe/stages/score"
)

// summarize sums up what [Pool] gathered for cellOn, with the operating points.
func (run *finishedRun) summarize(ctx context.Context, p Pooled, cellOn func(fold int) config.Cell) (*score.Summary, error) {
	s := p.Split.Summarize(run.Index(), p.Outcomes)
	return s, s.SetRates(run.Rates, p.Outcomes, func(fold, keep int) (*score.Outcome, error) {
		run.oneModel.Lock()
		defer run.oneModel.Unlock()
		return run.Retally(ctx, cellOn(fold), p.Split.Outer[fold], keep)
	})
}

// missingRates says why a split lacks a rate that --false-accept names.
func (run *finishedRun) missingRates() (notes []string) {
	for _, ranking := range result.Rank(run.results) {
		r := run.results[ranking.Places[0]]
		for _, at := range run.Rates {
			has := func(kind string) bool {
				return slices.ContainsFunc(r.Rates, func(rate score.Rate) bool { return rate.Kind == kind && rate.At == at })
			}
			lead := fmt.Sprintf("--false-accept %s is left out on %s", score.FormatRate(at), r.Split)
			switch v := r.Verification; {
			case v == nil:
			case score.Allowed(at, v.Impostors) < 1:
				notes = append(notes, fmt.Sprintf("%s: it takes %.0f impostor pairs, and there are %d.", lead, 1/at, v.Impostors))
			case !has(score.OfPairs):
				notes = append(notes, lead+": it lets through too many impostors to hold them all. Give a stricter rate.")
			case r.OpenSet != nil && !has(score.OfStrangers):
				notes = append(notes,
					fmt.Sprintf("%s for strangers: it takes %.0f tests, and there are %d.", lead, 1/at, r.OpenSet.Strangers))
			}
		}
	}
	return slice.Distinct(notes)
}

// addAxes starts a layout with the columns that tell the cells apart.
func addAxes[R any](layout *table.RowLayout[R], run *finishedRun, cellOf func(R) result.Cell) {
	for i, axis := range run.axes() {
		layout.AddText(axis, func(r R) string { return cellOf(r).Values()[i] })
	}
}

// writeRates writes rates.csv, which has a row for each operating point of each cell, and then of each of its subgroups.
func (run *finishedRun) writeRates() error {
	type row struct {
		cell          result.Cell
		column, value string
		score.Rate
	}
	var layout table.RowLayout[row]
	addShare := func(name string, of func(row) int64, share func(row) float64) {
		layout.AddNumber(name, func(r row) float64 {
			if of(r) == 0 {
				return math.NaN()
			}
			return share(r)
		})
	}
	genuine, impostors := func(r row) int64 { return r.Genuine }, func(r row) int64 { return r.Impostors }
	addAxes(&layout, run, func(r row) result.Cell { return r.cell })
	layout.AddText("column", func(r row) string { return r.column })
	layout.AddText("value", func(r row) string { return r.value })
	layout.AddText("kind", func(r row) string { return r.Kind })
	layout.AddNumber("at", func(r row) float64 { return r.At })
	layout.AddNumber("threshold", func(r row) float64 { return r.Threshold })
	addShare("false_accept", impostors, func(r row) float64 { return r.FalseAccept })
	addShare("true_accept", genuine, func(r row) float64 { return r.TrueAccept })
	addShare("low", genuine, func(r row) float64 { return r.Low })
	addShare("high", genuine, func(r row) float64 { return r.High })
	layout.AddText("genuine", func(r row) string { return strconv.FormatInt(r.Genuine, 10) })
	layout.AddText("impostors", func(r row) string { return strconv.FormatInt(r.Impostors, 10) })

	var rows []row
	for _, r := range run.results {
		if r.Summary == nil {
			continue
		}
		for _, s := range append([]score.Slice{{Rates: r.Rates}}, r.Slices...) {
			for _, rate := range s.Rates {
				rows = append(rows, row{r.Cell, s.Column, s.Value, rate})
			}
		}
	}
	return writeCSV(run.folder, runfiles.Rates, &layout, rows)
}

// writeCurves writes curves.arrow, which has a row for each point of the curves of the cells at some places.
func (run *finishedRun) writeCurves(places []int, curves []*score.CurveSet) error {
	type row struct {
		cell  result.Cell
		curve string
		score.Point
	}
	var layout table.RowLayout[row]
	addAxes(&layout, run, func(r row) result.Cell { return r.cell })
	layout.AddText("curve", func(r row) string { return r.curve })
	layout.AddNumber("x", func(r row) float64 { return r.X })
	layout.AddNumber("y", func(r row) float64 { return r.Y })

	var rows []row
	for i, set := range curves {
		add := func(curve string, points []score.Point) {
			for _, point := range points {
				rows = append(rows, row{run.results[places[i]].Cell, curve, point})
			}
		}
		add("cmc", set.CMC)
		add("roc", set.ROC)
		add("det", set.DET)
		add("dir", set.DIR)
	}
	return run.folder.Write(runfiles.Curves, func(out io.Writer) error {
		w, err := table.NewWriter(out, table.Arrow, layout.Schema)
		if err != nil {
			return err
		}
		err = w.Write(layout.Batch(rows)...)
		return errors.Join(err, w.Close())
	})
}
