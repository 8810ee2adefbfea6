package runfiles

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"example.com/runpipe/internal/atomicfile"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/pipeline/internal/config"
)

// ErrTaken is wrapped by the error for a folder that holds another experiment, or someone else's files.
var ErrTaken = errors.New("choose a new folder with --out, or remove that one")

// Mark makes a folder count as unfinished.
func Mark(folder string) error {
	mark := filepath.Join(folder, Unfinished)
	err := atomicfile.Append(mark, "")
	// A disk that has no room even for an empty file can still rename one.
	if err != nil && !exists(mark) && atomicfile.Rename(filepath.Join(folder, RecordFile), mark) != nil {
		return fmt.Errorf("cannot keep results in %s (%w); choose another folder with --out DIR", folder, err)
	}
	return nil
}

// nameMark is the path of the mark that a name has on a dataset, from the start of such a run until one finishes.
// A run that fails while it loads has no folder yet, so without this mark its name would still stand for the run before.
func nameMark(artifacts, name, dataset string) string {
	return filepath.Join(artifacts, "unfinished-"+store.NewKey(name, filepath.Base(dataset)).String())
}

// anyDataset stands for a dataset in the mark that a name has until any run with it finishes.
const anyDataset = ""

// nameMarks returns the marks of a run of e.
func nameMarks(e config.Experiment) []string {
	if e.Name == "" {
		return nil
	}
	dataset := config.Absolute(e).Dataset
	return []string{nameMark(e.ArtifactsDir(), e.Name, anyDataset), nameMark(e.ArtifactsDir(), e.Name, dataset)}
}

// UnfinishedNames returns an error for each name whose latest run did not finish, or whose latest on one of its datasets did not.
func UnfinishedNames(artifacts string) map[string]error {
	errs := map[string]error{}
	folders, _ := Folders(artifacts) // The caller lists them too, and reports a failure.
	for _, folder := range folders {
		e, _ := config.Read(filepath.Join(folder, Experiment))
		switch {
		case exists(nameMark(artifacts, e.Name, anyDataset)):
			errs[e.Name] = fmt.Errorf("the last run named %s %w", e.Name, ErrUnfinished)
		case exists(nameMark(artifacts, e.Name, e.Dataset)):
			errs[e.Name] = fmt.Errorf("the last run named %s on %s %w, or remove %s", e.Name, e.Dataset, ErrUnfinished, folder)
		}
	}
	return errs
}

// Attempt does a run of e, or a part of one. First it marks as unfinished the earlier results that could be taken for the run's:
// those of its --name, and those in its --out folder or, if it is made of several runs, in their subfolders of that.
// If the run is refused as wrong usage, it takes its marks away again.
func Attempt[T any](e config.Experiment, run func() (*T, error), subfolders ...string) (*T, error) {
	if subfolders == nil {
		subfolders = []string{""}
	}
	var marks []string
	for _, name := range subfolders {
		folder := filepath.Join(e.Out, name)
		if mark := filepath.Join(folder, Unfinished); e.Out != "" && !exists(mark) && HoldsRun(folder) {
			if err := Mark(folder); err != nil {
				return nil, err
			}
			marks = append(marks, mark)
		}
	}
	for _, mark := range nameMarks(e) {
		if !exists(mark) && hasRuns(e.ArtifactsDir()) {
			_ = atomicfile.Append(mark, "") // The cache reports artifacts that cannot be written.
			marks = append(marks, mark)
		}
	}
	result, err := run()
	if _, isUsage := errors.AsType[*config.UsageError](err); isUsage || errors.Is(err, ErrTaken) {
		for _, mark := range marks {
			if info, err := os.Stat(mark); err == nil && info.Size() == 0 { // Otherwise another run is writing there.
				_ = os.Remove(mark)
			}
		}
	}
	return result, err
}
