package runs

import (
	"cmp"
	"context"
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
	Metric  string   `json:"metric"`
	// BestOver is the settings whose best value some figures were given.
	BestOver []string `json:"best_over"`
}

// Column is one set of tests. Runs that tested different images never share one.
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
	// Value is the table's metric, unless the cell has Failed or its protocol leaves that figure Missing.
	Value    float64 `json:"value"`
	Missing  bool    `json:"missing,omitempty"`
	Accuracy float64 `json:"accuracy"`
	// Spread is the standard deviation of the folds' accuracies. Pairs also have the StandardError of their mean, which is then shown.
	Spread        float64 `json:"spread"`
	StandardError float64 `json:"standard_error,omitempty"`
	Failed        bool    `json:"failed,omitempty"`
	// Chosen is the values that did best, if this is the best of several cells. Those were
	// chosen on the test images, so the figure flatters the method, and the table says so.
	Chosen string `json:"chosen_on_test,omitempty"`
	// FewerDims is the dimensions that were used, if the cell asked for more and Chosen does not say so.
	FewerDims int `json:"fewer_dims,omitempty"`
	// Best is set for the best figures of a column.
	Best bool `json:"best"`
}

func (f *Figure) hasValue() bool { return f != nil && !f.Failed && !f.Missing }

// entry is a figure with the row and the column that it belongs in.
type entry struct {
	Figure
	run    *Run
	label  string
	split  string // as its column's heading has it
	tests  testsID
	column *sharedColumn
}

// NewTable lays out the runs' accuracies, as [Metric.Table] does any figure.
func NewTable(runs []*Run, bestOver []string) (*Table, error) {
	return Accuracy.Table(context.Background(), runs, bestOver)
}

// Table lays out the metric of the runs. Runs with one name share a row, and a run with several cells has a row for each.
// Cells that differ only in the settings bestOver, each a SPEC's key or a flag's name, give way to the best of them.
// Otherwise a run with --select shows the figure that it selected.
func (m Metric) Table(ctx context.Context, runs []*Run, bestOver []string) (*Table, error) {
	t := &Table{Metric: m.Name, BestOver: append([]string{}, slice.Distinct(bestOver)...)}
	if err := CheckBestOver(runs, bestOver); err != nil {
		return nil, err
	}
	var entries []*entry
	for _, same := range group.Items(runs, (*Run).absoluteFolder) {
		own, err := same[0].entries(ctx, m, t.BestOver)
		if err != nil {
			return nil, err
		}
		entries = append(entries, own...)
	}
	isMissing := func(e *entry) bool { return e.Missing }
	if slices.ContainsFunc(entries, isMissing) && !slices.ContainsFunc(entries, (*entry).hasValue) {
		return nil, fmt.Errorf("no run has the figure %s; %s", m.Name, m.whenKnown())
	}
	columns := assignColumns(entries, runs)
	t.Columns = slices.Concat(byDataset(slice.Map(columns, func(c *sharedColumn) Column { return c.Column }))...)
	tellApart(entries, runs)
	for _, own := range group.Items(entries, func(e *entry) string { return e.label }) {
		row := Row{own[0].label, make([]*Figure, len(t.Columns))}
		for _, e := range own {
			row.Figures[slices.Index(t.Columns, e.column.Column)] = &e.Figure
		}
		t.Rows = append(t.Rows, row)
	}
	t.markBest(m)
	return t, nil
}

func (r *Run) absoluteFolder() string {
	folder, _ := filepath.Abs(r.Folder)
	return folder
}

func byDataset(columns []Column) [][]Column {
	return group.Items(columns, func(c Column) string { return c.Dataset })
}

// entries returns the run's figures.
func (r *Run) entries(ctx context.Context, m Metric, bestOver []string) (entries []*entry, err error) {
	var log *testLog
	if r.hasPredictions() {
		log, err = r.readTests(ctx, newTextSet(), m.isOperatingPoint())
		if err != nil {
			return nil, err
		}
	}
	ids := identifyTests(r.Results, log)
	add := func(label string, cell Cell, figure Figure) {
		entries = append(entries, &entry{Figure: figure, run: r, label: label, split: r.testHeading(cell), tests: ids[cell.Split]})
	}
	rivals := group.Items(r.Results, func(result Result) Cell { return without(result.Cell, bestOver) })
	if len(rivals) == len(r.Results) && len(r.Selected) > 0 && len(withoutFailures(r.Selected)) == len(r.Selected) {
		for _, s := range r.Selected {
			add(cmp.Or(r.Name, r.setting("project")+" with "+r.setting("fit")), s.Cell, m.figureOf(s, nil))
		}
		return entries, nil
	}
	shared := slice.Map(rivals, func(own []Result) Result { return Result{Cell: without(own[0].Cell, bestOver)} })
	for i, s := range shared {
		add(r.label(s.Cell, shared), s.Cell, m.bestOf(rivals[i], bestOver, log))
	}
	return entries, nil
}

// figureOf returns the figure of a finished cell.
func (m Metric) figureOf(r Result, log *testLog) Figure {
	value, known := m.of(r, log)
	return Figure{Value: value, Missing: !known, Accuracy: r.Accuracy, Spread: r.Spread, StandardError: r.Figures["standard_error"]}
}

// order compares two figures, of which the better is the greater.
func (m Metric) order(a, b *Figure) int {
	switch {
	case a.Missing && !b.Missing:
		return -1
	case b.Missing && !a.Missing:
		return 1
	case m.LowerIsBetter:
		return cmp.Compare(b.Value, a.Value)
	}
	return cmp.Compare(a.Value, b.Value)
}

// markBest marks each column's best figure, and any that reads the same once it is rounded.
func (t *Table) markBest(m Metric) {
	for column := range t.Columns {
		figures := slice.Filter(slice.Map(t.Rows, func(row Row) *Figure { return row.Figures[column] }), (*Figure).hasValue)
		if len(figures) < 2 {
			continue
		}
		best := slices.MaxFunc(figures, m.order)
		for _, f := range figures {
			f.Best = t.percent(f.Value) == t.percent(best.Value)
		}
	}
}

// ofAccuracy reports whether the table's figures are the accuracies, whose spread over the folds is known.
func (t *Table) ofAccuracy() bool { return t.Metric == Accuracy.Name || t.Metric == "mean" }

func (t *Table) percent(share float64) string {
	if t.ofAccuracy() {
		return Percent(share, 1)
	}
	return Percent(share, 2)
}

// Percent writes a share in per cent with so many decimals, or with more where those would round it to zero.
func Percent(share float64, decimals int) string {
	const rounding = 1e-12
	if size := math.Abs(100 * share); size > rounding {
		decimals = max(decimals, int(math.Ceil(-math.Log10(2*size))))
	}
	return fmt.Sprintf("%.*f", decimals, 100*share)
}
