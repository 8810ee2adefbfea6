// Package study runs named methods on named datasets, and makes a paper's table and figures of the results.
//
// Each method on each dataset is an ordinary run, with a folder of its own. The table and the figures are made from those folders:
//
//	Read -> Study.Evaluate -> Study.Findings -> Findings.Write
package study

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/pipeline"
	"example.com/runpipe/pipeline/cluster"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/runs"
)

// Study is some runs, and what their table shows.
type Study struct {
	Name string
	// Out is the folder for the table and the figures. By default it lies under the first run's artifacts.
	Out    string
	Metric string // as [runs.ParseMetric] reads it; by default the accuracy
	runs.TableOptions
	Runs []Run

	// Cluster, if set, has Slurm compute the steps. All the runs' jobs are then queued at once.
	Cluster *cluster.Options
	// OnProgress and OnNote, if set, take the place of the experiments' own. They are told of the whole study.
	OnProgress func(pipeline.Progress)
	OnNote     func(string)
}

// Run is one method on one dataset, under the names that the table shows.
// Its results go in a folder inside the study's, unless its experiment has an Out.
type Run struct {
	Dataset    string              `json:"dataset"`
	Method     string              `json:"method"`
	Experiment pipeline.Experiment `json:"-"`
}

// Title names the run in a message.
func (r Run) Title() string { return r.Method + " on " + r.Dataset }

// Read reads the file of a study. Each of the copies is NAME=PATH, which puts another dataset
// in the place of the one with that name, or else a PATH that takes the place of the only one.
func Read(path string, copies ...string) (*Study, error) {
	file, err := config.ReadStudy(path, copies)
	if err != nil {
		return nil, err
	}
	s := &Study{Name: file.Name, Out: file.Out, Metric: file.Metric}
	s.BestOver, s.Against = file.BestOver, file.Against
	for _, r := range file.Runs {
		r.Experiment.Name = r.Method
		s.Runs = append(s.Runs, Run{r.Dataset, r.Method, pipeline.Experiment(r.Experiment)})
	}
	return s, nil
}

func (s *Study) metric() (runs.Metric, error) {
	return runs.ParseMetric(cmp.Or(s.Metric, runs.Accuracy.Name))
}

// Validate reports what is wrong whatever the data, as a [pipeline.UsageError].
func (s *Study) Validate() error {
	for _, r := range s.Runs {
		if err := r.Experiment.Validate(); err != nil {
			return fmt.Errorf("%s: %w", r.Title(), err)
		}
	}
	methods := slice.Distinct(slice.Map(s.Runs, func(r Run) string { return r.Method }))
	switch _, err := s.metric(); {
	case len(s.Runs) == 0:
		return config.Usagef("the study has no runs")
	case err != nil:
		return config.Usagef("metric: %w", err)
	case s.Against != "" && !slices.Contains(methods, s.Against):
		return config.Usagef("against is %q, but the methods are %s", s.Against, english.WordSeries(methods, "and"))
	}
	if err := runs.CheckBestOver(slice.Map(s.Runs, Run.asFailed), s.BestOver); err != nil {
		return &pipeline.UsageError{Err: err}
	}
	return nil
}

// asFailed returns a valid run as a table would show it if all its cells had failed.
func (r Run) asFailed() *runs.Run {
	setup, _ := config.Check(config.Experiment(r.Experiment))
	failed := &runs.Run{Name: r.Method, Heading: r.Dataset}
	for _, place := range setup.Grid.Cells() {
		var names [config.AxisCount]string
		for axis, values := range setup.Grid.Axes {
			if len(values) > 0 { // The dataset may be left to choose the split.
				names[axis] = values[place[axis]].Name
			}
		}
		failed.Results = append(failed.Results, runs.Result{Cell: runs.CellOf(names), Failed: true})
	}
	return failed
}

// Folder returns Out, or else its default.
func (s *Study) Folder() string {
	return cmp.Or(s.Out, filepath.Join(config.RunsDir(config.Experiment(s.Runs[0].Experiment)), fileName(s.Name, "study")))
}

// Experiment returns a run's experiment with its Out filled in. The folder's name depends on the settings,
// so a method that is edited in the study's file never meets the results of its earlier self.
func (s *Study) Experiment(r Run) pipeline.Experiment {
	e := r.Experiment
	var text bytes.Buffer
	_ = e.WriteTOML(&text) // A buffer does not fail.
	id := store.NewKey(r.Dataset, text.String()).String()[:8]
	e.Out = cmp.Or(e.Out, filepath.Join(s.Folder(), "runs", fileName(r.Dataset, r.Method, id)))
	return e
}

var unfitForNames = regexp.MustCompile(`[^\pL\pN]+`)

// fileName joins the words of some names into one that suits any file system, and LaTeX's \includegraphics.
func fileName(names ...string) string {
	const mostBytes = 56 // If this cuts a letter in two, the pattern removes its stray bytes.
	short := slice.Map(names, func(name string) string { return name[:min(len(name), mostBytes)] })
	return strings.Trim(unfitForNames.ReplaceAllString(strings.ToLower(strings.Join(short, " ")), "-"), "-")
}
