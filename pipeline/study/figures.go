package study

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"

	"example.com/runpipe/internal/group"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/table"
	"example.com/runpipe/pipeline/internal/chart"
	"example.com/runpipe/pipeline/runs"
	"example.com/runpipe/stages/score"
)

// Figure is a figure of curves, which is written as SVG, PDF and CSV.
type Figure struct {
	Path    string      `json:"path"` // in the study's folder, with slashes and without an extension
	Caption string      `json:"caption"`
	Group   string      `json:"-"` // the heading under which the page shows it
	Lines   chart.Lines `json:"-"`
}

const figuresFolder = "figures"

// figuresOf draws each dataset's figures. Each has a series for every method, even an empty one, so that a method always looks the same.
func figuresOf(ctx context.Context, all []*runs.Run) ([]Figure, error) {
	figures := []Figure{}
	for _, methods := range group.Items(all, func(r *runs.Run) string { return r.Heading }) {
		curves, err := curveFigures(ctx, methods)
		if err != nil {
			return nil, err
		}
		figures = slices.Concat(figures, sweepFigures(methods), curves)
	}
	// Two names give the same path if they differ only in punctuation, or in a part that fileName cuts off.
	taken := map[string]int{}
	for i, f := range figures {
		taken[f.Path]++
		if taken[f.Path] > 1 {
			figures[i].Path += fmt.Sprint("_", taken[f.Path])
		}
	}
	return figures, nil
}

// newFigure names a figure after its dataset, and after its test if the dataset has several.
func newFigure(methods []*runs.Run, test, kind, caption string, lines chart.Lines) Figure {
	var tests []string
	for _, r := range methods {
		tests = append(tests, slice.Map(r.Leaders(), func(leader runs.Result) string { return r.TestOf(leader.Cell) })...)
	}
	dataset := methods[0].Heading
	if len(slice.Distinct(tests)) == 1 {
		test = ""
	}
	lines.Title += " on " + runs.Column{Dataset: dataset, Split: test}.Heading()
	lines.Marks = true
	return Figure{figuresFolder + "/" + fileName(dataset, test, kind), lines.Title + ". " + caption, dataset, lines}
}

// sweepFigures returns a figure for each setting that some method sweeps. A method that does not is a level line.
func sweepFigures(methods []*runs.Run) (figures []Figure) {
	byMethod := slice.Map(methods, (*runs.Run).Sweeps)
	subject := func(s runs.Sweep) [2]string { return [2]string{s.Key, s.Test} }
	for _, alike := range group.Items(slices.Concat(byMethod...), subject) {
		values := slice.Distinct(slices.Concat(slice.Map(alike, func(s runs.Sweep) []string { return s.Values })...))
		x, positions := chart.AxisFor(values)
		x.Label = alike[0].Key
		lines := chart.Lines{Title: "Accuracy against " + x.Label, X: x, Y: chart.Axis{Label: "accuracy", Percent: true}}
		for i, r := range methods {
			own := levelSweep(r, alike[0].Test, values)
			place := slices.IndexFunc(byMethod[i], func(s runs.Sweep) bool { return subject(s) == subject(alike[0]) })
			if place >= 0 {
				own = byMethod[i][place]
			}
			points := make([]score.Point, len(own.Values))
			for j, value := range own.Values {
				points[j] = score.Point{X: positions[value], Y: own.Accuracies[j]}
			}
			slices.SortFunc(points, func(a, b score.Point) int { return cmp.Compare(a.X, b.X) })
			series := chart.SeriesOf(r.Name, points)
			series.Level = place < 0
			lines.Series = append(lines.Series, series)
		}
		if len(alike) < len(methods) {
			lines.Y = aroundThePeaks(lines)
		}
		const caption = "A method that does not vary it is a level line. Any other setting is at its best on the test images."
		figures = append(figures, newFigure(methods, alike[0].Test, x.Label, caption, lines))
	}
	return figures
}

// aroundThePeaks returns the figure's axis of accuracy, cut off 15 points below the lowest of the methods' peaks.
// Otherwise the first few dimensions, which are always poor, would press the level lines together.
func aroundThePeaks(f chart.Lines) chart.Axis {
	const below = 0.15
	drawn := f.Drawn()
	peaks := slice.Map(drawn, func(s chart.Series) float64 { return slices.Max(s.Y) })
	if bottom := slices.Min(peaks) - below; slices.ContainsFunc(drawn, func(s chart.Series) bool { return slices.Min(s.Y) < bottom }) {
		f.Y.Min, f.Y.Max = bottom, slices.Max(peaks)+below/10
	}
	return f.Y
}

// levelSweep returns a sweep that has the run's best accuracy on a test at every value. It is empty if the run lacks that test.
func levelSweep(r *runs.Run, test string, values []string) runs.Sweep {
	for _, leader := range r.Leaders() {
		if r.TestOf(leader.Cell) == test {
			return runs.Sweep{Values: values, Accuracies: slices.Repeat([]float64{leader.Accuracy}, len(values))}
		}
	}
	return runs.Sweep{}
}

// curveFigures returns the CMC and the error trade-off on each of a dataset's tests, where its protocol has them.
func curveFigures(ctx context.Context, methods []*runs.Run) (figures []Figure, err error) {
	var tests []string
	cmc, det := map[string][]chart.Series{}, map[string][]chart.Series{}
	for i, r := range methods {
		curves, err := r.Curves(ctx)
		if err != nil {
			return nil, err
		}
		for _, leader := range r.Leaders() {
			test := r.TestOf(leader.Cell)
			if cmc[test] == nil {
				tests = append(tests, test)
				cmc[test], det[test] = make([]chart.Series, len(methods)), make([]chart.Series, len(methods))
			}
			cmc[test][i] = chart.SeriesOf(r.Name, curves[runs.CurveID{Cell: leader.Cell, Kind: "cmc"}])
			det[test][i] = chart.SeriesOf(r.Name, curves[runs.CurveID{Cell: leader.Cell, Kind: "det"}])
		}
	}
	add := func(test, kind string, lines chart.Lines) {
		if len(lines.Drawn()) > 0 {
			figures = append(figures, newFigure(methods, test, kind, "Each method is at its most accurate setting.", lines))
		}
	}
	for _, test := range tests {
		add(test, "cmc", chart.CMC(cmc[test]))
		add(test, "det", chart.DET(det[test]))
	}
	return figures, nil
}

// writeCSV writes a row for each point. Shares run from 0 to 1.
func (f Figure) writeCSV(w io.Writer) error {
	type point struct {
		method string
		x, y   float64
	}
	var points []point
	for _, s := range f.Lines.Series {
		for i := range s.X {
			points = append(points, point{s.Name, s.X[i], s.Y[i]})
		}
	}
	var layout table.RowLayout[point]
	layout.AddText("method", func(p point) string { return p.method })
	layout.AddText(f.Lines.X.Label, func(p point) string {
		if names := f.Lines.X.Names; names != nil {
			return names[int(p.x)]
		}
		return strconv.FormatFloat(p.x, 'g', -1, 64)
	})
	layout.AddNumber(f.Lines.Y.Label, func(p point) float64 { return p.y })
	return layout.WriteCSV(w, points)
}
