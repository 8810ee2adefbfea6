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

// nameMark is the path of the mark that a name has from the start of a run with that name until one finishes. A run that fails
// while it loads has no folder yet, so without this mark its name would still stand for the run before.
func nameMark(artifacts, name string) string {
	return filepath.Join(artifacts, "unfinished-"+store.NewKey(name).String())
}

// CheckName refuses a name whose latest run did not finish.
func CheckName(artifacts, name string) error {
	if exists(nameMark(artifacts, name)) {
		return fmt.Errorf("the last run named %s %w: it failed, was stopped or is still going; repeat the run", name, ErrUnfinished)
	}
	return nil
}

// Attempt does a run of e, or a part of one. First it marks as unfinished the earlier results that could be taken for the run's:
// those in its --out folder, and those of its --name. If the run is refused as wrong usage, it takes its marks away again.
func Attempt[T any](e config.Experiment, run func() (*T, error)) (*T, error) {
	var marks []string
	if mark := filepath.Join(e.Out, Unfinished); e.Out != "" && !exists(mark) && HoldsRun(e.Out) {
		if err := Mark(e.Out); err != nil {
			return nil, err
		}
		marks = append(marks, mark)
	}
	if mark := nameMark(e.ArtifactsDir(), e.Name); e.Name != "" && !exists(mark) && hasRuns(e.ArtifactsDir()) {
		_ = atomicfile.Append(mark, "") // The cache reports artifacts that cannot be written.
		marks = append(marks, mark)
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
