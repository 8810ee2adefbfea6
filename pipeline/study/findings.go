package study

import (
	"context"
	"slices"

	"example.com/runpipe/internal/prose"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/pipeline"
	"example.com/runpipe/pipeline/runs"
)

// Findings is what a study found. Marshalled as JSON, it is what `runpipe study --json` prints.
type Findings struct {
	Cells  []Cell          `json:"cells"`
	Stages pipeline.Stages `json:"stages"` // summed over the runs
	Out    string          `json:"out"`
	Table  *runs.Table     `json:"table"`
	// Figures are drawn, and Sections shown above the table, by [Findings.Write]. The caller may change both before that.
	Figures  []Figure  `json:"figures"`
	Sections []Section `json:"-"`

	study    *Study
	outcomes []Outcome
}

// Cell is one figure of the table. A run has several if it has several splits, or settings that the table keeps apart.
type Cell struct {
	Run
	Row    string `json:"row"`
	Column string `json:"column"`
	// Value is the table's metric, and PValue is from the test against the study's Against. Each number is nil if the cell has none.
	Accuracy *float64 `json:"accuracy"`
	Value    *float64 `json:"value"`
	PValue   *float64 `json:"p_value"`
	Differs  bool     `json:"differs"`
	Error    string   `json:"error,omitempty"`
	Out      string   `json:"out"` // the run's folder
}

// Findings reads the folders of the study's runs, and lays out the table and the figures.
func (s *Study) Findings(ctx context.Context, outcomes []Outcome) (*Findings, error) {
	f := &Findings{Stages: sumSteps(outcomes), Out: s.Folder(), study: s, outcomes: outcomes}
	all := make([]*runs.Run, len(outcomes))
	for i, o := range outcomes {
		folder := s.Experiment(o.Run).Out
		run, err := runs.Open(folder)
		if o.Err != nil && (o.Results == nil || err != nil) { // The folder may hold what an earlier run found.
			run = o.asFailed()
		} else if err != nil {
			return nil, err
		}
		run.Name, run.Heading, run.Folder = o.Method, o.Dataset, folder
		all[i] = run
	}
	metric, err := s.metric()
	if err != nil {
		return nil, err
	}
	if f.Table, err = metric.Table(ctx, all, s.TableOptions); err != nil {
		return nil, err
	}
	f.listCells(all)
	f.Figures, err = figuresOf(ctx, all)
	return f, err
}

// sumSteps adds up the runs' steps. As a stage's reason, it names the runs that computed any of its steps.
// A run's own reason would mislead, since it compares the run with the last one on its dataset, which was another method's.
func sumSteps(outcomes []Outcome) (sum pipeline.Stages) {
	finished := slice.Filter(outcomes, func(o Outcome) bool { return o.Results != nil })
	for _, o := range finished {
		sum.Add(o.Results.Stages)
	}
	for i, steps := range sum.InOrder() {
		computing := slice.Filter(finished, func(o Outcome) bool { return o.Results.Stages.InOrder()[i].Computed > 0 })
		if computing != nil {
			steps.Why = "not in the cache: " + prose.Few(slice.Map(computing, Outcome.Title), 3)
		}
	}
	return sum
}

// listCells lists the table's figures, column by column. There is a run for each of the outcomes.
func (f *Findings) listCells(all []*runs.Run) {
	for place, column := range f.Table.Columns {
		for _, row := range f.Table.Rows {
			figure := row.Figures[place]
			if figure == nil {
				continue
			}
			o := f.outcomes[slices.IndexFunc(all, func(r *runs.Run) bool { return r.Folder == figure.Folder })]
			c := Cell{Run: o.Run, Row: row.Label, Column: column.Heading(), Out: figure.Folder}
			c.PValue, c.Differs = figure.PValue, figure.Differs
			switch {
			case figure.Failed && o.Err != nil:
				c.Error = o.Err.Error()
			case figure.Missing:
				c.Accuracy = &figure.Accuracy
			case !figure.Failed:
				c.Accuracy, c.Value = &figure.Accuracy, &figure.Value
			}
			f.Cells = append(f.Cells, c)
		}
	}
}
