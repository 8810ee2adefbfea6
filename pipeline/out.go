package pipeline

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"al.essio.dev/pkg/shellescape"
	"github.com/gofrs/flock"

	"example.com/runpipe/internal/atomicfile"
	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/pipeline/internal/report"
)

// The files in a run's out folder.
const (
	resultsFile     = "results.csv"
	predictionsFile = "predictions.arrow"
	experimentFile  = "experiment.toml"
	reportFile      = report.Page
)

// runsFolder, under the artifacts, holds the out folders that the user did not name.
const runsFolder = "runs"

// outDir returns --out, or else a folder whose name starts with name and stands for these settings on this data.
func (r *runner) outDir(name string, settings, data store.Key) string {
	id := store.NewKey(settings.String(), data.String()).String()[:8]
	return cmp.Or(r.e.Out, filepath.Join(r.e.ArtifactsDir(), runsFolder, name+"-"+id))
}

// settingsID is the same for experiments that differ only in the order or spelling of their flags, or in where their files lie.
func (r *runner) settingsID() store.Key {
	lines := []string{
		fmt.Sprintf("%q", []any{r.e.Crop, r.e.Label, r.e.Shape, r.e.Train, r.e.Test, slices.Sorted(slices.Values(r.e.Exclude))}),
		fmt.Sprint(r.e.MinPerClass, r.e.SkipBad, r.e.Mirror, r.e.KeepDuplicates, r.e.Select),
	}
	for _, in := range r.inputs {
		lines = append(lines, "input "+in.label())
	}
	for _, s := range r.grid.splits {
		if s.Name() == "file" {
			s = s.With("path", filepath.Base(s.Text("path")))
		}
		lines = append(lines, "split "+s.Canonical())
	}
	for _, chain := range r.grid.projections {
		chain = slices.Clone(chain)
		for i, s := range chain {
			if path := tablePath(s); path != "" {
				chain[i] = s.With("path", filepath.Base(path))
			}
		}
		lines = append(lines, "project "+chain.Canonical())
	}
	for _, s := range r.grid.fits {
		lines = append(lines, "fit "+s.Canonical())
	}
	slices.Sort(lines)
	return store.NewKey(lines...)
}

// dataID stands for all that the run reads: the images, the folds and any joined tables.
func (r *runner) dataID() store.Key {
	lines := []string{r.data.Key.String()}
	for _, f := range r.allFolds() {
		lines = append(lines, f.trainKey+f.testKey)
	}
	for _, table := range r.joined {
		lines = append(lines, table.key.String())
	}
	slices.Sort(lines)
	return store.NewKey(lines...)
}

// claimOut returns the folder for the results, after writing experiment.toml there.
// It refuses a folder that holds another experiment's results, or anyone else's files of the same names.
func (r *runner) claimOut() (string, error) {
	settings, data := r.settingsID(), r.dataID()
	out := r.outDir(r.data.Name, settings, data)
	settingsLine, dataLine := "# settings "+settings.String()+"\n", "# data "+data.String()+"\n"
	path, makeErr := filepath.Join(out, experimentFile), store.MakePrivate(out)
	lock := flock.New(out, flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	_ = lock.Lock() // so that of two runs that start together, one sees the other; not every system can lock a folder
	if old, err := os.ReadFile(path); err == nil {
		earlier, _ := ReadExperiment(path)
		sameData := bytes.Contains(old, []byte(dataLine)) || slices.Equal(earlier.inputPaths(), r.e.Absolute().inputPaths())
		if !bytes.Contains(old, []byte(settingsLine)) || !sameData {
			return "", fmt.Errorf("%s holds another experiment; choose a new folder with --out, or remove that one", out)
		}
	} else {
		for _, name := range []string{resultsFile, predictionsFile, reportFile, "figures"} {
			if exists(filepath.Join(out, name)) && r.e.Out != "" {
				return "", fmt.Errorf("%s already holds a %s; choose a new folder with --out, or remove that", out, name)
			}
		}
	}
	text := bytes.NewBufferString("# `runpipe run` on this file repeats the run. The two digests tell it from other experiments.\n" + settingsLine + dataLine)
	err := cmp.Or(r.e.WriteTOML(text), writeDefaults(text, r.grid.specs()))
	if err := cmp.Or(err, makeErr, writeIfChanged(path, text.Bytes())); err != nil {
		return "", fmt.Errorf("cannot keep results in %s (%w); choose another folder with --out DIR", out, err)
	}
	return out, nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// writeIfChanged leaves an equal file alone: replacing one makes some file systems flush it to disk.
func writeIfChanged(path string, data []byte) error {
	if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, data) {
		return nil
	}
	return atomicfile.Write(path, atomicfile.Bytes(data))
}

// write writes the results' files. One that fails does not stop the others.
func (g *gathering) write(ctx context.Context, out string) error {
	jobs := []func() error{
		func() error {
			return atomicfile.Write(filepath.Join(out, predictionsFile), func(w io.Writer) error { return g.writePredictions(ctx, w) })
		},
		func() error { return g.writeReport(ctx, out) },
		func() error { return g.writeResults(filepath.Join(out, resultsFile)) },
		func() error { g.cache.Flush(); return nil },
	}
	errs := make([]error, len(jobs))
	_ = parallel.For(ctx, len(jobs), func(i int) error { errs[i] = jobs[i](); return nil }) // the caller checks ctx
	return cmp.Or(errs...)
}

// command returns a shell command that repeats the run.
func (r *runner) command() string {
	return shellescape.QuoteCommand(append([]string{"runpipe", "run", r.e.Dataset}, r.e.flags()...))
}
