package runs

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"example.com/runpipe/internal/atomicfile"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/pipeline/internal/config"
)

// elsewhereFolder, under the artifacts, has a file for each run that was given --out. The file holds the path of the run's folder.
const elsewhereFolder = "runs-elsewhere"

// Remember records a run's folder that lies outside the artifacts' own, so that [Folders] finds it.
func Remember(artifacts, folder string) error {
	folder, err := filepath.Abs(folder)
	if err != nil {
		return err
	}
	dir := filepath.Join(artifacts, elsewhereFolder)
	record := filepath.Join(dir, store.NewKey(folder).String())
	if _, err := os.Stat(record); err == nil {
		return nil
	}
	if err := store.MakePrivate(dir); err != nil {
		return err
	}
	return atomicfile.Write(record, atomicfile.Bytes([]byte(folder)))
}

// Folders returns the folder of every run that used the artifacts and is still there, finished or not.
func Folders(artifacts string) (folders []string, err error) {
	seen := map[string]bool{}
	for _, name := range []string{config.RunsFolder, elsewhereFolder} {
		entries, err := os.ReadDir(filepath.Join(artifacts, name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, entry := range entries {
			folder := filepath.Join(artifacts, name, entry.Name())
			if name == elsewhereFolder {
				recorded, _ := os.ReadFile(folder) // a stray file names no run
				folder = string(recorded)
			}
			abs, _ := filepath.Abs(folder)
			if _, err := os.Stat(filepath.Join(folder, ExperimentFile)); err == nil && folder != "" && !seen[abs] {
				folders, seen[abs] = append(folders, folder), true
			}
		}
	}
	return folders, nil
}

// List returns the finished runs among [Folders], the oldest first, and the errors of those that cannot be read.
func List(artifacts string) (found []*Run, unreadable []error, err error) {
	folders, err := Folders(artifacts)
	for _, folder := range folders {
		if _, err := os.Stat(filepath.Join(folder, ResultsFile)); err != nil {
			continue // it has not finished
		}
		if run, err := Open(folder); err == nil {
			found = append(found, run)
		} else {
			unreadable = append(unreadable, err)
		}
	}
	slices.SortFunc(found, func(a, b *Run) int { return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.Folder, b.Folder)) })
	return found, unreadable, err
}

// Find returns the run in a folder or, if there is no run there, every run under the artifacts that has that name.
func Find(artifacts, folderOrName string) ([]*Run, error) {
	run, err := Open(folderOrName)
	if err == nil {
		return []*Run{run}, nil
	}
	if _, statErr := os.Stat(filepath.Join(folderOrName, ResultsFile)); statErr == nil {
		return nil, err
	}
	all, _, listErr := List(artifacts)
	if listErr != nil {
		return nil, fmt.Errorf("cannot look for a run named %s: %w", folderOrName, listErr)
	}
	if named := slices.DeleteFunc(all, func(r *Run) bool { return r.Name != folderOrName || r.Name == "" }); len(named) > 0 {
		return named, nil
	}
	return nil, err
}
