package pipeline

import (
	"context"
	"io/fs"
	"os"

	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/plan"
	"example.com/runpipe/pipeline/internal/results"
	"example.com/runpipe/pipeline/internal/runfiles"
	"example.com/runpipe/pipeline/internal/schedule"
	"example.com/runpipe/pipeline/result"
)

// What [Run] returns. Package [result] declares these types and documents their fields, since package runs reads them too.
type (
	// Results is what a run found. Marshalled as JSON, it is what `runpipe run --json` prints.
	Results = result.Results
	// Result is a Cell with its [example.com/runpipe/stages/score.Summary], or else its Error.
	Result = result.Result
	// Cell names one value of each axis of the grid.
	Cell = result.Cell
	// Selection is the outcome of choosing a cell inside each training fold.
	Selection = result.Selection
	// Dataset sums up what was loaded.
	Dataset = result.Dataset
	// Stages has the Steps of Load, Project, Fit and Score.
	Stages = result.Stages
	// Steps counts one stage's Computed and Cached steps, and says Why any were computed.
	Steps = result.Steps
)

// ErrCellsFailed is wrapped by the error of a run in which some cells failed and the rest were finished.
var ErrCellsFailed = results.ErrCellsFailed

// Run evaluates every cell of e's grid and writes the results. It computes only the steps that the cache lacks.
//
// If some cells fail, or the files cannot be written, it returns the Results as well as an error.
// If ctx is cancelled, the steps that had finished are kept for the next run.
func Run(ctx context.Context, e Experiment) (*Results, error) { return run(ctx, e, plan.Access{}) }

func run(ctx context.Context, e Experiment, access plan.Access) (*Results, error) {
	return runfiles.Attempt(config.Experiment(e), func() (*Results, error) { return evaluate(ctx, e, access) })
}

// MarkFailed is for a run or a study that err stopped before it could start, as when its file has gone. It marks as unfinished
// the earlier results that could be taken for e's, as [Run] does unless the error is one of usage. It returns the error.
func MarkFailed(e Experiment, err error) error {
	studied, _ := fs.Glob(os.DirFS(e.Out), "runs/*")
	_, err = runfiles.Attempt(config.Experiment(e), func() (*Results, error) { return nil, err }, append(studied, "")...)
	return err
}

func evaluate(ctx context.Context, e Experiment, access plan.Access) (*Results, error) {
	ctx, s, err := admit(ctx, e, access)
	if err != nil {
		return nil, err
	}
	defer s.Plan.Close()
	out, err := results.Claim(s.Plan)
	if err != nil {
		return nil, err
	}
	if found, err := results.Repeat(ctx, s, out); found != nil || err != nil {
		return found, err
	}
	if err := s.Complete(ctx); err != nil {
		return nil, err
	}
	return results.Write(ctx, s, out)
}

// admit loads e's dataset and returns the schedule of all its folds, unless the run is bound to fail. The caller closes it.
func admit(ctx context.Context, e Experiment, access plan.Access) (context.Context, *schedule.Schedule, error) {
	ctx, p, err := plan.Start(ctx, config.Experiment(e), access)
	if err != nil {
		return nil, nil, err
	}
	s, err := schedule.Admit(p, p.Folds())
	if err != nil {
		p.Close()
	}
	return ctx, s, err
}
