package plan

import (
	"cmp"
	"context"
	"slices"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit"
	"example.com/runpipe/stages/project"
	"example.com/runpipe/stages/score"
)

// A column sweep is several projections whose tables are the leading columns of the widest one, as in pca:dims=1..199.
// A fit that has a [fit.LeadingScorer] scores them all in one pass, and each trial gets the same record as it would alone.

// sweepID names a sweep by its widest table, with the place of the fit that scores it.
type sweepID struct {
	widest *link
	fit    int
}

// sweepOutcomes holds the outcomes of a sweep's members, by the projection's place.
type sweepOutcomes map[int]*score.Outcome

// sweepOf returns the link of whose table a projection's is the leading columns, or else its own link. It is nil for a join.
func (in *Input) sweepOf(projection int) *link {
	switch links := in.links[projection]; {
	case len(links) > 1:
		return nil
	case links[0].widest != nil && in.keepsLeadingColumns(links[0].widest):
		return links[0].widest
	default:
		return links[0]
	}
}

// outcomesFromSweep returns the outcomes of the fits at some places, taken from the projection's column sweep.
// It returns nil if any of them has to be scored alone.
func (s *ModelSteps) outcomesFromSweep(ctx context.Context, places []int) []*score.Outcome {
	widest := s.input.sweepOf(s.place)
	inVectors := project.Vectors(s.plan.Grid.Axes[config.Project][s.place].Specs) > 1 // A sweep measures rows whole.
	if widest == nil || len(s.together) < 2 || s.clean != nil || inVectors {
		return nil
	}
	outcomes := make([]*score.Outcome, len(places))
	for i, place := range places {
		// If the pass fails, each trial is scored alone and so meets its own error.
		sweep, err := s.sweeps.Get(ctx, sweepID{widest, place}, func() (sweepOutcomes, error) { return s.scoreSweep(ctx, widest, place) })
		if err != nil || sweep[s.place] == nil {
			return nil
		}
		outcomes[i] = sweep[s.place]
	}
	return outcomes
}

// sweepMember is a projection with the width of its table.
type sweepMember struct{ place, width int }

// sweepMembers returns the projections that are scored together, narrowest first.
func (s *FoldSteps) sweepMembers(ctx context.Context, widest *link, variant stages.Spec) (members []sweepMember) {
	shape := s.fold.shape()
	for _, place := range s.together {
		if s.input.sweepOf(place) != widest {
			continue
		}
		t, err := s.table(s.input.links[place][0]).Get(ctx)
		if err != nil || t.Table.Cols == 0 {
			continue
		}
		shape.Cols = t.Table.Cols
		if fit.Leading(variant, shape) != nil {
			members = append(members, sweepMember{place, shape.Cols})
		}
	}
	slices.SortFunc(members, func(a, b sweepMember) int { return a.width - b.width })
	return members
}

// scoreSweep scores the fit at a place on all the projections that are cut from widest.
// It returns no outcomes if the fit cannot do that, or if it would gain nothing or take too much memory.
func (s *FoldSteps) scoreSweep(ctx context.Context, widest *link, place int) (sweepOutcomes, error) {
	variant := s.plan.Grid.Fit(place)
	if fit.Leading(variant, fit.Shape{Train: 1, Cols: 1}) == nil {
		return nil, nil
	}
	members := s.sweepMembers(ctx, widest, variant)
	bytes := int64(len(members)) * RecordBytes(s.fold)
	if len(members) < 2 || bytes*int64(parallel.Workers(ctx)) > s.plan.Budget.Records() {
		return nil, nil
	}
	tallies := s.newTallies(len(members))
	// On a very large fold, a trial that is scored alone gets rounded scores for its impostors. That is as quick
	// as a sweep, whose exact scores would give the same key another record.
	if tallies[0].Truth() != nil {
		return nil, nil
	}
	last := members[len(members)-1]
	steps := s.Projection(last.place)
	problem, err := cmp.Or(steps.gallery, steps.Problem).Get(ctx)
	if err != nil {
		return nil, err
	}
	scorer := fit.Leading(variant, fit.Shape{Train: len(problem.Train), Cols: last.width})
	if scorer == nil {
		return nil, nil
	}
	x, _ := steps.Features.Get(ctx) // the problem was made from them
	widths := slice.Map(members, func(m sweepMember) int { return m.width })
	if err := scorer(ctx, problem, x.Find(s.fold.Test), widths, addTo(tallies)); err != nil {
		return nil, err
	}
	outcomes := make(sweepOutcomes, len(members))
	for i, member := range members {
		outcomes[member.place] = tallies[i].Outcome()
	}
	return outcomes, nil
}
