// Package study runs named methods on named datasets, and makes a paper's table and figures of the results.
//
// Each method on each dataset is an ordinary run, with a folder of its own. The table and the figures are made from those folders:
//
//	Read -> Study.Evaluate -> Study.Findings -> Findings.Write
package study

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/dustin/go-humanize/english"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/slurm"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/pipeline"
	"example.com/runpipe/pipeline/cluster"
	"example.com/runpipe/pipeline/internal/chart"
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

// Run is one method on one dataset, under the names that the table shows. Unless it has an Out, its folder is in the study's.
type Run struct {
	Dataset    string              `json:"dataset"`
	Method     string              `json:"method"`
	Experiment pipeline.Experiment `json:"-"`
}

// Title names the run in a message.
func (r Run) Title() string { return r.Method + " on " + r.Dataset }

// Outcome is what came of a run. As after [pipeline.Run], there may be both Results and an error.
type Outcome struct {
	Run
	Results *pipeline.Results
	Err     error
}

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

// Experiment returns a run's experiment with its folder. Other settings get another folder, so the file can be edited at will.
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
	const mostBytes = 56 // A letter that this cuts in two is no letter, and goes.
	short := slice.Map(names, func(name string) string { return name[:min(len(name), mostBytes)] })
	return strings.Trim(unfitForNames.ReplaceAllString(strings.ToLower(strings.Join(short, " ")), "-"), "-")
}

// Evaluate does all the runs, through the cache. One that fails does not stop the others: its error is in its outcome.
func (s *Study) Evaluate(ctx context.Context) ([]Outcome, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	if err := slurm.Installed(); s.Cluster != nil && err != nil {
		return nil, fmt.Errorf("--slurm %w; run this on the cluster's login node, or leave out --slurm", err)
	}
	if err := store.MakePrivate(s.Folder()); err != nil {
		return nil, fmt.Errorf("cannot keep results in %s (%w); choose another folder with --out DIR", s.Folder(), err)
	}
	outcomes := make([]Outcome, len(s.Runs))
	news := &listener{Study: s, shares: make([]float64, len(s.Runs)), told: map[[2]string]bool{}}
	var waiting sync.WaitGroup
	for i, r := range s.Runs {
		e, o := s.Experiment(r), &outcomes[i]
		o.Run = r
		e.OnNote = func(text string) { news.note(r, text) }
		e.OnProgress = func(p pipeline.Progress) { news.advance(i, min(p.Share, 0.99)) }
		if s.Cluster != nil {
			waiting.Go(func() {
				o.Results, _, o.Err = cluster.Run(ctx, e, *s.Cluster)
				news.advance(i, 1)
			})
		} else if ctx.Err() == nil {
			o.Results, o.Err = pipeline.Run(ctx, e)
			news.advance(i, 1)
		}
	}
	waiting.Wait()
	return outcomes, ctx.Err()
}

// A listener turns the news of a study's runs into that of the study.
type listener struct {
	*Study
	mu     sync.Mutex
	shares []float64          // of each run that is done
	told   map[[2]string]bool // by dataset and note, since every method hears the same of a dataset
}

func (l *listener) note(r Run, text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if key := [2]string{r.Dataset, text}; l.OnNote != nil && !l.told[key] {
		l.told[key] = true
		l.OnNote(r.Title() + ": " + text)
	}
}

func (l *listener) advance(run int, share float64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.shares[run] = max(l.shares[run], share)
	p := pipeline.Progress{Phase: "study", Unit: "runs", Total: len(l.shares)}
	p.Stage = fmt.Sprintf("%.30s", chart.Printable(l.Runs[run].Method))
	for _, share := range l.shares {
		p.Done += int(share)
		p.Share += share / float64(p.Total)
	}
	if l.OnProgress != nil {
		l.OnProgress(p)
	}
}

// Failures returns the runs' errors as one, or nil if they have none.
func Failures(outcomes []Outcome) error {
	failed := slice.Filter(outcomes, func(o Outcome) bool { return o.Err != nil })
	if len(failed) == 0 {
		return nil
	}
	causes := slice.Map(failed, func(o Outcome) string { return o.Title() + ": " + o.Err.Error() })
	return fmt.Errorf("%d of the %d runs had failures:\n%s", len(failed), len(outcomes), strings.Join(causes, "\n"))
}
