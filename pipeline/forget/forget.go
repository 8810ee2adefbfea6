// Package forget removes all that runpipe has stored of some people.
//
// The cache can be computed again, so it loses whatever is not known to be free of them. A run is the user's result,
// so it goes only if its record shows them, and only on request. Any other file, and whatever is in doubt, is only listed.
package forget

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"example.com/runpipe/internal/atomicfile"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/runfiles"
)

// Options says whom to forget, and how far to go.
type Options struct {
	Labels []string
	Runs   bool // remove the runs that hold them
	DryRun bool // remove nothing
}

// Outcome is what [Forget] found and removed.
type Outcome struct {
	Cache *store.Forgetting `json:"cache"`
	// Runs is the runs that hold the people. They were removed if Options.Runs was set.
	Runs []Trace `json:"runs"`
	// Others is the user's own files that hold them, such as models, exports and copies of runs. They are never removed.
	Others []Trace `json:"others"`
	// Unsure is what may hold them, such as a log or a run that has no record. It is never removed.
	Unsure []Trace `json:"unsure"`
	// Unknown is those of Options.Labels that no dataset is known to have had, and which may be misspelt.
	Unknown []string `json:"unknown"`
	// Known is all the labels that the cache and the runs listed beforehand, sorted.
	Known []string `json:"-"`
}

// Trace is a file or folder that holds one of the people, or may.
type Trace struct {
	Path string `json:"path"`
	Why  string `json:"why"`

	files []string // those that runpipe wrote there, in the order in which to remove them
}

// search is one look through the artifacts.
type search struct {
	Outcome
	*people
	artifacts string
	ours      map[string]bool // the real paths of the runs' folders and files, which have been judged
	copies    int             // how many of Others are runs
}

// Forget removes the people from the cache under an artifacts folder, and finds them everywhere else in it.
func Forget(ctx context.Context, artifacts string, o Options) (*Outcome, error) {
	s := &search{artifacts: artifacts, ours: map[string]bool{}}
	s.Outcome = Outcome{Runs: []Trace{}, Others: []Trace{}, Unsure: []Trace{}}
	if err := s.find(ctx, o.Labels); err != nil {
		return nil, fmt.Errorf("cannot look for the people: %w", err)
	}
	// Until their runs have gone too, a later command must still know their images, which the cache is about to lose.
	if !o.DryRun && len(s.Runs)+s.copies > 0 {
		_ = s.savePending(artifacts) // A full disk must not stop the removal.
	}
	var err error
	s.Cache, err = store.Forget(artifacts, o.Labels, slices.Collect(maps.Keys(s.images)), o.DryRun)
	if err != nil {
		return nil, err
	}
	if o.DryRun || !o.Runs && len(s.Runs) > 0 {
		return &s.Outcome, nil
	}
	for _, run := range s.Runs {
		if err := run.remove(); err != nil {
			return nil, fmt.Errorf("%w; check that you may write there", err)
		}
	}
	if s.copies > 0 {
		return &s.Outcome, nil
	}
	return &s.Outcome, atomicfile.Remove(s.pendingPath(artifacts))
}

func (s *search) find(ctx context.Context, labels []string) error {
	listed, err := runfiles.Listed(s.artifacts)
	if err != nil {
		return err
	}
	folders := slices.Clone(listed)
	// Each folder of `reproduce` holds several runs, which the first release did not list.
	for _, parent := range filesIn(filepath.Join(s.artifacts, config.RunsFolder), "*") {
		folders = append(folders, filesIn(parent, "*")...)
	}
	var records []*runfiles.Record
	for _, folder := range folders {
		if runfiles.IsClaimed(folder) && s.markOurs(folder) {
			records = append(records, runfiles.Read(folder))
		}
	}
	s.people, err = identify(s.artifacts, labels, records)
	if err != nil {
		return err
	}
	for _, r := range records {
		s.inRun(ctx, r)
	}
	s.Known = slices.Sorted(maps.Keys(s.known))
	s.Unknown = slices.DeleteFunc(append([]string{}, labels...), func(label string) bool { return s.known[label] })
	if err := s.inOtherFiles(ctx); err != nil {
		return err
	}
	s.beside(append(listed, s.artifacts))
	return nil
}

// markOurs notes that a file or folder is runpipe's own, and reports whether that is news.
func (s *search) markOurs(path string) bool {
	path = runfiles.RealPath(path)
	isNew := !s.ours[path]
	s.ours[path] = true
	return isNew
}

// remove removes the files that runpipe wrote, and their folders if that leaves them empty.
func (t Trace) remove() error {
	for _, file := range t.files {
		if err := atomicfile.Remove(file); err != nil {
			return err
		}
	}
	_ = os.Remove(filepath.Join(t.Path, runfiles.Figures))
	if left := filesIn(t.Path, "*"); len(left) == 1 && store.IsPrivate(t.Path) {
		_ = os.Remove(left[0]) // the .gitignore
	}
	_ = os.Remove(atomicfile.Target(t.Path)) // A link to the folder is the user's.
	return nil
}

// filesIn returns the paths in a folder whose names match the pattern.
func filesIn(folder, pattern string) (paths []string) {
	entries, _ := os.ReadDir(folder) // It may be a file, or gone.
	for _, entry := range entries {
		if matches, _ := filepath.Match(pattern, entry.Name()); matches {
			paths = append(paths, filepath.Join(folder, entry.Name()))
		}
	}
	return paths
}
