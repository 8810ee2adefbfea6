package pipeline

import "example.com/runpipe/pipeline/internal/config"

// ReadExperimentOn is [ReadExperiment] with another copy of the dataset, unless that is empty. The inputs
// that lie inside the file's dataset are looked for in the copy, and those that are missing from beside it, beside the copy.
func ReadExperimentOn(path, dataset string) (Experiment, error) {
	e, err := config.ReadOn(path, dataset)
	return Experiment(e), err
}

// ReplacedBy names the other flags that take the place of s's value in a file, as --train does that of --split.
func (s Setting) ReplacedBy() []string { return config.ReplacedBy[s.Name] }
