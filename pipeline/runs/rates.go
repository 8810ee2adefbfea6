package runs

import (
	"cmp"
	"strconv"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/pipeline/internal/runfiles"
	"example.com/runpipe/pipeline/result"
	"example.com/runpipe/stages/score"
)

// readRates adds the operating points of rates.csv to the results' figures, under names such as tar@1e-4.
func (r *Run) readRates() error {
	figures := map[Cell]map[string]float64{}
	for i, row := range r.Results {
		if figures[row.Cell] == nil {
			figures[row.Cell] = row.Figures
		}
		r.Results[i].Figures = figures[row.Cell] // a grid may name a cell twice
	}
	return r.readRows(runfiles.Rates, func(field func(column string) string) error {
		own := figures[cellOf(axisValues(slice.Map(result.Axes, field)))]
		if own == nil || field("column") != "" { // a subgroup's
			return nil
		}
		at, errAt := strconv.ParseFloat(field("at"), 64)
		accepted, err := strconv.ParseFloat(field("true_accept"), 64)
		own[score.Rate{Kind: field("kind"), At: at}.Metric()] = accepted
		return cmp.Or(errAt, err)
	})
}
