package pipeline

import (
	"io"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/memory"
	"example.com/runpipe/pipeline/result"
	"example.com/runpipe/stages"
)

// Experiment says what to evaluate. It has a field for the dataset, and one for each flag of `runpipe run`,
// named as the flag is: --min-per-class is MinPerClass. A field's zero value is the flag's default.
// Each item of a list is one use of its flag, and every combination of Size, Split, Prep, Project, Fit and Degrade is tried.
//
//	pipeline.Experiment{Dataset: "faces", Project: []string{"meansvd:k=3..12"}, Fit: []string{"lda", "flmc"}, Select: true}
type Experiment struct {
	Dataset string // a folder, a zip or tar file, a list file or a table

	Align       string   // how each face is put in one frame: auto, eyes or box
	Crop        string   // the window WxH+X+Y that is kept of each image
	Size        []string // the sizes WxH to resize to
	Exclude     []string // globs for the files to leave out
	Label       string   // a regular expression whose first group, on each path, is the label
	Root        string   // the folder of a list file's images
	Meta        []string // lists or tables whose columns are joined on path
	Tag         []string // NAME=REGEX, for a column that is taken from the paths
	Features    string   // the column of a table's features or pictures
	LabelColumn string   // the column of a table's or a list's labels
	Template    string   // COLUMN:media=COLUMN:weight=COLUMN, which pools a table's rows
	Shape       string   // WxH, to read a table's rows as images
	MinPerClass int      // classes with fewer images are left out
	SkipBad     bool     // leaves out files that cannot be read

	Recipe  string   // the name of ready-made methods, such as best
	Prep    []string // SPECs that normalise the light
	Mirror  bool     // also trains on a mirrored copy of each training image
	Project []string // SPECs that make features
	Fit     []string // SPECs of classifiers
	Python  string   // the interpreter for a SPEC such as python:path=mine.py

	Split          []string // SPECs that make folds
	Train, Test    string   // regular expressions on the paths, in place of Split
	Gallery        string   // the same for the images to enrol
	Group          string   // the column whose values each stay on one side of a fold
	By             []string // columns for each of whose values the figures are also given
	FalseAccept    []string // the rates of false accepts at which the true accepts are given, such as "1e-3,1e-6"
	Degrade        []string // SPECs that spoil the test images
	KeepDuplicates bool     // treats copies of a picture as different images
	Select         bool     // chooses among the cells without seeing the test images

	// The remaining fields change no result.

	Name      string // of the run, for the commands runs, compare and table
	Artifacts string // the folder of the cache and of the results
	Out       string // the folder of this run's results
	Workers   int
	Memory    string // the budget, such as 4GiB

	// OnProgress and OnNote, if set, are told of finished work and of what a user should know. Calls never overlap.
	OnProgress func(Progress)
	OnNote     func(string)
}

// Progress says how far one phase of a command has come.
type Progress = result.Progress

// UsageError reports settings that are wrong whatever the data.
type UsageError = result.UsageError

// ReadExperiment reads a TOML file whose keys are "dataset" and the flags' names. Paths in it are relative to the file.
func ReadExperiment(path string) (Experiment, error) {
	e, err := config.Read(path)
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
type Setting struct {
	Name  string
	Stage string // "load", "project", "fit" or "score"; empty if it changes no result
	Help  string // a word in backquotes names the value
	Field any    // a *string, *[]string, *int or *bool
}

// Settings lists e's fields, all but the dataset, for a program that makes flags or forms of them.
func (e *Experiment) Settings() []Setting {
	return slice.Map((*config.Experiment)(e).Settings(), func(s config.Setting) Setting { return Setting(s) })
}

// Methods returns the methods that s's values can name, or nil if they are not SPECs.
func (s Setting) Methods() []stages.Description { return config.Setting(s).Methods() }

// Values returns s's values as text: none, if its field is the zero value.
func (s Setting) Values() []string { return config.Setting(s).Values() }
