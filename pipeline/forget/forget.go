// Package forget removes all that runpipe has stored of some people.
//
// The cache can be computed again, so it loses whatever is not known to be free of them. A run is the user's
// result, so it goes only if it shows them, and only on request. Any other file is the user's own, and is only listed.
package forget

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/runfiles"
)

// Options says whom to forget, and how far to go.
type Options struct {
	Labels []string
	Runs   bool // remove the runs, and the logs of cluster jobs, that hold them
	DryRun bool // remove nothing
}

// Outcome is what [Forget] found and removed.
type Outcome struct {
	Cache *store.Forgetting `json:"cache"`
	// Runs is what runpipe wrote outside the cache, and that holds the people. It was removed if Options.Runs was set.
	Runs []Trace `json:"runs"`
	// Others is the user's own files under the artifacts that hold them, such as models and exports. They are never removed.
	Others []Trace `json:"others"`
}

// Trace is a file or folder that holds one of the people.
type Trace struct {
	Path string `json:"path"`
	Why  string `json:"why"`

	files []string // those that runpipe wrote there
}

// Forget removes the people from the cache under an artifacts folder, and finds them everywhere else in it.
func Forget(ctx context.Context, artifacts string, o Options) (*Outcome, error) {
	cache, err := store.Forget(artifacts, o.Labels, nil, o.DryRun)
	if err != nil {
		return nil, err
	}
	s := &search{people: newPeople(o.Labels), artifacts: artifacts, ours: map[string]bool{}, Outcome: Outcome{cache, []Trace{}, []Trace{}}}
	if err := cmp.Or(s.inRuns(ctx), s.inJobs(), s.inOtherFiles(ctx)); err != nil {
		return nil, fmt.Errorf("cannot look for the people outside the cache: %w", err)
	}
	for i := 0; i < len(s.Runs) && o.Runs && !o.DryRun; i++ {
		if err := s.Runs[i].remove(); err != nil {
			return nil, err
		}
	}
	return &s.Outcome, nil
}

// search is one look through the artifacts.
type search struct {
	Outcome
	people    people
	artifacts string
	ours      map[string]bool // the files of runs and jobs, which have been looked at
}

func (s *search) inRuns(ctx context.Context) error {
	folders, err := runfiles.Folders(s.artifacts)
	if err != nil {
		return err
	}
	folders = append(folders, experimentsUnder(filepath.Join(s.artifacts, config.RunsFolder))...) // those of `reproduce`
	for _, folder := range folders {
		files := filesOfRun(folder)
		if abs, _ := filepath.Abs(folder); !s.markOurs(append(files, abs)) {
			continue
		}
		traces, err := s.people.inRun(ctx, folder, files)
		if err != nil {
			return err
		}
		if s.Runs = append(s.Runs, traces...); len(traces) > 0 {
			if faces := filesIn(filepath.Dir(folder), swappedFacesFile); len(faces) > 0 && s.markOurs(faces) {
				s.Runs = append(s.Runs, Trace{faces[0], "it shows faces from their dataset", faces})
			}
		}
	}
	return nil
}

// markOurs notes that the files are runpipe's own, and reports whether any of them had not been noted before.
func (s *search) markOurs(files []string) (anyNew bool) {
	for _, file := range files {
		abs, _ := filepath.Abs(file)
		anyNew, s.ours[abs] = anyNew || !s.ours[abs], true
	}
	return anyNew
}

// inJobs searches the scripts and logs of each submission to a cluster.
func (s *search) inJobs() error {
	for _, folder := range experimentsUnder(filepath.Join(s.artifacts, config.JobsFolder)) {
		files := filesIn(folder, "*")
		s.markOurs(files)
		for _, file := range files {
			if named, err := s.people.inText(file); err != nil {
				return err
			} else if named {
				s.Runs = append(s.Runs, Trace{folder, "its " + filepath.Base(file) + " names them", files})
				break
			}
		}
	}
	return nil
}

// experimentsUnder returns the folders that lie two levels down, and hold an experiment file.
func experimentsUnder(root string) (folders []string) {
	for _, parent := range filesIn(root, "*") {
		folders = append(folders, filesIn(parent, "*")...)
	}
	return slice.Filter(folders, func(folder string) bool { return filesIn(folder, runfiles.Experiment) != nil })
}

// inOtherFiles searches what the user has put under the artifacts. If that is a folder of the user's own, such as a home folder, it searches only runs/.
func (s *search) inOtherFiles(ctx context.Context) error {
	root := s.artifacts
	if !store.IsPrivate(root) {
		root = filepath.Join(root, config.RunsFolder)
	}
	// The separator makes the walk follow the root, if that is a link.
	return filepath.WalkDir(root+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		abs, _ := filepath.Abs(path)
		switch {
		case path == store.Dir(s.artifacts) || path == filepath.Join(s.artifacts, config.JobsFolder):
			return fs.SkipDir
		case entry.IsDir() && slices.Contains(s.people.labels, entry.Name()) && !s.ours[abs]:
			s.Others = append(s.Others, Trace{Path: path, Why: "it is a folder with their name"})
			return fs.SkipDir
		case entry.Type().IsRegular() && !s.ours[abs]:
			if why := s.people.inFile(ctx, path); why != "" {
				s.Others = append(s.Others, Trace{Path: path, Why: why})
			}
		}
		return nil
	})
}

// remove removes the files that runpipe wrote, and their folders if that leaves them empty.
func (t Trace) remove() error {
	for _, file := range t.files {
		if err := os.Remove(file); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%w; check that you may write there", err)
		}
	}
	_ = os.Remove(filepath.Join(t.Path, runfiles.Figures))
	if left := filesIn(t.Path, "*"); len(left) == 1 && store.IsPrivate(t.Path) {
		_ = os.Remove(left[0]) // the .gitignore
	}
	_ = os.Remove(t.Path)
	return nil
}

// filesIn returns the paths in a folder whose names match any of the patterns, in the patterns' order.
func filesIn(folder string, patterns ...string) (paths []string) {
	entries, _ := os.ReadDir(folder) // it may be a file, or gone
	for _, pattern := range patterns {
		for _, entry := range entries {
			if matches, _ := filepath.Match(pattern, entry.Name()); matches {
				paths = append(paths, filepath.Join(folder, entry.Name()))
			}
		}
	}
	return paths
}
