package forget

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/runpipe/internal/atomicfile"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/internal/table"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/runfiles"
)

// swappedFaces lies beside the runs of `reproduce`, and shows faces from their dataset.
const swappedFaces = "svd-swap.svg"

// finding is why something holds one of the people, or may. Its zero value says that it does not.
type finding struct {
	why  string
	sure bool
}

// markFiles notes that a run's files need no further look, since its record speaks for them.
func (s *search) markFiles(r *runfiles.Record) {
	for _, name := range append(r.Names(), runfiles.Experiment, runfiles.RecordFile, runfiles.Unfinished) {
		s.markOurs(r.Path(name))
	}
}

// inRun adds a run to the outcome if it holds one of the people, or may.
func (s *search) inRun(ctx context.Context, r *runfiles.Record) {
	s.markFiles(r)
	temporary := filesIn(r.Folder, atomicfile.TempPattern)
	found := s.judgeRun(ctx, r)
	switch {
	case found.sure:
		ours, changed := filesOf(r)
		s.Runs = append(s.Runs, Trace{r.Folder, found.why, append(temporary, ours...)})
		for _, path := range append(changed, filesIn(r.Folder, "*.kept[0-9]*")...) {
			s.markOurs(path)
			s.Unsure = append(s.Unsure, Trace{Path: path, Why: "its run holds them, and it has since been changed or moved"})
		}
		s.inSwappedFaces(filepath.Dir(r.Folder))
	case found.why != "":
		s.Unsure = append(s.Unsure, Trace{Path: r.Folder, Why: found.why})
	default:
		for _, path := range temporary {
			s.Unsure = append(s.Unsure, Trace{Path: path, Why: "a run that was killed left it half written"})
		}
	}
	for _, path := range temporary {
		s.markOurs(path)
	}
}

// judgeRun goes by a run's record. Files that no record covers, of a run that was stopped or is from an earlier release,
// are sure to hold the people only if that release's list of labels has them, or the predictions do.
func (p *people) judgeRun(ctx context.Context, r *runfiles.Record) finding {
	recorded, covered := r.People()
	if why := p.among(recorded, p.labels); why != "" {
		return finding{why, true}
	}
	var doubt finding
	for label := range p.otherLabels {
		if had, _ := r.HadLabel(label); had {
			doubt.why = "it is from an earlier release, and its dataset had a label that an image of theirs has had"
		}
	}
	for _, label := range p.labels {
		had, listed := r.HadLabel(label)
		if had {
			p.known[label] = true
			return finding{"its dataset had them", true}
		}
		covered = covered || listed
	}
	if len(r.Begun) > 0 || !covered && len(r.Names()) > 0 {
		if r.Wrote(runfiles.Predictions) && p.inTable(ctx, r.Path(runfiles.Predictions)).sure {
			return finding{"it tested them", true}
		}
		return finding{why: "it has no record of its people; repeat the run to give it one"}
	}
	if excluded := p.inExclusions(r.Path(runfiles.Experiment)); excluded.why != "" {
		return excluded
	}
	return doubt
}

// among says why a dataset held one of the people, going by these labels and by their images. It says nothing if it held none.
func (p *people) among(dataset []store.Person, labels []string) (why string) {
	for _, person := range dataset {
		if slices.Contains(labels, person.Label) {
			return "its dataset had them"
		}
		if p.count(person.Images) > 0 {
			why = "its dataset had images of theirs under the label " + person.Label
		}
	}
	return why
}

// inExclusions finds the people in an experiment's --exclude, which puts their names in its file and in its report.
func (p *people) inExclusions(path string) finding {
	e, _ := config.Read(path) // If it cannot be read, it excludes nobody.
	for _, pattern := range e.Exclude {
		for part := range strings.SplitSeq(pattern, "/") {
			if label := strings.Trim(part, "*"); slices.Contains(p.labels, label) {
				return finding{"its --exclude names them", p.known[label]}
			}
		}
	}
	return finding{}
}

// filesOf lists the files that runs wrote in a folder: those that are still as they were, and those that the user has changed
// or swapped for a link. The files that show whose run it is come last, so that a removal which is cut short can be repeated.
func filesOf(r *runfiles.Record) (ours, changed []string) {
	for _, name := range slices.Backward(r.Names()) { // An earlier release's list of labels is hidden, and so is sorted first.
		path := r.Path(name)
		switch info, err := os.Lstat(path); {
		case err != nil:
		case !info.Mode().IsRegular():
			changed = append(changed, atomicfile.Target(path))
		case r.Owns(name):
			ours = append(ours, path)
		default:
			changed = append(changed, path)
		}
	}
	text, _ := os.ReadFile(r.Path(runfiles.Experiment))
	if stamp := runfiles.ReadStamp(text); stamp.Settings != "" && !stamp.Edited {
		ours = append(ours, r.Path(runfiles.Experiment))
	}
	return append(ours, r.Path(runfiles.Unfinished), r.Path(runfiles.RecordFile)), changed
}

// inSwappedFaces adds the figure [swappedFaces] to the outcome, if the folder has it.
func (s *search) inSwappedFaces(folder string) {
	for _, path := range filesIn(folder, swappedFaces) {
		if !s.markOurs(path) {
			continue
		}
		trace := Trace{path, "it shows faces from their dataset", []string{path}}
		if (table.Output{Command: "reproduce"}).Owns(path) {
			s.Runs = append(s.Runs, trace)
		} else {
			s.Unsure = append(s.Unsure, trace)
		}
	}
}
