package runs

import (
	"cmp"
	"slices"
	"strconv"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/pipeline/internal/runfiles"
	"example.com/runpipe/pipeline/result"
	"example.com/runpipe/stages/score"
)

// steadyFalseAccepts is how many false accepts an operating point needs to be gated unasked. With fewer, chance moves its threshold.
const steadyFalseAccepts = 100

// readRates adds the operating points of rates.csv to the results' figures, under names such as tar@1e-4.
func (r *Run) readRates() error {
	figures := map[Cell]map[string]float64{}
	for i, row := range r.Results {
		if figures[row.Cell] == nil {
			figures[row.Cell] = row.Figures
		}
		r.Results[i].Figures = figures[row.Cell] // a grid may name a cell twice
	}
	r.points = map[Cell][]Metric{}
	return r.readRows(runfiles.Rates, func(field func(column string) string) error {
		cell := cellOf(axisValues(slice.Map(result.Axes, field)))
		if figures[cell] == nil || field("column") != "" { // a subgroup's
			return nil
		}
		at, errAt := strconv.ParseFloat(field("at"), 64)
		impostors, errImpostors := strconv.ParseInt(field("impostors"), 10, 64)
		accepted, errAccepted := strconv.ParseFloat(field("true_accept"), 64)
		m, err := ParseMetric(score.Rate{Kind: field("kind"), At: at}.Metric())
		figures[cell][m.Name], m.role = accepted, shown
		if score.Allowed(at, impostors) >= steadyFalseAccepts {
			m.role = map[string]metricRole{"tar": gatesPairs, "dir": gatesEveryProtocol}[m.point]
		}
		if m.column == "" && !slices.Contains(r.points[cell], m) {
			r.points[cell] = append(r.points[cell], m)
		}
		return cmp.Or(errAt, errImpostors, errAccepted, err)
	})
}
