package config

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"example.com/runpipe/internal/store"
)

// ownFolders returns the folders that hold runpipe's output, and so are never read as part of the dataset.
// A folder that already holds someone's files is not one of them.
func ownFolders(given Experiment) ([]string, error) {
	e := Absolute(given)
	artifacts, _ := filepath.Abs(e.ArtifactsDir())
	e.Artifacts = artifacts
	own := []string{store.Dir(artifacts), RunsDir(e), JobsDir(e)}
	if entries, _ := os.ReadDir(artifacts); len(entries) == 0 || store.IsPrivate(artifacts) {
		own = append(own, artifacts)
	}
	if e.Out == "" {
		return own, nil
	}
	if inside, err := filepath.Rel(e.Dataset, e.Out); err == nil && filepath.IsLocal(inside) && holdsOthers(e.Out) {
		return nil, fmt.Errorf("--out %s is a part of the dataset; name a new folder, or one outside it", given.Out)
	}
	return append(own, e.Out), nil
}

// holdsOthers reports whether dir holds anything, though runpipe did not make it and it is no run's folder.
func holdsOthers(dir string) bool {
	entries, _ := os.ReadDir(dir)
	isRun := slices.ContainsFunc(entries, func(e os.DirEntry) bool { return e.Name() == FileName })
	return len(entries) > 0 && !isRun && !store.IsPrivate(dir)
}
