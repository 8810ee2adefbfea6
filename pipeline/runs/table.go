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
	// Against names the method that the others were tested against, and Comparisons counts those tests.
	Against     string `json:"against,omitempty"`
	Comparisons int    `json:"comparisons,omitempty"`
	// Untested has the headings of the columns in which some figure could not be tested, for want of either run's predictions.
	Untested []string `json:"untested,omitempty"`
}

// TableOptions says what a table shows, besides its metric.
type TableOptions struct {
	// BestOver lists settings, each a SPEC's key or a flag's name. Cells that differ only in those give way to the best of them.
	BestOver []string
	// Against, if set, is the name of some runs or the label of a row. Each other figure is tested against their best in its column.
	Against string
}

// Column is one set of tests. Runs that tested different images never share one.
type Column struct {
	Dataset string `json:"dataset"`
	Split   string `json:"split"` // followed by the degradation, if there is one. It is empty if a study's name for the dataset says it all
}

// Heading returns both parts as one line.
func (c Column) Heading() string {
	if c.Split == "" {
		return c.Dataset
	}
	return c.Dataset + ", " + c.Split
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
	// PValue is from the paired test of its Value, if the table has one. Differs says that it passes, corrected for the number of tests.
	PValue  *float64 `json:"p_value,omitempty"`
	Differs bool     `json:"differs,omitempty"`
	// Folder is that of its run.
	Folder string `json:"folder"`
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
	log    *testLog // only if the table has paired tests
	cell   Cell     // the one whose figure it is
}

// NewTable lays out the runs' accuracies, as [Metric.Table] does any figure.
func NewTable(runs []*Run, bestOver []string) (*Table, error) {
	return Accuracy.Table(context.Background(), runs, TableOptions{BestOver: bestOver})
}

// Table lays out the metric of the runs. Runs with one name share a row, and a run with several cells has a row for each.
// A run with --select shows the figure that it selected, unless the table takes the best of its cells.
func (m Metric) Table(ctx context.Context, runs []*Run, o TableOptions) (*Table, error) {
	o.BestOver = append([]string{}, slice.Distinct(o.BestOver)...)
	t := &Table{Metric: m.Name, BestOver: o.BestOver, Against: o.Against}
	if err := CheckBestOver(runs, o.BestOver); err != nil {
		return nil, err
	}
	var entries []*entry
	texts := newTextSet()
	for _, same := range group.Items(runs, (*Run).absoluteFolder) {
		own, err := same[0].entries(ctx, m, o, texts)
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
	if o.Against == "" {
		return t, nil
	}
	return t, t.markDifferences(m, entries)
}

func (r *Run) absoluteFolder() string {
	folder, _ := filepath.Abs(r.Folder)
	return folder
}

func byDataset(columns []Column) [][]Column {
	return group.Items(columns, func(c Column) string { return c.Dataset })
}

// entries returns the run's figures. The runs of one table share their texts.
func (r *Run) entries(ctx context.Context, m Metric, o TableOptions, texts *textSet) (entries []*entry, err error) {
	var log *testLog
	if r.Top() != nil && r.hasPredictions() {
		log, err = r.readTests(ctx, texts, m.isOperatingPoint(), max(1, m.testedRank()))
		if err != nil {
			return nil, err
		}
	}
	ids := identifyTests(r.Results, log)
	add := func(label string, cell Cell, figure Figure) {
		e := &entry{Figure: figure, run: r, label: label, split: r.TestOf(cell), tests: ids[cell.Split], cell: cell}
		e.Folder = r.Folder
		if o.Against != "" {
			e.log = log
		}
		entries = append(entries, e)
	}
	rivals := group.Items(r.Results, func(result Result) Cell { return without(result.Cell, o.BestOver) })
	if len(rivals) == len(r.Results) && len(r.Selected) > 0 && len(withoutFailures(r.Selected)) == len(r.Selected) {
		for _, s := range r.Selected {
			if log != nil && o.Against != "" {
				log.addSelection(s)
			}
			add(cmp.Or(r.Name, r.setting("project")+" with "+r.setting("fit")), s.Cell, m.figureOf(s, nil))
		}
		return entries, nil
	}
	shared := slice.Map(rivals, func(own []Result) Result { return Result{Cell: without(own[0].Cell, o.BestOver)} })
	for i, s := range shared {
		best, figure := m.bestOf(rivals[i], o.BestOver, log)
		add(r.label(s.Cell, shared), best.Cell, figure)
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
