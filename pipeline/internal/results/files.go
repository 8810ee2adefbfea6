package results

import (
	"cmp"
	"context"
	"io"
	"slices"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/pipeline/internal/plan"
	"example.com/runpipe/pipeline/internal/runfiles"
)

// writeLongTables writes the tables that have a row for each test.
func (run *finishedRun) writeLongTables(ctx context.Context) error {
	write := func(name string, ofPairs bool, rows func(context.Context, io.Writer) error) error {
		if !slices.ContainsFunc(run.Splits, func(s *plan.Split) bool { return s.TestsPairs() == ofPairs }) {
			return nil
		}
		return run.folder.Write(name, func(w io.Writer) error { return rows(ctx, w) })
	}
	if err := write(runfiles.Predictions, false, run.writePredictions); err != nil {
		return err
	}
	return write(runfiles.Pairs, true, run.writePairs)
}

// writeFiles writes the files that are made from the results.
func (run *finishedRun) writeFiles(ctx context.Context) error {
	jobs := []func() error{
		func() error { return run.writeReport(ctx) },
		func() error { return run.writeResults(runfiles.Results, run.results) },
		run.writeRates,
		func() error { return run.writeSelections(runfiles.Selected) },
		run.writeSuspects,
		func() error {
			run.Store.Flush()
			return nil
		},
	}
	if len(run.By) > 0 {
		jobs = append(jobs, func() error { return run.writeSlices(runfiles.Slices) })
	}
	return doAll(ctx, jobs...)
}

// doAll runs the jobs side by side, and returns the first one's error. One that fails does not stop the others.
func doAll(ctx context.Context, jobs ...func() error) error {
	errs := make([]error, len(jobs))
	_ = parallel.For(ctx, len(jobs), func(i int) error { // The caller checks ctx.
		errs[i] = jobs[i]()
		return nil
	})
	return cmp.Or(errs...)
}
