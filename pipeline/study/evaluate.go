package study

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/slurm"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/pipeline"
	"example.com/runpipe/pipeline/cluster"
	"example.com/runpipe/pipeline/internal/chart"
)

// Outcome is what came of a run. As after [pipeline.Run], there may be both Results and an error.
type Outcome struct {
	Run
	Results *pipeline.Results
	Err     error
}

// Evaluate does all the runs, through the cache. One that fails does not stop the others: its error is in its outcome.
func (s *Study) Evaluate(ctx context.Context) ([]Outcome, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	if err := slurm.Installed(); s.Cluster != nil && err != nil {
		return nil, err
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
		// A share of 1 would count the run as done, before it has written its files.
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

// Failures returns the runs' errors as one, or nil if they have none.
func Failures(outcomes []Outcome) error {
	failed := slice.Filter(outcomes, func(o Outcome) bool { return o.Err != nil })
	if len(failed) == 0 {
		return nil
	}
	causes := slice.Map(failed, func(o Outcome) string { return o.Title() + ": " + o.Err.Error() })
	return fmt.Errorf("%d of the %d runs had failures:\n%s", len(failed), len(outcomes), strings.Join(causes, "\n"))
}

// A listener gathers the notes and the progress of a study's runs, and reports them as those of the whole study.
type listener struct {
	*Study
	mu     sync.Mutex
	shares []float64          // for each run, the share of it that is done
	told   map[[2]string]bool // by dataset and text, since every method's run has the same notes about a dataset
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
