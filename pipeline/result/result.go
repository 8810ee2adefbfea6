// Package result declares what a run finds. The terminal, the JSON, the CSV files, the report and package runs all use these types.
package result

import (
	"example.com/runpipe/stages/load"
	"example.com/runpipe/stages/score"
)

// Results is what a run found. Marshalled as JSON, it is what `runpipe run --json` prints. Equal runs give equal Cells.
type Results struct {
	Dataset Dataset  `json:"dataset"`
	Stages  Stages   `json:"stages"`
	Cells   []Result `json:"results"`
	// Selected is the outcome of --select. With several splits it is the first one's, and Selections holds them all.
	Selected   *Selection   `json:"selected,omitempty"`
	Selections []*Selection `json:"selections,omitempty"`
	Notes      []string     `json:"notes,omitempty"`
	// Out is the folder that holds results.csv, predictions.arrow or pairs.arrow, experiment.toml and report.html.
	Out string `json:"out"`
}

// AllSelections returns the outcome of --select on each split, however many there are.
func (r *Results) AllSelections() []*Selection {
	if r.Selections == nil && r.Selected != nil {
		return []*Selection{r.Selected}
	}
	return r.Selections
}

// Dataset sums up what was loaded. Width and Height are after the crop and before any resizing, and 0 for a table.
type Dataset struct {
	Name      string      `json:"name"`
	Images    int         `json:"images"`
	Classes   int         `json:"classes"`
	Width     int         `json:"width"`
	Height    int         `json:"height"`
	Synthetic bool        `json:"synthetic,omitempty"`
	Skipped   []load.Skip `json:"skipped"`
	// NoClearFace counts the images that were aligned on a guess.
	NoClearFace int `json:"no_clear_face,omitempty"`
}

// Stages counts steps: images, feature tables or single images' features, models, and cells scored on a fold.
type Stages struct {
	Load    Steps `json:"load"`
	Project Steps `json:"project"`
	Fit     Steps `json:"fit"`
	Score   Steps `json:"score"`
}

// InOrder lists the stages in the order of a run.
func (s *Stages) InOrder() []*Steps { return []*Steps{&s.Load, &s.Project, &s.Fit, &s.Score} }

// Add adds another run's counts to s, and leaves the reasons as they are.
func (s *Stages) Add(other Stages) {
	for i, steps := range s.InOrder() {
		steps.Computed += other.InOrder()[i].Computed
		steps.Cached += other.InOrder()[i].Cached
	}
}

// Steps counts one stage's steps. In a dry run, Computed is what a run would compute.
type Steps struct {
	Computed int `json:"computed"`
	Cached   int `json:"cached"`
	// Why says what changed since the last run on this dataset. It is empty if nothing is computed.
	Why string `json:"why,omitempty"`
}

// Result is how one cell of the grid did over all its folds.
type Result struct {
	Cell
	*score.Summary // nil if the cell failed
	// Dims is the most discriminants that a fold used, where the method has them.
	Dims int `json:"dims,omitempty"`
	// Features is the most columns that the projection gave the classifier in a fold.
	Features int `json:"features,omitempty"`
	// PValue is from a paired test against the most accurate cell of the same test, which itself has none.
	// Verdict is [Top], or else what [score.Verdict] makes of that test.
	PValue  *float64 `json:"p_value,omitempty"`
	Verdict string   `json:"verdict,omitempty"`
	// NoBetterThanGuessing says that always giving the commonest answer would do as well.
	NoBetterThanGuessing bool `json:"no_better_than_guessing,omitempty"`
	// Slices holds the figures for each value of the columns that --by names: column by column, with the worst first.
	Slices []score.Slice `json:"slices,omitempty"`
	Error  string        `json:"error,omitempty"`
}

// Top is the verdict on the first cell of a [Ranking].
const Top = "top"

// Selection is the outcome of choosing a cell inside each training fold, and testing that choice on the
// fold's own test images. Unlike the top row of a grid, it is an honest estimate, unless it has a Caveat.
type Selection struct {
	Split          string   `json:"split"`
	Degrade        string   `json:"degrade,omitempty"`
	*score.Summary          // nil if some fold could choose nothing, or had only one cell to choose
	Choices        []Choice `json:"choices"`
	// Caveat says why this is no fair choice among all the cells: some could not compete, or the inner folds were unlike the tests.
	Caveat string `json:"caveat,omitempty"`
	Error  string `json:"error,omitempty"`
}

// Test names what the choices were tested on, as [Cell.Test] does.
func (s *Selection) Test() string { return Cell{Split: s.Split, Degrade: s.Degrade}.Test() }

// Choice is the cell that did best inside one training fold.
type Choice struct {
	Fold     int    `json:"fold"`
	FoldName string `json:"fold_name,omitempty"`
	Cell
	InnerAccuracy float64 `json:"inner_accuracy"`
}
