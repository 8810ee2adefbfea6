package pipeline

import (
	"strconv"

	"example.com/runpipe/internal/store"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/project"
)

// A step's key is the digest of readable lines: its stage and version, its settings with the
// defaults filled in, and the keys of the steps that it reads. Paths, times and worker counts never enter.
//
// Raise a stage's version here when its output changes for all methods; a method has a version of its own.
const (
	projectVersion = "project 1"
	fitVersion     = "fit 1"
	scoreVersion   = "score 4"
)

func methodLine(s stages.Spec) string {
	return s.Canonical() + " version " + strconv.Itoa(s.Version())
}

// basisKey stands for the features that one projection gives to any row. The test rows have no part in it.
func (r *runner) basisKey(in *input, f *fold, s stages.Spec) store.Key {
	lines := []string{projectVersion, methodLine(tableSpec(s)), "input " + r.sourceKey(in, s).String()}
	if project.Learns(s) {
		lines = append(lines, f.trainKey)
	}
	return store.NewKey(lines...)
}

// tableSpec drops what does not change a table: its weight in a join, and where a user's file lies.
func tableSpec(s stages.Spec) stages.Spec {
	if tablePath(s) != "" {
		s = s.With("path", "")
	}
	return s.Model()
}

// tableKey names a feature table with its basis. A projection that learns nothing has one for all folds.
func (r *runner) tableKey(in *input, f *fold, s stages.Spec) store.Key {
	key := r.basisKey(in, f, s)
	if !project.Learns(s) {
		return key
	}
	return store.NewKey("table", "basis "+key.String(), f.testKey)
}

// featuresKey stands for the features that a projection, or a join of several, gives to any row.
func (r *runner) featuresKey(in *input, f *fold, chain stages.Chain) store.Key {
	if len(chain) == 1 {
		return r.basisKey(in, f, chain[0])
	}
	lines := []string{projectVersion, "join"}
	for _, s := range chain {
		lines = append(lines, r.basisKey(in, f, s).String()+" weight "+s.Text("weight"))
	}
	return store.NewKey(lines...)
}

// modelKey takes the [methodLine] of a fit without its scoring keys.
func modelKey(features store.Key, f *fold, modelLine string) store.Key {
	return store.NewKey(fitVersion, modelLine, "features "+features.String(), f.trainKey)
}

// scoreKey takes the canonical form of a fit with its scoring keys.
func scoreKey(model store.Key, f *fold, variant string) store.Key {
	return store.NewKey(scoreVersion, variant, "model "+model.String(), f.testKey)
}
