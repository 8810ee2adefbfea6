package runs

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/runfiles"
)

// List returns the finished runs that used the artifacts, the oldest first, and the errors of those that did not finish or cannot be read.
func List(artifacts string) (found []*Run, unreadable []error, err error) {
	folders, err := runfiles.Folders(artifacts)
	for _, folder := range slice.Filter(folders, runfiles.HoldsRun) {
		if run, err := Open(folder); err == nil {
			found = append(found, run)
		} else {
			unreadable = append(unreadable, err)
		}
	}
	names := runfiles.UnfinishedNames(artifacts)
	for _, name := range slices.Sorted(maps.Keys(names)) {
		unreadable = append(unreadable, names[name])
	}
	slices.SortFunc(found, func(a, b *Run) int { return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.Folder, b.Folder)) })
	return found, unreadable, err
}

// Find returns the run in a folder or, if there is no run there, the runs under the artifacts that a name stands for.
// Those are its latest on each dataset, split and degradation, the oldest first. Each has only the results that no later one replaces.
func Find(artifacts, folderOrName string) ([]*Run, error) {
	if !runfiles.HoldsRun(folderOrName) {
		if err := runfiles.UnfinishedNames(artifacts)[folderOrName]; err != nil {
			return nil, err
		}
		all, _, err := List(artifacts)
		if err != nil {
			return nil, fmt.Errorf("cannot look for a run named %s: %w", folderOrName, err)
		}
		if named := slice.Filter(all, func(r *Run) bool { return r.Name == folderOrName && r.Name != "" }); len(named) > 0 {
			return withoutReplaced(named), nil
		}
	}
	run, err := Open(folderOrName)
	if err != nil {
		return nil, err
	}
	return []*Run{run}, nil
}

// withoutReplaced takes out of some runs, the oldest first, the results on whatever a later one was tested on too.
func withoutReplaced(runs []*Run) []*Run {
	type test struct{ dataset, split, degrade string }
	latest := map[test]*Run{}
	for _, r := range slices.Backward(runs) {
		isLatest := func(result Result) bool {
			own := test{r.datasetPath(), config.Split.Canonical(result.Split), result.Degrade}
			latest[own] = cmp.Or(latest[own], r)
			return latest[own] == r
		}
		r.Results = slice.Filter(r.Results, isLatest)
		r.Selected = slice.Filter(r.Selected, isLatest)
	}
	return slice.Filter(runs, func(r *Run) bool { return len(r.Results) > 0 })
}
