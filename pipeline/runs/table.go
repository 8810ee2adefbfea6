package runs

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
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
	t := &Table{BestOver: []string{}}
	for _, key := range bestOver {
		if err := checkBestOver(runs, key); err != nil {
			return nil, err
		}
		if !slices.Contains(t.BestOver, key) {
			t.BestOver = append(t.BestOver, key)
		}
	}
	var entries []entry
	seen := map[string]bool{}
	for _, r := range runs {
		if folder, _ := filepath.Abs(r.Folder); !seen[folder] {
			entries, seen[folder] = append(entries, r.entries(t.BestOver, datasetHeading(r, runs))...), true
		}
	}
	tellApart(entries)
	for _, e := range entries {
		if !slices.Contains(t.Columns, e.column) {
			t.Columns = append(t.Columns, e.column)
		}
	}
	// A dataset's columns stand together, where its first one came.
	inOrder := slices.Clone(t.Columns)
	firstOf := func(c Column) int {
		return slices.IndexFunc(inOrder, func(o Column) bool { return o.Dataset == c.Dataset })
	}
	slices.SortStableFunc(t.Columns, func(a, b Column) int { return firstOf(a) - firstOf(b) })
	for _, e := range entries {
		row := slices.IndexFunc(t.Rows, func(r Row) bool { return r.Label == e.label })
		if row < 0 {
			row, t.Rows = len(t.Rows), append(t.Rows, Row{e.label, make([]*Figure, len(t.Columns))})
		}
		t.Rows[row].Figures[slices.Index(t.Columns, e.column)] = &e.Figure
	}
	t.markBest()
	return t, nil
}

// entries returns the run's figures.
func (r *Run) entries(bestOver []string, dataset string) (entries []entry) {
	var families []Result // what each set of rivals has in common: their cell without the settings bestOver
	rivals := map[Cell][]Result{}
	for _, result := range r.Results {
		family := result.without(bestOver)
		if rivals[family] == nil {
			families = append(families, Result{Cell: family})
		}
		rivals[family] = append(rivals[family], result)
	}
	add := func(label string, cell Cell, figure Figure) {
		entries = append(entries, entry{figure, r, label, Column{dataset, r.testHeading(cell)}})
	}
	if len(families) == len(r.Results) && len(r.Selected) > 0 && len(withoutFailures(r.Selected)) == len(r.Selected) {
		for _, s := range r.Selected {
			add(cmp.Or(r.Name, r.setting("project")+" with "+r.setting("fit")), s.Cell, Figure{Accuracy: s.Accuracy, Spread: s.Spread})
		}
		return entries
	}
	for _, family := range families {
		add(r.label(family.Cell, families), family.Cell, bestOf(rivals[family.Cell], bestOver))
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

func percent(share float64) string { return fmt.Sprintf("%.1f", 100*share) }
