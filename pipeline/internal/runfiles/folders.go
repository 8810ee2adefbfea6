package runfiles

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"example.com/runpipe/internal/atomicfile"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/pipeline/internal/config"
)

// ElsewhereFolder, under the artifacts, has a file for each run that was given --out. The file holds the absolute path of the
// run's folder, a zero byte, and its path from the artifacts, which still holds when the two are moved or copied together.
// Earlier releases wrote only the first.
const ElsewhereFolder = "runs-elsewhere"

// Remember records a run's folder that lies outside the artifacts' own, so that [Folders] finds it.
func Remember(artifacts, folder string) error {
	folder, dir := absolute(folder), filepath.Join(artifacts, ElsewhereFolder)
	relative, _ := filepath.Rel(absolute(artifacts), folder) // There is none to another drive.
	record, paths := filepath.Join(dir, store.NewKey(folder).String()), []byte(folder+"\x00"+relative)
	if atomicfile.DigestOf(paths).Matches(record) {
		return nil
	}
	if err := store.MakePrivate(dir); err != nil {
		return err
	}
	return atomicfile.Write(record, atomicfile.Bytes(paths))
}

// recall returns the folder that a file from [Remember] names. A stray file names none that holds a run.
func recall(artifacts, record string) string {
	paths, _ := os.ReadFile(record)
	folder, relative, _ := strings.Cut(string(paths), "\x00")
	if moved := filepath.Join(absolute(artifacts), relative); relative != "" && (IsClaimed(moved) || !IsClaimed(folder)) {
		return moved
	}
	return folder
}

func absolute(path string) string {
	abs, _ := filepath.Abs(path) // It fails only if the working directory has gone, and then so has the path.
	return abs
}

// RealPath returns the one name of a file or folder, by whatever links it is reached.
func RealPath(path string) string { return atomicfile.Target(absolute(path)) }

// IsClaimed is [HoldsRun], but also knows a run of an earlier release that was stopped before it wrote any results.
func IsClaimed(folder string) bool {
	return HoldsRun(folder) || exists(filepath.Join(folder, Experiment))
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
func Folders(artifacts string) ([]string, error) {
	folders, err := Listed(artifacts)
	return slice.Filter(folders, IsClaimed), err
}

// Listed is [Folders], with the paths that no longer hold a run.
func Listed(artifacts string) (folders []string, err error) {
	seen := map[string]bool{}
	for _, name := range []string{config.RunsFolder, ElsewhereFolder} {
		entries, err := os.ReadDir(filepath.Join(artifacts, name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, entry := range entries {
			folder := filepath.Join(artifacts, name, entry.Name())
			if name == ElsewhereFolder {
				folder = recall(artifacts, folder)
			}
			if path := RealPath(folder); folder != "" && !seen[path] {
				folders = append(folders, folder)
				seen[path] = true
			}
		}
	}
	return folders, nil
}
