package pipeline

import (
	"io"

	"example.com/runpipe/pipeline/settings"

	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/memory"
	"example.com/runpipe/pipeline/result"
)

// Experiment says what to evaluate. It has a field for the dataset, and one for each flag of `runpipe run`, named as the flag is.
// [settings.Experiment] documents them.
//
//	pipeline.Experiment{Dataset: "faces", Project: []string{"meansvd:k=3..12"}, Fit: []string{"lda", "flmc"}, Select: true}
type Experiment settings.Experiment

// Progress says how far one phase of a command has come.
type Progress = result.Progress

// UsageError reports settings that are wrong whatever the data.
type UsageError = result.UsageError

// ReadExperiment reads a TOML file whose keys are "dataset" and the flags' names. Paths in it are relative to the file.
func ReadExperiment(path string) (Experiment, error) { return ReadExperimentOn(path, "") }

// ReadExperimentOn is [ReadExperiment] with another copy of the dataset in place of the file's, unless dataset is empty.
// Other inputs move with it if they lie inside the file's dataset, or should lie beside it and are missing.
func ReadExperimentOn(path, dataset string) (Experiment, error) {
	e, err := config.ReadOn(path, dataset)
	return Experiment(e), err
}

// WriteTOML writes the dataset, the name and every setting that decides the results, as a file for [ReadExperiment].
func (e Experiment) WriteTOML(w io.Writer) error { return config.Experiment(e).WriteTOML(w) }

// Validate reports settings that are wrong whatever the data, as a [UsageError].
func (e Experiment) Validate() error {
	_, err := config.Check(config.Experiment(e))
	return err
}

// ArtifactsDir returns the folder that holds e's cache.
func (e *Experiment) ArtifactsDir() string { return (*config.Experiment)(e).ArtifactsDir() }

// MemoryBudget returns the bytes that e's commands stay within.
func (e Experiment) MemoryBudget() (int64, error) {
	budget, err := memory.ParseBudget(e.Memory)
	if err != nil {
		return 0, &UsageError{Err: err}
	}
	return int64(budget), nil
}

// RecipeFlags returns the flags that e's recipe stands for, with any that e overrides in their place.
func (e Experiment) RecipeFlags() (string, error) { return config.RecipeFlags(config.Experiment(e)) }

// Setting ties a flag, which is also a key of experiment files, to its field of an [Experiment].
type Setting = settings.Setting

// Settings lists e's fields, all but the dataset, for a program that makes flags or forms of them.
func (e *Experiment) Settings() []Setting { return (*settings.Experiment)(e).Settings() }
