package results

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"example.com/runpipe/internal/atomicfile"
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
		name = fmt.Sprintf("%s-%.40s", name, unfitForFolders.ReplaceAllString(p.Name, "-"))
		lines = append(lines, p.Name)
	}
	id := store.NewKey(lines...).String()[:8]
	return cmp.Or(p.Out, filepath.Join(config.RunsDir(p.Experiment), name+"-"+id))
}

var unfitForFolders = regexp.MustCompile(`[^\pL\pN_.]+`)

// Claim returns the folder for p's results, once that is marked as unfinished and its experiment.toml says what p is.
// It refuses a folder that holds another experiment, or anyone else's files of the same names.
func Claim(p *plan.Plan) (string, error) {
	first := Folder(p, p.Data.Name)
	out, err := first, claimFolder(p, first)
	// A folder that runpipe named holds another experiment only if the user has edited it. The run then takes the next number.
	for n := 2; p.Out == "" && errors.Is(err, runfiles.ErrTaken); n++ {
		out = fmt.Sprint(first, "-", n)
		err = claimFolder(p, out)
	}
	if err != nil || p.Out == "" {
		return out, err
	}
	if err := runfiles.Remember(p.ArtifactsDir(), out); err != nil {
		p.Log.Warn(fmt.Sprintf("This run could not be recorded under %s (%v), "+
			"so `runpipe runs` and `runpipe cache forget` will not find %s.", p.ArtifactsDir(), err, out))
	}
	return out, nil
}

func claimFolder(p *plan.Plan, out string) error {
	if err := store.MakePrivate(out); err != nil {
		return fmt.Errorf("cannot keep results in %s (%w); choose another folder with --out DIR", out, err)
	}
	unlock := runfiles.Lock(out) // Of two runs that start together, one must see the other.
	defer unlock()
	path := filepath.Join(out, runfiles.Experiment)
	old, err := os.ReadFile(path)
	stamp, id, exists := runfiles.ReadStamp(old), p.ID(p.Data.Size), err == nil
	// An edited file may say what p is, and still lie beside the results of what it said before.
	if exists && (!describes(path, stamp, p) || stamp.Edited && stamp.Settings != id.String()) {
		return fmt.Errorf("%s holds another experiment; %w", out, runfiles.ErrTaken)
	}
	if p.Out != "" && stamp.Settings == "" && len(runfiles.Read(out).Names()) == 0 { // No run has written here.
		for _, name := range append(slices.Clip(runfiles.Outputs), runfiles.Figures) {
			if _, err := os.Lstat(filepath.Join(out, name)); err == nil {
				return fmt.Errorf("%s already holds a %s; %w", out, name, runfiles.ErrTaken)
			}
		}
	}
	if err := runfiles.Mark(out); err != nil {
		return err
	}
	if exists && (!stamp.HasText || stamp.Edited) {
		return nil // It means the same as p, and may hold the user's own remarks.
	}
	var body bytes.Buffer
	if err := p.WritePinned(&body); err != nil {
		return err
	}
	if text := runfiles.StampExperiment(id, p.DataID(), body.Bytes()); !bytes.Equal(text, old) {
		return atomicfile.Write(path, atomicfile.Bytes(text))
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
