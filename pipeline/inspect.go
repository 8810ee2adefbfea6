package pipeline

import (
	"context"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/plan"
	"example.com/runpipe/pipeline/internal/results"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load"
)

// Inspection is all that loading shows of a dataset.
type Inspection struct {
	Dataset
	People  []load.Count       `json:"people"`
	Sizes   []load.Count       `json:"sizes"`
	Formats []load.Count       `json:"formats"`
	Columns []load.ColumnCount `json:"columns"`
	// Features counts the values in a row, if the dataset is a table that is not read as images.
	Features int `json:"features,omitempty"`
	// Subfolders counts the people's own subfolders, such as their clips.
	Subfolders int `json:"subfolders,omitempty"`
	// Train, Gallery and Test count the images to which the dataset itself gives those roles.
	Train   int `json:"train,omitempty"`
	Gallery int `json:"gallery,omitempty"`
	Test    int `json:"test,omitempty"`
	// Duplicates holds each group of paths whose pixels are identical.
	Duplicates [][]string `json:"duplicates"`
	// Problem is why a run would stop, if it would.
	Problem string `json:"problem,omitempty"`
}

// Inspect loads e's dataset and describes it, even if a run would refuse it. It writes nothing.
func Inspect(ctx context.Context, e Experiment) (*Inspection, error) {
	setup, err := config.Check(config.Experiment(e))
	if err != nil {
		return nil, err
	}
	ctx, w := plan.Open(ctx, setup, plan.Access{ReadOnly: true, NoScripts: true})
	defer w.Close()
	_, err = plan.Build(ctx, w, plan.NoFolds)
	if w.Data == nil {
		return nil, err
	}
	index := w.Index()
	found := &Inspection{Dataset: results.Describe(w.Data), Sizes: w.Data.Sizes, Formats: w.Data.Formats}
	if err != nil {
		found.Problem = err.Error()
	}
	for row, label := range index.Labels {
		if label == len(found.People) {
			found.People = append(found.People, load.Count{Name: index.Classes[label], First: index.Paths[row]})
		}
		found.People[label].Images++
	}
	found.Columns, found.Subfolders = w.Data.CountColumns(), w.Data.CountSubfolders()
	if err == nil && !w.Data.HasImages() {
		found.Features = w.Data.Columns(stages.Size{})
	}
	count := func(role stages.Role) int {
		return len(slice.Where(index.Roles, func(r stages.Role) bool { return r == role }))
	}
	found.Train, found.Gallery, found.Test = count(stages.Train), count(stages.Gallery), count(stages.Test)
	found.Duplicates = slice.Map(w.Data.Duplicates, func(rows []int) []string { return slice.Pick(index.Paths, rows) })
	return found, nil
}
