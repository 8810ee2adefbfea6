package plan

import (
	"context"

	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/step"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/project"
)

// Each value of --degrade makes a copy of every fold, whose test images are spoiled. The copy has the same training
// rows, and so the same keys for its bases and models. Only its trials are its own.
// It also shares the calibration fold, so a threshold is set on clean images, as it would be before a model is put to use.

// checkDegrade refuses to spoil what is not an image.
func (d *Draft) checkDegrade() error {
	if !d.Grid.Degrades() {
		return nil
	}
	if !d.Data.HasImages() {
		return config.Usagef("--degrade needs images, and %s is a table; if its rows are pixels, add --shape WxH", d.Dataset)
	}
	for _, s := range d.Grid.Specs(config.Project) {
		if path := project.File(s); path != "" {
			return config.Usagef("--degrade cannot spoil the features in %s, which were made elsewhere; leave out one or the other", path)
		}
	}
	return nil
}

// degrade gives s a copy for each value of --degrade.
func (d *Draft) degrade(s *Split) error {
	for _, value := range d.Grid.Axes[config.Degrade] {
		split := s
		if len(value.Specs) > 0 {
			split = new(*s)
			split.Outer = degradeFolds(s.Outer, value.Specs)
		}
		s.degraded = append(s.degraded, split)
	}
	return d.checkDegrade()
}

func degradeFolds(folds []*Fold, chain stages.Chain) (spoiled []*Fold) {
	for _, clean := range folds {
		f := new(*clean)
		f.clean, f.degrade, f.Inner = clean, chain, degradeFolds(clean.Inner, chain)
		for _, s := range chain {
			f.testLine += " " + MethodLine(s)
		}
		spoiled = append(spoiled, f)
	}
	return spoiled
}

// Clean returns the fold of which f is a spoiled copy or a block, or else f. Folds with the same clean fold share their models.
func (f *Fold) Clean() *Fold {
	if f.whole != nil {
		return f.whole.Clean()
	}
	if f.clean != nil {
		return f.clean
	}
	return f
}

// testedImages returns the input's images, with those that f tests as it sees them: spoiled after --size, and before --prep.
func (in *Input) testedImages(ctx context.Context, f *Fold) (*stages.Features, error) {
	x, err := in.Rows(ctx)
	if err != nil || f.clean == nil {
		return x, err
	}
	resized, err := in.plan.Data.Features(ctx, in.Size)
	if err != nil {
		return nil, DataError{err}
	}
	spoiled, err := stages.Hold(ctx, project.Prepare(in.Prep, project.Degrade(f.degrade, resized.Images())), f.ScoredRows)
	if err != nil {
		return nil, DataError{err}
	}
	return x.Replacing(f.ScoredRows, stages.FromImages(spoiled)), nil
}

// spoiledFeatures returns the step that makes the test rows of a clean fold's features again, from their spoiled images.
func (s *FoldSteps) spoiledFeatures(place int, keepGram bool) *step.Step[*Features] {
	clean, chain := s.clean.features(place, keepGram), s.plan.Grid.Axes[config.Project][place].Specs
	compute := func(ctx context.Context) (*Features, error) {
		x, err := clean.Get(ctx)
		if err != nil {
			return nil, err
		}
		rows, parts := s.fold.ScoredRows, make([]project.Part, len(x.Bases))
		for i, basis := range x.Bases {
			parts[i], err = s.spoiledParts.Get(ctx, basis, func() (project.Part, error) {
				if e := s.input.links[place][i].embedding; e != nil {
					return e.spoiled(ctx, s.fold.degrade, rows)
				}
				images, err := s.spoiled.Get(ctx, func() (*stages.Features, error) { return s.input.testedImages(ctx, s.fold) })
				if err != nil {
					return project.Part{}, err
				}
				return basis.Part(ctx, images, s.fold.TrainingRows(), rows)
			})
			if err != nil {
				return nil, err
			}
		}
		tested, err := project.Combine(ctx, chain, parts, rows)
		if err != nil || tested.Rows == nil { // a view has every row already
			return &Features{Part: tested, Bases: x.Bases}, err
		}
		replaced := x.Features.Replacing(x.Find(rows), tested.Features)
		return &Features{Part: project.Part{Features: replaced, Rows: x.Rows}, Bases: x.Bases}, nil
	}
	return &step.Step[*Features]{Key: clean.Key, Label: clean.Label, Inputs: []step.Input{clean}, Compute: compute}
}
