package settings

import (
	"fmt"

	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit"
	"example.com/runpipe/stages/project"
	"example.com/runpipe/stages/score"
)

// The values that an empty Artifacts and an empty Project stand for.
const (
	DefaultArtifacts  = "artifacts"
	DefaultProjection = "meansvd:k=7"
)

// Setting ties a flag, which is also a key of experiment files, to its field of an [Experiment].
type Setting struct {
	Name  string
	Stage string // "load", "project", "fit" or "score"; empty if it changes no result
	Help  string // a word in backquotes names the value
	Field any    // a *string, *[]string, *int or *bool
}

// Settings lists e's fields, all but the dataset. Flags, help, experiment files, the name of
// a run's folder and the command that repeats a run all come from this one table.
func (e *Experiment) Settings() []Setting {
	return []Setting{
		{"align", "load", "put each face in one frame first, placed by `MODE`: auto finds it; eyes and box read columns", &e.Align},
		{"crop", "load", "keep the window `WxH+X+Y` of each image, before resizing", &e.Crop},
		{"size", "load", "resize to `WxH`, or to each of a list (default native)", &e.Size},
		{"exclude", "load", "leave out files whose name or path matches `GLOB`; repeatable", &e.Exclude},
		{"label", "load", "take labels from the first group of `REGEX` on each path", &e.Label},
		{"root", "load", "look for a list file's images under `DIR`", &e.Root},
		{"meta", "load", "add the columns of the list or table `FILE`, joined on path; repeatable", &e.Meta},
		{"tag", "load", "add a column from the first group of a pattern on each path: `NAME=REGEX`; repeatable", &e.Tag},
		{"features", "load", "take a table's features or pictures from `COLUMN`, where it has several", &e.Features},
		{"label-column", "load", "take the labels of a table or a list from `COLUMN`", &e.LabelColumn},
		{"template", "load", "pool a table's rows that share a value of a column: `COLUMN`, " +
			"optionally with :media=COLUMN and :weight=COLUMN", &e.Template},
		{"shape", "load", "read a table's rows as images of `WxH`", &e.Shape},
		{"min-per-class", "load", "leave out classes with fewer than `N` images (default 2; 1 with pairs or a gallery)", &e.MinPerClass},
		{"skip-bad", "load", "leave out files that cannot be read, and record them; their listed pairs count as rejected", &e.SkipBad},
		{"recipe", "project", "use the ready-made methods `NAME`: best, or unseen for people who are not in training", &e.Recipe},
		{"prep", "project", "normalise the light with `SPEC`, or SPEC+SPEC in turn; repeatable", &e.Prep},
		{"mirror", "project", "also train on a mirrored copy of each training image", &e.Mirror},
		{"project", "project", "make features with `SPEC`, or join SPEC+SPEC; repeatable (default " + DefaultProjection + ")", &e.Project},
		{"fit", "fit", "classify with `SPEC`; repeatable (default lda and flmc; for pairs, plda and the cosine)", &e.Fit},
		{"python", "fit", "run python:path=F with the interpreter `EXE` (default python3 or python on the PATH)", &e.Python},
		{"split", "score", "make folds with `SPEC`; repeatable (default the dataset's own roles or folds, else kfold:n=5)", &e.Split},
		{"train", "score", "train on the paths that match `REGEX`; goes with --test", &e.Train},
		{"gallery", "score", "enrol the paths that match `REGEX`, and identify --test among them", &e.Gallery},
		{"test", "score", "test on the paths that match `REGEX`; goes with --train or --gallery", &e.Test},
		{"group", "score", "keep images with one value of `COLUMN` on one side of each fold; " +
			"or folder, or none (default the people's subfolders)", &e.Group},
		{"by", "score", "also give the figures for each value of `COLUMN`, of A,B crossed, or of COLUMN:bins=N; repeatable", &e.By},
		{"false-accept", "score", "give the true accepts at these `RATES` of false accepts, such as 1e-3,1e-6 " +
			"(default each power of ten that the impostors support)", &e.FalseAccept},
		{"degrade", "score", "spoil the test images with `SPEC`, or SPEC+SPEC in turn; repeatable", &e.Degrade},
		{"keep-duplicates", "score", "treat copies of a picture as different images, and do not search for them", &e.KeepDuplicates},
		{"select", "score", "choose among the settings without seeing the test images", &e.Select},
		{"name", "", "call the run `TEXT`, for the commands runs, compare and table", &e.Name},
		{"artifacts", "", "keep the cache and results under `DIR` (default ./" + DefaultArtifacts + ")", &e.Artifacts},
		{"out", "", "write the results to `DIR` (default a folder for this experiment under the artifacts)", &e.Out},
		{"workers", "", "use `N` workers (default the CPUs allowed)", &e.Workers},
		{"memory", "", "stay within `SIZE` of memory, such as 4GiB (default half of what is allowed)", &e.Memory},
	}
}

// Values returns s's values as text: none, if its field is the zero value.
func (s Setting) Values() []string {
	switch field := s.Field.(type) {
	case *[]string:
		return *field
	case *string:
		return unlessZero(*field)
	case *int:
		return unlessZero(*field)
	default:
		return unlessZero(*field.(*bool))
	}
}

func unlessZero[T comparable](value T) []string {
	if value == *new(T) {
		return nil
	}
	return []string{fmt.Sprint(value)}
}

// Methods returns the methods that s's values can name, or nil if they are not SPECs.
func (s Setting) Methods() []stages.Description {
	switch s.Name {
	case "split":
		return score.Methods()
	case "prep":
		return project.PrepMethods()
	case "project":
		return project.Methods()
	case "fit":
		return fit.Methods()
	case "degrade":
		return project.DegradeMethods()
	}
	return nil
}

// ReplacedBy names the other settings that override s, as the flag --train overrides a file's split.
// Flags override a file's keys, and the keys of a study's entry override those at its top level.
func (s Setting) ReplacedBy() []string {
	switch s.Name {
	case "split":
		return []string{"train", "gallery", "test"}
	case "train", "gallery", "test":
		return []string{"split"}
	case "size", "prep", "project", "fit":
		return []string{"recipe"}
	}
	return nil
}
