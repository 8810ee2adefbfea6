package pipeline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/runpipe/pipeline/internal/dataset"
)

// Experiment says what to evaluate. Each field is the flag of the same name, which
// [Experiment.Settings] describes, and its zero value is that flag's default.
type Experiment struct {
	// Dataset is a folder, a .zip, a list file or an Arrow table.
	Dataset string

	Crop        string
	Size        []string
	Exclude     []string
	Label       string
	Root        string
	Shape       string
	MinPerClass int
	SkipBad     bool

	Recipe  string
	Prep    []string
	Mirror  bool
	Project []string
	Fit     []string

	Split          []string
	Train, Test    string
	KeepDuplicates bool
	Select         bool

	// The remaining fields change no result.

	Artifacts string
	Out       string
	Workers   int
	Memory    string

	// OnProgress and OnNote, if set, are told of finished work and of what a user should know.
	// Calls never overlap.
	OnProgress func(Progress)
	OnNote     func(string)
}

// Progress counts the finished units of one phase of a run.
type Progress struct {
	Phase       string // such as "load"
	Unit        string // such as "files"
	Done, Total int
}

// Setting ties a flag, which is also a key of experiment files, to its field of an [Experiment].
type Setting struct {
	Name  string
	Stage string // "load", "project", "fit" or "score"; empty if it changes no result
	Help  string // a word in backquotes names the value
	Field any    // a *string, *[]string, *int or *bool
}

// Settings lists e's fields, all but the dataset. Flags, help, experiment files and
// the command that repeats a run all come from this one table.
func (e *Experiment) Settings() []Setting {
	return []Setting{
		{"crop", "load", "keep the window `WxH+X+Y` of each image, before resizing", &e.Crop},
		{"size", "load", "resize to `WxH`, or to each of a list (default native)", &e.Size},
		{"exclude", "load", "leave out files whose name or path matches `GLOB`; repeatable", &e.Exclude},
		{"label", "load", "take labels from the first group of `REGEX` on each path", &e.Label},
		{"root", "load", "look for a list file's images under `DIR`", &e.Root},
		{"shape", "load", "read an Arrow table's rows as images of `WxH`", &e.Shape},
		{"min-per-class", "load", "leave out classes with fewer than `N` images (default 2)", &e.MinPerClass},
		{"skip-bad", "load", "leave out files that cannot be read, and record them", &e.SkipBad},
		{"recipe", "project", "fill in size, prep, project and fit from the recipe `NAME`: best", &e.Recipe},
		{"prep", "project", "normalise the light with `SPEC`, or SPEC+SPEC in turn; repeatable", &e.Prep},
		{"mirror", "project", "also train on a mirrored copy of each training image", &e.Mirror},
		{"project", "project", "make features with `SPEC`, or join SPEC+SPEC; repeatable (default " + defaultProjection + ")", &e.Project},
		{"fit", "fit", "classify with `SPEC`; repeatable (default lda and flmc)", &e.Fit},
		{"split", "score", "make folds with `SPEC`; repeatable (default folders where the dataset has them, else " + defaultSplit + ")", &e.Split},
		{"train", "score", "train on the paths that match `REGEX`; goes with --test", &e.Train},
		{"test", "score", "test on the paths that match `REGEX`; goes with --train", &e.Test},
		{"keep-duplicates", "score", "also score test images that have a twin in training", &e.KeepDuplicates},
		{"select", "score", "choose among the grid's cells inside each training fold", &e.Select},
		{"artifacts", "", "keep the cache and results under `DIR` (default ./" + defaultArtifacts + ")", &e.Artifacts},
		{"out", "", "write the results to `DIR` (default a folder for this experiment under the artifacts)", &e.Out},
		{"workers", "", "use `N` workers (default the CPUs allowed)", &e.Workers},
		{"memory", "", "stay within `SIZE` of memory, such as 4GiB (default half of what is allowed)", &e.Memory},
	}
}

const (
	defaultArtifacts   = "artifacts"
	defaultProjection  = "meansvd:k=7"
	defaultSplit       = "kfold:n=5"
	defaultMinPerClass = 2
)

// ArtifactsDir returns the folder that holds e's cache.
func (e *Experiment) ArtifactsDir() string { return cmp.Or(e.Artifacts, defaultArtifacts) }

// Flags returns the command-line flags that give s its value: none, if that is the zero value.
func (s Setting) Flags() []string {
	var values []string
	switch field := s.Field.(type) {
	case *bool:
		if *field {
			return []string{"--" + s.Name}
		}
	case *int:
		if *field != 0 {
			values = []string{fmt.Sprint(*field)}
		}
	case *string:
		if *field != "" {
			values = []string{*field}
		}
	case *[]string:
		values = *field
	}
	var flags []string
	for _, value := range values {
		flags = append(flags, "--"+s.Name, value)
	}
	return flags
}

// flags returns the flags for all the settings that decide the results.
func (e *Experiment) flags() []string {
	var flags []string
	for _, s := range e.Settings() {
		if s.Stage != "" {
			flags = append(flags, s.Flags()...)
		}
	}
	return flags
}

// UsageError reports settings that are wrong whatever the data.
type UsageError struct{ Err error }

func (e *UsageError) Error() string { return e.Err.Error() }
func (e *UsageError) Unwrap() error { return e.Err }

func usagef(format string, args ...any) error { return &UsageError{fmt.Errorf(format, args...)} }

func orList(list []string, fallback ...string) []string {
	if len(list) > 0 {
		return list
	}
	return fallback
}

// withDefaults spells out the defaults that do not depend on the dataset's content.
func (e Experiment) withDefaults() Experiment {
	e.MinPerClass = cmp.Or(e.MinPerClass, defaultMinPerClass)
	e.Size, e.Prep = orList(e.Size, "native"), orList(e.Prep, "none")
	if dataset.IsTable(e.Dataset) && e.Shape == "" {
		e.Project = orList(e.Project, "table")
	}
	e.Project = orList(e.Project, defaultProjection)
	if !slices.ContainsFunc(e.Project, func(p string) bool { return strings.TrimSpace(p) != "fisherfaces" }) {
		e.Fit = orList(e.Fit, "lda:shrink=0") // the published method
	}
	e.Fit = orList(e.Fit, "lda", "flmc")
	return e
}
