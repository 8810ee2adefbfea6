// Package settings declares the fields of a pipeline.Experiment, and the flag that goes with each.
package settings

import "example.com/runpipe/pipeline/result"

// Experiment says what to evaluate. It has a field for the dataset, and one for each flag of `runpipe run`,
// named as the flag is: --min-per-class is MinPerClass. A field's zero value is the flag's default.
// Each item of a list is one use of its flag, and every combination of Size, Split, Prep, Project, Fit and Degrade is tried.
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
	OnProgress func(result.Progress)
	OnNote     func(string)
}
