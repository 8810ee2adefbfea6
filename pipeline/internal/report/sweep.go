package report

import (
	"cmp"
	"slices"
	"strings"

	"example.com/runpipe/internal/group"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/spec"
	"example.com/runpipe/pipeline/internal/chart"
	"example.com/runpipe/pipeline/result"
)

const (
	maxSweeps = 8
	maxBands  = 2 // more than this hide each other
)

// A stop is a cell seen from one of its settings. Stops that differ in that setting alone make a line.
type stop struct {
	*swept
	setting int
}

// swept is a cell with those of its settings that take several values in the grid.
type swept struct {
	result.Result
	place    int // in the grid
	method   string
	settings []Setting
}

func (s stop) axis() string  { return s.settings[s.setting].Axis }
func (s stop) value() string { return s.settings[s.setting].Value }

// held describes what stays the same along the stop's line.
func (s stop) held(manySplits bool) string {
	name := make([]byte, 0, 128)
	name = append(name, s.method...)
	if manySplits {
		name = append(append(name, " · "...), spec.Names(s.Test())...)
	}
	for i, other := range s.settings {
		if i != s.setting {
			key := other.Axis[strings.LastIndexByte(other.Axis, ' ')+1:]
			name = append(append(append(append(name, ", "...), key...), '='), other.Value...)
		}
	}
	return string(name)
}

// sweeps adds a figure for each setting along which some cells differ in nothing else.
func (p *page) sweeps() (figures list[*figure]) {
	all := p.stops()
	manySplits := slice.Varies(all, func(s stop) string { return spec.Names(s.Test()) })
	for _, along := range group.Items(all, stop.axis) {
		lines := group.Items(along, func(s stop) string { return s.held(manySplits) })
		lines = slice.Filter(lines, func(line []stop) bool { return slice.Varies(line, stop.value) })
		if len(lines) == 0 {
			continue
		}
		if len(figures.Items) == maxSweeps {
			figures.More++
			continue
		}
		axis := along[0].axis()
		caption := "Accuracy against " + axis + "."
		if len(lines) > chart.Styles {
			lines = bestLines(lines)
			caption += " The other settings are held where each method does best."
		}
		if len(lines) <= maxBands {
			caption += " A band is a 95% interval."
		}
		figures.Items = append(figures.Items, p.addFigure("sweep-"+axis, caption, sweepChart(lines, manySplits).SVG))
	}
	return figures
}

// stops returns a stop for each cell and each of its settings that the grid varies. The size counts as a setting.
func (p *page) stops() (stops []stop) {
	finished := slice.Where(p.Cells, func(r result.Result) bool { return r.Summary != nil })
	settings := func(place int) []Setting {
		return append([]Setting{{"size", p.Cells[place].Size}}, p.Settings[place]...)
	}
	firstValues, varies := map[string]string{}, map[string]bool{}
	for _, place := range finished {
		for _, s := range settings(place) {
			if value, seen := firstValues[s.Axis]; !seen {
				firstValues[s.Axis] = s.Value
			} else if value != s.Value {
				varies[s.Axis] = true
			}
		}
	}
	for _, place := range finished {
		varied := slices.DeleteFunc(settings(place), func(s Setting) bool { return !varies[s.Axis] })
		cell := &swept{p.Cells[place], place, p.Cells[place].Method(), varied}
		for i := range varied {
			stops = append(stops, stop{cell, i})
		}
	}
	return stops
}

// bestLines keeps, for each method, the line through its most accurate cell.
func bestLines(lines [][]stop) [][]stop {
	bestFirst := func(a, b stop) int { return cmp.Or(cmp.Compare(b.Accuracy, a.Accuracy), a.place-b.place) }
	slices.SortStableFunc(lines, func(a, b []stop) int { return bestFirst(slices.MinFunc(a, bestFirst), slices.MinFunc(b, bestFirst)) })
	return slice.First(firstOfEach(lines, func(line []stop) string { return line[0].method }), chart.Styles)
}

func sweepChart(lines [][]stop, manySplits bool) chart.Lines {
	x, positions := chart.AxisFor(slice.Distinct(slice.Map(slices.Concat(lines...), stop.value)))
	x.Label = lines[0][0].axis()
	figure := chart.Lines{Title: "Accuracy against " + x.Label, X: x, Y: chart.Axis{Label: "accuracy", Percent: true}, Marks: true}
	for _, line := range lines {
		slices.SortStableFunc(line, func(a, b stop) int { return cmp.Compare(positions[a.value()], positions[b.value()]) })
		series := chart.Series{Name: line[0].held(manySplits)}
		for _, s := range line {
			series.X, series.Y = append(series.X, positions[s.value()]), append(series.Y, s.Accuracy)
			if len(lines) <= maxBands {
				series.Low, series.High = append(series.Low, s.Low), append(series.High, s.High)
			}
		}
		figure.Series = append(figure.Series, series)
	}
	return figure
}
