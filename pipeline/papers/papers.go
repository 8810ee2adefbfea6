// Package papers reruns the experiments of the three papers behind runpipe's methods,
// sets each claim beside what is measured, and draws the papers' figures.
package papers

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"

	"example.com/runpipe/examples"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/table"
	"example.com/runpipe/pipeline"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/events"
	"example.com/runpipe/pipeline/internal/runfiles"
	"example.com/runpipe/pipeline/study"
)

// The experiments, by the names of their folders.
const (
	singularValues = "svd-singular"
	cheng          = "svd-cheng"
	liang          = "svd-liang"
	fisherfaces    = "svd-fisherfaces"
	svdLDA         = "svd-lda"
	margins        = "flmc"
	fisherBySize   = "flmc-fisherfaces"
	msd            = "msd"
)

// experiments gives the experiment of each method in examples/papers.toml.
var experiments = map[string]string{
	"SVD+LDA": svdLDA, "Liang": liang, "Fisherfaces": fisherfaces, "Cheng": cheng, "Singular values": singularValues,
	"Margins": margins, "Fisherfaces by size": fisherBySize, "MSD": msd,
}

// guesses says where a paper leaves a setting open, and what was chosen. None was tuned towards a claim.
var guesses = []string{
	`SVD+LDA: its "minimum distance" is read as the nearest training image.`,
	"SVD+LDA: it only cites Cheng's method, and classsvd is our reading of that.",
	"FLMC: it states neither its pixel scale, on which eta and cost depend, nor how it resizes. We use 0 to 1, and the area average.",
	"FLMC: our copy lacks the exponent of its Gaussian parameter, so gamma=0.0015 is a guess.",
	"MSD: only its opening is at hand, so the split and the values of c are ours.",
}

// Reproduction is what [Reproduce] found.
type Reproduction struct {
	Dataset pipeline.Dataset `json:"dataset"`
	// ORL is whether the pixels and the split are the papers' own. If not, their accuracies are not judged.
	ORL    bool    `json:"orl"`
	Split  string  `json:"split"`
	Claims []Claim `json:"claims"`
	// Guesses says where a paper's setting had to be guessed.
	Guesses []string        `json:"guesses"`
	Stages  pipeline.Stages `json:"stages"` // summed over the experiments
	// Out holds a study's table and page, the Figures as SVG, most also as PDF and CSV, and a folder of results for each experiment.
	Out     string   `json:"out"`
	Figures []string `json:"figures"`
}

// Reproduce runs the papers' experiments on base's dataset. It takes from base how to load and where and how to work,
// and its one split if it has any. The sizes and the methods are the papers'.
//
// A method that the dataset does not suit is no error: it gets a note, and its claims are [NotMeasured].
func Reproduce(ctx context.Context, base pipeline.Experiment) (*Reproduction, error) {
	folders := slices.Collect(maps.Values(experiments))
	return runfiles.Attempt(config.Experiment(base), func() (*Reproduction, error) { return reproduceOn(ctx, base) }, folders...)
}

func reproduceOn(ctx context.Context, base pipeline.Experiment) (*Reproduction, error) {
	s, err := studyOn(base)
	if err != nil {
		return nil, err
	}
	first := s.Runs[0].Experiment
	first.OnNote = nil // The study's runs will give the same notes about the dataset.
	if setup, err := config.Check(config.Experiment(first)); err == nil && len(setup.Grid.Axes[config.Split]) > 1 {
		return nil, config.Usagef("reproduce takes one setting of --split; run it once for each")
	}
	r, examined, err := examineFirstFold(ctx, first)
	if err != nil {
		return nil, err
	}
	s.Out = r.Out
	for i, run := range s.Runs {
		s.Runs[i].Dataset, s.Runs[i].Experiment.Out = r.Dataset.Name, filepath.Join(r.Out, experiments[run.Method])
	}
	outcomes, err := s.Evaluate(ctx)
	if err != nil {
		return nil, err
	}
	m := &measurements{examination: examined, isORL: r.ORL, cells: map[string][]pipeline.Result{}}
	for _, o := range outcomes {
		if onlyCellsFailed(o.Err) {
			s.OnNote(experiments[o.Method] + ": " + o.Err.Error())
		} else if o.Err != nil {
			return nil, o.Err
		}
		m.cells[experiments[o.Method]], r.Split = o.Results.Cells, o.Results.Cells[0].Split
	}
	found, err := s.Findings(ctx, outcomes)
	if err != nil {
		return nil, err
	}
	r.Claims, r.Guesses = m.claims(), guesses
	r.Stages.Add(found.Stages)
	found.Figures, found.Sections = m.figures(), r.sections()
	r.Figures = slice.Map(found.Figures, func(f study.Figure) string { return f.Path + ".svg" })
	if m.Swap.Faces > 0 {
		const name = "svd-swap.svg"
		faces := m.swappedFaces()
		if err := (table.Output{Command: command}).Keep(filepath.Join(r.Out, name), faces.SVG(), s.OnNote); err != nil {
			return nil, err
		}
		r.Figures = append(r.Figures, name)
		found.Sections = append(found.Sections, study.Section{Title: faces.Title, Picture: name})
	}
	return r, found.Write(ctx, command)
}

// command is the name under which the files are recorded as runpipe's own.
const command = "reproduce"

// studyOn returns the papers' study on base, with the papers' sizes and methods, and their split unless base has one.
func studyOn(base pipeline.Experiment) (*study.Study, error) {
	file, err := config.DecodeStudy(examples.Papers)
	if err != nil {
		return nil, err
	}
	s := &study.Study{Name: file.Name, OnProgress: base.OnProgress, OnNote: (&events.Log{OnNote: base.OnNote}).Warn}
	s.BestOver, s.Against = file.BestOver, file.Against
	base.Recipe, base.Prep, base.Mirror, base.Select, base.Degrade = "", nil, false, false, nil
	for _, r := range file.Runs {
		e := base
		e.Size, e.Project, e.Fit = r.Experiment.Size, r.Experiment.Project, r.Experiment.Fit
		if len(e.Split) == 0 && e.Train == "" && e.Test == "" {
			e.Split = r.Experiment.Split
		}
		s.Runs = append(s.Runs, study.Run{Method: r.Method, Experiment: e})
	}
	return s, nil
}

// Caveat says what the verdicts mean on other data than the papers'. It is empty on theirs.
func (r *Reproduction) Caveat() string {
	if r.ORL {
		return ""
	}
	return "The papers' claims are about ORL with split first:train=5, which this is not. " +
		"Their accuracies are shown for comparison; their other claims are judged on this data."
}

// sections returns the claims and the guesses, for the page.
func (r *Reproduction) sections() []study.Section {
	claims := study.Section{Title: "Claimed and measured", Text: r.Caveat()}
	claims.Rows = [][]string{{"Paper", "Claim", "Claimed", "Measured", "Verdict"}}
	for _, c := range r.Claims {
		claims.Rows = append(claims.Rows, []string{c.Paper, c.Claim, c.Claimed, c.Measured, string(c.Verdict)})
		if c.Detail != "" {
			claims.Notes = append(claims.Notes, c.Claim+": "+c.Detail)
		}
	}
	return []study.Section{claims, {Title: "Where a paper's setting had to be guessed", Notes: r.Guesses}}
}

// onlyCellsFailed tells a run that finished all it could from one that also failed to write its files.
func onlyCellsFailed(err error) bool {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		return !slices.ContainsFunc(joined.Unwrap(), func(err error) bool { return !onlyCellsFailed(err) })
	}
	return errors.Is(err, pipeline.ErrCellsFailed)
}
