package runs

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"slices"

	"example.com/runpipe/internal/group"
	"example.com/runpipe/internal/slice"
)

// Table lays runs out as a paper does: a row for each method, and a column for each dataset and split.
type Table struct {
	Columns []Column `json:"columns"`
	Rows    []Row    `json:"rows"`
	// BestOver is the settings whose best value some figures were given.
	BestOver []string `json:"best_over"`
}

// Column is one set of tests.
type Column struct {
	Dataset string `json:"dataset"`
	Split   string `json:"split"` // followed by the degradation, if there is one
}

// Row is one method. It has a figure for each column, which is nil where it was not run.
type Row struct {
	Label   string    `json:"label"`
	Figures []*Figure `json:"figures"`
}

// Figure is one result, as a table shows it.
type Figure struct {
	Accuracy float64 `json:"accuracy"`
	Spread   float64 `json:"spread"`
	Failed   bool    `json:"failed,omitempty"`
	// Chosen is the values that did best, if this is the best of several cells. Those were
	// chosen on the test images, so the figure flatters the method, and the table says so.
	Chosen string `json:"chosen_on_test,omitempty"`
	// Best is set for the highest figures of a column.
	Best bool `json:"best"`
}

// entry is a figure with the row and the column that it belongs in.
type entry struct {
	Figure
	run    *Run
	label  string
	column Column
}

// NewTable lays out the runs. Runs with one name share a row, and a run with several cells has a row for each.
// Cells that differ only in the settings bestOver, each a SPEC's key or a flag's name, give way to the best of them.
// Otherwise a run with --select shows the figure that it selected.
func NewTable(runs []*Run, bestOver []string) (*Table, error) {
	t := &Table{BestOver: append([]string{}, slice.Distinct(bestOver)...)}
	for _, key := range t.BestOver {
		if err := checkBestOver(runs, key); err != nil {
			return nil, err
		}
	}
	var entries []entry
	for _, same := range group.Items(runs, func(r *Run) string { folder, _ := filepath.Abs(r.Folder); return folder }) {
		entries = append(entries, same[0].entries(t.BestOver, datasetHeading(same[0], runs))...)
	}
	tellApart(entries)
	columns := slice.Distinct(slice.Map(entries, func(e entry) Column { return e.column }))
	t.Columns = slices.Concat(byDataset(columns)...)
	for _, own := range group.Items(entries, func(e entry) string { return e.label }) {
		row := Row{own[0].label, make([]*Figure, len(t.Columns))}
		for _, e := range own {
			row.Figures[slices.Index(t.Columns, e.column)] = &e.Figure
		}
		t.Rows = append(t.Rows, row)
	}
	t.markBest()
	return t, nil
}

func byDataset(columns []Column) [][]Column {
	return group.Items(columns, func(c Column) string { return c.Dataset })
}

// entries returns the run's figures.
func (r *Run) entries(bestOver []string, dataset string) (entries []entry) {
	add := func(label string, cell Cell, figure Figure) {
		entries = append(entries, entry{figure, r, label, Column{dataset, r.testHeading(cell)}})
	}
	rivals := group.Items(r.Results, func(result Result) Cell { return without(result.Cell, bestOver) })
	if len(rivals) == len(r.Results) && len(r.Selected) > 0 && len(withoutFailures(r.Selected)) == len(r.Selected) {
		for _, s := range r.Selected {
			add(cmp.Or(r.Name, r.setting("project")+" with "+r.setting("fit")), s.Cell, Figure{Accuracy: s.Accuracy, Spread: s.Spread})
		}
		return entries
	}
	shared := slice.Map(rivals, func(own []Result) Result { return Result{Cell: without(own[0].Cell, bestOver)} })
	for i, s := range shared {
		add(r.label(s.Cell, shared), s.Cell, bestOf(rivals[i], bestOver))
	}
	return entries
}

// markBest marks each column's highest figure, and any that reads the same once it is rounded.
func (t *Table) markBest() {
	for column := range t.Columns {
		var figures []*Figure
		for _, row := range t.Rows {
			if f := row.Figures[column]; f != nil && !f.Failed {
				figures = append(figures, f)
			}
		}
		if len(figures) < 2 {
			continue
		}
		best := slices.MaxFunc(figures, func(a, b *Figure) int { return cmp.Compare(a.Accuracy, b.Accuracy) })
		for _, f := range figures {
			f.Best = percent(f.Accuracy) == percent(best.Accuracy)
		}
	}
}

func percent(share float64) string { return Percent(share, 1) }

// Percent writes a share in per cent with so many decimals, or with more where those would round it to zero.
func Percent(share float64, decimals int) string {
	const rounding = 1e-12
	if size := math.Abs(100 * share); size > rounding {
		decimals = max(decimals, int(math.Ceil(-math.Log10(2*size))))
	}
	return fmt.Sprintf("%.*f", decimals, 100*share)
}
