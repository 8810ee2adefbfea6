package plan

import (
	"cmp"
	"context"
	"slices"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/wire"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/step"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit"
	"example.com/runpipe/stages/score"
)

// ModelSteps is the step that fits one model, and its trials. A trial is one cell scored on one fold.
type ModelSteps struct {
	*ProjectionSteps
	Model  *step.Step[*fit.Model]
	Trials []*step.Step[*Record]

	fittedTo *step.Step[*fit.Problem] // the training rows, or the gallery for a method that cannot enrol
}

// Record is the value of a trial. It has an Outcome or, on a fold of pairs, PairScores.
type Record struct {
	Outcome    *score.Outcome
	PairScores []float64
	Block      *score.BlockScores // all that a block of allpairs has
	Dims       int                // the discriminants that were used
	Features   int                // the columns that the classifier was given
	Notes      []string           // of the basis and the model, kept here so that a cached run repeats them
}

// Size returns the bytes that r holds.
func (r *Record) Size() int64 {
	if r.Block != nil {
		return int64(r.Block.Size())
	}
	if r.Outcome == nil {
		return 8 * int64(len(r.PairScores))
	}
	return int64(r.Outcome.Size())
}

// CellSteps returns the steps of one cell on one fold.
func (p *Plan) CellSteps(c config.Cell, f *Fold) *ModelSteps {
	return p.Steps(p.InputOf(c), f).Projection(c[config.Project]).Fits([]int{c[config.Fit]})
}

// Fits returns the steps of the fits at some places on their axis, with a trial for each. They must be of one of
// the grid's Models. The first trial to be computed scores them all in one pass.
func (s *ProjectionSteps) Fits(places []int) *ModelSteps {
	variants := make([]stages.Spec, len(places))
	for i, place := range places {
		variants[i] = s.plan.Grid.Fit(place)
	}
	names := s.plan.fits[places[0]]
	cost := s.costs.Models[names.model]
	cost.Work /= 2 // the estimate covers fitting and scoring together
	m := s.model(variants[0].Model(), names.modelLine, cost)
	scoring := &step.Step[[]*Record]{
		Cache: s.plan.Cache, Stage: step.Score, Inputs: []step.Input{s.Problem, m.Model},
		Compute: func(ctx context.Context) ([]*Record, error) {
			if s.fold.Pairs != nil {
				return m.scorePairs(ctx, variants)
			}
			return m.score(ctx, places, variants)
		},
	}
	inputs, trialCost := []step.Input{scoring}, step.Cost{Disk: RecordBytes(s.fold), Work: cost.Work / float64(len(places))}
	form := RecordForm
	if s.fold.Pairs != nil {
		form = pairRecordForm
	}
	for i, place := range places {
		compute := func(ctx context.Context) (*Record, error) {
			records, err := scoring.Get(ctx)
			if err != nil {
				return nil, err
			}
			return records[i], nil
		}
		if s.fold.Block != nil {
			compute, form, inputs = m.scanBlock(place), blockRecordForm, scoring.Inputs
		}
		m.Trials = append(m.Trials, &step.Step[*Record]{
			Cache: s.plan.Cache, Stage: step.Score, Key: trialKey(m.Model.Key, s.fold, s.plan.fits[place].variant), Label: m.Model.Label,
			Inputs: inputs, Cost: trialCost, Form: form, Compute: compute,
		})
		if s.SharesSearch(place) {
			s.takeFromSharedSearch(m.Trials[i], place)
		}
	}
	return m
}

// model returns the steps of one model, with no trials yet.
func (s *ProjectionSteps) model(spec stages.Spec, line string, cost step.Cost) *ModelSteps {
	fittedTo, rowsLine, classes := s.Problem, s.fold.trainLine, s.fold.TrainClassCount
	if s.inPieces {
		rowsLine += s.fold.pieces().line
	}
	if s.fold.fitsGallery(spec) {
		fittedTo, rowsLine, classes = s.gallery, s.fold.galleryLine, s.fold.KnownClassCount
	}
	return &ModelSteps{ProjectionSteps: s, fittedTo: fittedTo, Model: &step.Step[*fit.Model]{
		Cache: s.plan.Cache, Stage: step.Fit, Key: modelKey(s.Features.Key, rowsLine, line),
		Label:  s.Features.Label + " " + spec.Canonical(),
		Inputs: []step.Input{fittedTo}, Cost: cost,
		Compute: func(ctx context.Context) (*fit.Model, error) {
			problem, err := fittedTo.Get(ctx)
			if err != nil {
				return nil, err
			}
			return fit.Fit(ctx, spec, problem)
		},
		Form: &step.Form[*fit.Model]{
			Encode: func(m *fit.Model) []byte { return AppendLearned(nil, m.Notes, m.Weights) },
			Decode: func(_ context.Context, entry []byte) (*fit.Model, error) {
				notes, weights, err := readLearned(wire.NewReader(entry))
				return &fit.Model{Spec: spec, Classes: classes, Weights: weights, Notes: notes}, err
			},
		},
	}}
}

