package results

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/gofrs/flock"

	"example.com/runpipe/internal/atomicfile"
	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/plan"
	"example.com/runpipe/pipeline/internal/runfiles"
	"example.com/runpipe/stages/score"
)

// Folder returns --out, or else a folder whose name starts with name and stands for these settings on this data.
// A run with a name of its own has a folder of its own, so that it replaces no other.
func Folder(p *plan.Plan, name string) string {
	lines := []string{p.ID(p.Data.Size).String(), p.DataID().String()}
	if p.Name != "" {
		name, lines = fmt.Sprintf("%s-%.40s", name, unfitForFolders.ReplaceAllString(p.Name, "-")), append(lines, p.Name)
	}
	id := store.NewKey(lines...).String()[:8]
	return cmp.Or(p.Out, filepath.Join(config.RunsDir(p.Experiment), name+"-"+id))
}

var unfitForFolders = regexp.MustCompile(`[^\pL\pN_.]+`)

var errTaken = errors.New("choose a new folder with --out, or remove that one")

// Claim returns the folder for p's results, once its experiment.toml says what p is.
// It refuses a folder that holds another experiment, or anyone else's files of the same names.
func Claim(p *plan.Plan) (string, error) {
	first := Folder(p, p.Data.Name)
	for out, n := first, 2; ; out, n = fmt.Sprint(first, "-", n), n+1 {
		// A folder that runpipe named holds another experiment only if the user has edited it. The run then takes the next number.
		if err := claimFolder(p, out); p.Out != "" || !errors.Is(err, errTaken) {
			if err == nil && p.Out != "" {
				_ = runfiles.Remember(p.ArtifactsDir(), out) // the cache reports a folder that cannot be written
			}
			return out, err
		}
	}
}

func claimFolder(p *plan.Plan, out string) error {
	path, makeErr := filepath.Join(out, config.FileName), store.MakePrivate(out)
	lock := flock.New(out, flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	_ = lock.Lock() // so that of two runs that start together, one sees the other; not every system can lock a folder
	old, err := os.ReadFile(path)
	stamp, id, exists := runfiles.ReadStamp(old), p.ID(p.Data.Size), err == nil
	if exists && (!describes(path, stamp, p) || stamp.HasText && stamp.Settings != id.String()) {
		return fmt.Errorf("%s holds another experiment; %w", out, errTaken)
	}
	if _, err := os.Stat(filepath.Join(out, runfiles.Labels)); err != nil && stamp.Settings == "" && p.Out != "" { // no run has been here
		for _, name := range append(slices.Clip(runfiles.Outputs), runfiles.Figures) {
			if _, err := os.Lstat(filepath.Join(out, name)); err == nil {
				return fmt.Errorf("%s already holds a %s; %w", out, name, errTaken)
			}
		}
	}
	if exists && (!stamp.HasText || stamp.Edited) {
		return nil // it means the same as p, and may hold the user's own remarks
	}
	var body bytes.Buffer
	err = p.WritePinned(&body)
	text := runfiles.StampExperiment(id, p.DataID(), body.Bytes())
	if err := cmp.Or(err, makeErr, writeIfChanged(path, text)); err != nil {
		return fmt.Errorf("cannot keep results in %s (%w); choose another folder with --out DIR", out, err)
	}
	return nil
}

// describes reports whether an experiment file has p's settings, and either p's data or the paths that p reads its data from.
func describes(path string, stamp runfiles.Stamp, p *plan.Plan) bool {
	e, err := config.Read(path)
	if err != nil {
		return false
	}
	sameData := stamp.Data == p.DataID().String() ||
		slices.Equal(config.InputPaths(config.Absolute(e)), config.InputPaths(config.Absolute(p.Experiment)))
	// A file that the user wrote may leave to the dataset what p has since filled in.
	if e.Split == nil && e.Train+e.Gallery+e.Test == "" {
		e.Split = []string{score.DefaultSplit(p.Index()).String()}
	}
	if e.Fit == nil && p.FitsAreDefaults {
		e.Fit = p.Fit
	}
	earlier, err := config.Check(e)
	return sameData && err == nil && earlier.ID(p.Data.Size) == p.ID(p.Data.Size)
}

// writeIfChanged leaves an equal file alone: replacing one makes some file systems flush it to disk.
func writeIfChanged(path string, data []byte) error {
	if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, data) {
		return nil
	}
	return atomicfile.Write(path, atomicfile.Bytes(data))
}

// writeLongTables writes the tables that have a row for each test.
func (run *finishedRun) writeLongTables(ctx context.Context, out string) error {
	write := func(name string, ofPairs bool, rows func(context.Context, io.Writer) error) error {
		if !slices.ContainsFunc(run.Splits, func(s *plan.Split) bool { return s.TestsPairs() == ofPairs }) {
			return nil
		}
		return atomicfile.Write(filepath.Join(out, name), func(w io.Writer) error { return rows(ctx, w) })
	}
	return cmp.Or(write(runfiles.Predictions, false, run.writePredictions), write(runfiles.Pairs, true, run.writePairs))
}

// writeFiles writes the files that are made from the results.
func (run *finishedRun) writeFiles(ctx context.Context, out string) error {
	jobs := []func() error{
		func() error { return run.writeReport(ctx, out) },
		func() error { return run.writeResults(filepath.Join(out, runfiles.Results), run.results) },
		func() error { return run.writeSelections(filepath.Join(out, runfiles.Selected)) },
		func() error {
			return writeIfChanged(filepath.Join(out, runfiles.Labels), runfiles.LabelsText(run.Index().Classes))
		},
		func() error { run.Store.Flush(); return nil },
	}
	if len(run.By) > 0 {
		jobs = append(jobs, func() error { return run.writeSlices(filepath.Join(out, runfiles.Slices)) })
	}
	return doAll(ctx, jobs...)
}

// doAll runs the jobs side by side, and returns the first one's error. One that fails does not stop the others.
func doAll(ctx context.Context, jobs ...func() error) error {
	errs := make([]error, len(jobs))
	_ = parallel.For(ctx, len(jobs), func(i int) error { errs[i] = jobs[i](); return nil }) // the caller checks ctx
	return cmp.Or(errs...)
}
