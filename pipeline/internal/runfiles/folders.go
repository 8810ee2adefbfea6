package runfiles

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"example.com/runpipe/internal/atomicfile"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/pipeline/internal/config"
)

// ElsewhereFolder, under the artifacts, has a file for each run that was given --out. The file holds the path of the run's folder.
const ElsewhereFolder = "runs-elsewhere"

// Remember records a run's folder that lies outside the artifacts' own, so that [Folders] finds it.
func Remember(artifacts, folder string) error {
	folder, err := filepath.Abs(folder)
	if err != nil {
		return err
	}
	dir := filepath.Join(artifacts, ElsewhereFolder)
	record := filepath.Join(dir, store.NewKey(folder).String())
	if _, err := os.Stat(record); err == nil {
		return nil
	}
	if err := store.MakePrivate(dir); err != nil {
		return err
	}
	return atomicfile.Write(record, atomicfile.Bytes([]byte(folder)))
}

// HoldsRun reports whether a run has started in a folder, whether or not it finished.
func HoldsRun(folder string) bool {
	has := func(name string) bool { return exists(filepath.Join(folder, name)) }
	return has(RecordFile) || has(Unfinished) || has(Experiment) && has(Results)
}

func hasRuns(artifacts string) bool {
	return exists(filepath.Join(artifacts, config.RunsFolder)) || exists(filepath.Join(artifacts, ElsewhereFolder))
}

// Folders returns the folder of every run that used the artifacts and is still there, finished or not.
func Folders(artifacts string) (folders []string, err error) {
	seen := map[string]bool{}
	for _, name := range []string{config.RunsFolder, ElsewhereFolder} {
		entries, err := os.ReadDir(filepath.Join(artifacts, name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, entry := range entries {
			folder := filepath.Join(artifacts, name, entry.Name())
			if name == ElsewhereFolder {
				recorded, _ := os.ReadFile(folder) // a stray file names no run
				folder = string(recorded)
			}
			abs, _ := filepath.Abs(folder)
			if folder != "" && !seen[abs] && (HoldsRun(folder) || exists(filepath.Join(folder, Experiment))) {
				folders = append(folders, folder)
				seen[abs] = true
			}
		}
	}
	return folders, nil
}