// Fitted is a model with what it needs to score the fold's rows. Its classes are the fold's [Fold.KnownClasses].
type Fitted struct {
	Features *Features
	Problem  *fit.Problem
	Model    *fit.Model
}

// Notes returns what the bases and the model have to say.
func (m Fitted) Notes() []string { return append(m.Features.Notes(), m.Model.Notes...) }

// Fitted returns the values of the steps up to the model.
// If the fold has a gallery, the model has it enrolled, and the problem is the gallery's.
func (s *ModelSteps) Fitted(ctx context.Context) (m Fitted, err error) {
	if m.Features, err = s.Features.Get(ctx); err != nil {
		return m, err
	}
	if m.Problem, err = s.fittedTo.Get(ctx); err != nil {
		return m, err
	}
	if m.Model, err = s.Model.Get(ctx); err != nil || s.gallery == nil || s.fittedTo == s.gallery {
		return m, err
	}
	learned := m.Problem
	if m.Problem, err = s.gallery.Get(ctx); err != nil {
		return m, err
	}
	m.Model, err = m.Model.Enrol(ctx, learned, m.Problem)
	return m, err
}

// score tests the model on the fold's test images under each variant. The variants are the fits at the given places.
func (s *ModelSteps) score(ctx context.Context, places []int, variants []stages.Spec) ([]*Record, error) {
	m, err := s.Fitted(ctx)
	if err != nil {
		return nil, err
	}
	outcomes := s.outcomesFromSweep(ctx, places)
	if outcomes == nil {
		tallies := s.newTallies(len(variants))
		tested := m.Features.Find(s.fold.Test)
		if err := m.Model.ScoresAgainst(ctx, m.Problem, tested, tallies[0].Truth(), variants, addTo(tallies)); err != nil {
			return nil, err
		}
		outcomes = slice.Map(tallies, (*score.Tally).Outcome)
	}
	records, notes := make([]*Record, len(variants)), m.Notes()
	_, features := m.Problem.Features.Shape()
	for i, variant := range variants {
		records[i] = &Record{Outcome: outcomes[i], Dims: m.Model.Dims(variant), Features: features, Notes: notes}
	}
	return records, nil
}

// newTallies starts so many tallies of the fold's test images.
func (s *FoldSteps) newTallies(count int) []*score.Tally {
	present, _ := s.fold.KnownClasses()
	truth := make([]int, len(s.fold.Test))
	for i, row := range s.fold.Test {
		truth[i] = s.plan.Index().Labels[row]
		if s.isUnenrolled(row) { // A test that matches nobody is a miss for any known person, and for a stranger it would be a success.
			truth[i] = present[0]
		}
	}
	tallies, empty := score.NewTallies(count, truth, present), s.emptyProbes()
	for _, t := range tallies {
		t.Reject(empty)
	}
	return tallies
}

// emptyProbes returns the places, among the fold's tests, of those that match nobody: templates without a usable row,
// and the tests of people who could not be enrolled.
func (s *FoldSteps) emptyProbes() []int {
	return slice.Where(s.fold.Test, func(row int) bool {
		_, found := slices.BinarySearch(s.plan.Index().Empty, row)
		return found || s.isUnenrolled(row)
	})
}

func (s *FoldSteps) isUnenrolled(row int) bool {
	_, found := slices.BinarySearch(s.fold.Unenrolled, s.plan.Index().Labels[row])
	return found
}

// addTo returns the function that adds a batch of scores to its variant's tally.
func addTo(tallies []*score.Tally) func(fit.Batch) error {
	return func(b fit.Batch) error {
		if b.Floor != nil {
			tallies[b.Variant].ExactAbove(*b.Floor)
		}
		tallies[b.Variant].Add(b.First, b.Scores, b.Evidence)
		return nil
	}
}

// appendDetails appends the fields that both forms of a record end with.
func (r *Record) appendDetails(b []byte) []byte {
	b = wire.AppendInt(b, r.Dims)
	b = wire.AppendInt(b, r.Features)
	return wire.AppendStrings(b, r.Notes)
}

// RecordForm is how a trial is stored.
var RecordForm = &step.Form[*Record]{
	// The outcome comes first, because there is mostly room after its bytes to append the rest without a copy.
	Encode: func(r *Record) []byte { return r.appendDetails(r.Outcome.Bytes()) },
	Decode: func(_ context.Context, entry []byte) (*Record, error) {
		outcome, rest, err := score.ViewOutcome(entry)
		fields := wire.NewReader(rest)
		r := &Record{Outcome: outcome, Dims: fields.Int(), Features: fields.Int(), Notes: fields.Strings()}
		return r, cmp.Or(err, fields.Err())
	},
}
