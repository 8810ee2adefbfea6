package pipeline

import (
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/events"
)

// Experiment says what to evaluate. It has a field for the dataset, and one for each flag of `runpipe run`,
// named as the flag is: --min-per-class is MinPerClass. A field's zero value is the flag's default.
//
//	pipeline.Experiment{Dataset: "faces", Project: []string{"meansvd:k=3..12"}, Fit: []string{"lda", "flmc"}, Select: true}
//
// Its fields OnProgress and OnNote, if set, are told of finished work and of what a user should know. Calls never overlap.
type Experiment = config.Experiment

// Progress says how far one phase of a command has come.
type Progress = events.Progress

// UsageError reports settings that are wrong whatever the data.
type UsageError = config.UsageError

// ReadExperiment reads a TOML file whose keys are "dataset" and the flags' names. Paths in it are relative to the file.
func ReadExperiment(path string) (Experiment, error) { return config.Read(path) }
