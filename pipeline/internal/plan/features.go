package plan

import (
	"context"
	"sync"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/step"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit"
	"example.com/runpipe/stages/project"
)

// FoldSteps makes the steps of one input on one fold. It holds the fold's feature tables once they are
// computed, so that all its projections and models share them. Drop it to free them.
type FoldSteps struct {
	plan      *Plan
	input     *Input
	fold      *Fold
	own       stepSet
	tableRows func() []int
	labels    func() []int // of the training rows

	together []int // see [Plan.Steps]
	sweeps   parallel.Memo[sweepID, sweepOutcomes]

	// These are for a fold whose test images are spoiled.
	clean        *FoldSteps
	spoiled      parallel.Lazy[*stages.Features]
	spoiledParts parallel.Memo[*project.Basis, project.Part]
}

// Steps returns the steps of one input on one fold. Making them computes nothing. Together lists any projections
// whose trials the caller is going to ask for, so that those of a column sweep can be scored in one pass.
func (p *Plan) Steps(in *Input, f *Fold, together ...int) *FoldSteps {
	s := &FoldSteps{plan: p, input: in, fold: f, together: together, tableRows: sync.OnceValue(f.tableRows)}
	s.labels = sync.OnceValue(func() []int {
		_, labels := f.classesOf(f.Train)
		return labels
	})
	if f.clean != nil {
		s.clean = p.Steps(in, f.clean)
	}
	return s
}

// Features is what one --project gives one fold: a table, the pixels themselves, or a join.
type Features struct {
	project.Part
	Bases []*project.Basis // one for each link
}

// Notes returns what the bases have to say.
func (x *Features) Notes() (notes []string) {
	for _, basis := range x.Bases {
		notes = append(notes, basis.Notes...)
	}
	return notes
}

// ProjectionSteps is the steps that all the models on one projection share.
type ProjectionSteps struct {
	*FoldSteps
	Features *step.Step[*Features]
	// Problem is the fold's training rows among the features. It keeps sums, such as the scatter, that several models need.
	Problem *step.Step[*fit.Problem]

	gallery  *step.Step[*fit.Problem] // the same for its gallery; nil if it has none
	costs    *Costs
	place    int  // on the axis of projections
	inPieces bool // whether Problem has pieces
}

// Projection returns the steps of the projection at a place on its axis.
func (s *FoldSteps) Projection(place int) *ProjectionSteps {
	ps := &ProjectionSteps{FoldSteps: s, place: place}
	ps.costs = s.plan.Costs(s.input, s.fold, place)
	ps.Features = s.features(place, ps.costs.gram)
	ps.inPieces = s.input.pieceBytes(s.fold, place) > 0
	ps.Problem = ps.problem(s.fold.Train, s.labels, ps.inPieces)
	if s.fold.Gallery != nil {
		ps.gallery = ps.problem(s.fold.Gallery, func() []int {
			_, labels := s.fold.KnownClasses()
			return labels
		}, false)
	}
	return ps
}

// problem returns the step that finds some of the dataset's images, and their mirrored copies, among the features.
func (s *ProjectionSteps) problem(images []int, labels func() []int, inPieces bool) *step.Step[*fit.Problem] {
	return &step.Step[*fit.Problem]{Inputs: []step.Input{s.Features}, Compute: func(ctx context.Context) (*fit.Problem, error) {
		x, err := s.Features.Get(ctx)
		if err != nil {
			return nil, err
		}
		if len(images) == 0 { // for a method that learns nothing
			return fit.Probes(x.Features), nil
		}
		problem, err := fit.NewProblem(x.Features, x.Find(s.fold.withMirrors(images)), labels())
		if err != nil {
			return nil, err
		}
		problem.Vectors = project.Vectors(s.plan.Grid.Axes[config.Project][s.place].Specs)
		if inPieces {
			problem.Pieces, err = s.piecesOf(ctx, x.Features)
		}
		return problem, err
	}}
}

func (s *FoldSteps) features(place int, keepGram bool) *step.Step[*Features] {
	if s.clean != nil {
		return s.spoiledFeatures(place, keepGram)
	}
	chain, links, learns := s.plan.Grid.Axes[config.Project][place].Specs, s.input.links[place], s.input.Learns(place)
	features := &step.Step[*Features]{Key: featuresKey(chain, links, s.fold), Label: s.input.Label() + " " + chain.Canonical()}
	tables := make([]*step.Step[*featureTable], len(links))
	for i, l := range links {
		tables[i] = s.table(l)
		features.Inputs = append(features.Inputs, tables[i])
	}
	features.Compute = func(ctx context.Context) (x *Features, err error) {
		x = new(Features)
		var parts []project.Part
		for _, table := range tables {
			t, err := table.Get(ctx)
			if err != nil {
				return nil, err
			}
			parts = append(parts, t.Part)
			x.Bases = append(x.Bases, t.basis)
		}
		var rows []int
		if learns {
			rows = s.tableRows()
		}
		x.Part, err = project.Combine(ctx, chain, parts, rows)
		if err == nil && len(parts) > 1 {
			s.plan.withGram(x.Features, keepGram)
		}
		return x, err
	}
	if learns {
		return features
	}
	return once(&s.input.shared.features, features.Key, func() *step.Step[*Features] { return features })
}
