package plan

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/step"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit"
	"example.com/runpipe/stages/score"
)

// A columnSweep is several projections whose tables are the leading columns of the widest one, as in pca:dims=1..199.
// A fit that has a [fit.LeadingScorer] scores them all in one pass, and each trial gets the same outcome as it would alone.
type columnSweep struct {
	outcomes map[int]*score.Outcome // by the projection's place
	// rescoreOnRead says that scoring the sweep again is quicker than reading its records from the disk, so they are not stored.
	rescoreOnRead bool
}

// columnSweepID names a sweep by its widest table, with the place of the fit that scores it.
type columnSweepID struct {
	widest *link
	fit    int
}

// Expect says which projections' trials the caller is going to ask for, so that a column sweep can be scored in one pass.
// Call it before asking for any.
func (s *FoldSteps) Expect(wanted func(projection int) bool) { s.expected = wanted }

// HasTables reports whether the cache has the tables of a projection.
func (s *FoldSteps) HasTables(projection int) bool {
	return !slices.ContainsFunc(s.input.links[projection], func(l *link) bool { return !s.table(l).Cached() })
}

// widestOf returns the link that a projection's table is cut from, or its own link. It is nil for a join.
func (in *Input) widestOf(projection int) *link {
	if links := in.links[projection]; len(links) == 1 {
		return cmp.Or(links[0].widest, links[0])
	}
	return nil
}

// recordsFromSweep returns the records of the fits at some places, taken from the projection's column sweep.
// It returns nil if any of them has to be scored alone.
func (s *ModelSteps) recordsFromSweep(ctx context.Context, places []int) []*Record {
	widest := s.input.widestOf(s.place)
	if widest == nil || s.expected == nil || s.clean != nil {
		return nil
	}
	records := make([]*Record, len(places))
	for i, place := range places {
		// If the pass fails, each trial is scored alone and so meets its own error.
		sweep, err := s.sweeps.Get(ctx, columnSweepID{widest, place}, func() (columnSweep, error) { return s.scoreSweep(ctx, widest, place) })
		if err != nil || sweep.outcomes[s.place] == nil {
			return nil
		}
		records[i] = &Record{Outcome: sweep.outcomes[s.place], rescoreOnRead: sweep.rescoreOnRead}
	}
	return records
}

// sweepMember is a projection with its table.
type sweepMember struct {
	place int
	table stages.Matrix
}

// sweepMembers returns the expected projections that are scored together, narrowest first.
func (s *FoldSteps) sweepMembers(ctx context.Context, widest *link, variant stages.Spec) (members []sweepMember) {
	shape := s.fold.shape()
	for place, links := range s.input.links {
		if s.input.widestOf(place) != widest || !s.expected(place) {
			continue
		}
		t, err := s.table(links[0]).Get(ctx)
		if err != nil || len(t.Table.Data) == 0 || len(members) > 0 && &t.Table.Data[0] != &members[0].table.Data[0] {
			continue // it is no view of the same table, or it would start at the same address
		}
		if shape.Cols = t.Table.Cols; fit.Leading(variant, shape) != nil {
			members = append(members, sweepMember{place, t.Table})
		}
	}
	slices.SortFunc(members, func(a, b sweepMember) int { return a.table.Cols - b.table.Cols })
	return members
}

// scoreSweep scores the fit at a place on all the projections that are cut from widest.
// The result has no outcomes if the fit cannot do that, or if it would gain nothing or take too much memory.
func (s *FoldSteps) scoreSweep(ctx context.Context, widest *link, place int) (sweep columnSweep, err error) {
	variant := s.plan.Grid.Fit(place)
	if fit.Leading(variant, fit.Shape{Train: 1, Cols: 1}) == nil {
		return sweep, nil
	}
	members := s.sweepMembers(ctx, widest, variant)
	bytes := int64(len(members)) * RecordBytes(s.fold)
	if len(members) < 2 || bytes*int64(parallel.Workers(ctx)) > s.plan.Budget.Records() {
		return sweep, nil
	}
	tallies, widths := s.newTallies(len(members)), make([]int, len(members))
	// On a very large fold, a trial that is scored alone gets rounded scores for its impostors. That is as quick
	// as a sweep, whose exact scores would give the same key another record.
	if tallies[0].Truth() != nil {
		return sweep, nil
	}
	for i, member := range members {
		widths[i] = member.table.Cols
	}
	last := s.Projection(members[len(members)-1].place)
	problem, err := cmp.Or(last.gallery, last.Problem).Get(ctx)
	if err != nil {
		return sweep, err
	}
	x, _ := last.Features.Get(ctx) // the problem was made from them
	shape := fit.Shape{Train: len(problem.Train), Cols: widths[len(widths)-1]}
	scorer := fit.Leading(variant, shape)
	if scorer == nil {
		return sweep, nil
	}
	if err := scorer(ctx, problem, x.Find(s.fold.Test), widths, addTo(tallies)); err != nil {
		return sweep, err
	}
	sweep.outcomes = make(map[int]*score.Outcome, len(members))
	for i, member := range members {
		sweep.outcomes[member.place] = tallies[i].Outcome()
	}
	// Reading one stored score takes as long as adding up some dozens of squared differences, so a narrow sweep is
	// quicker to score than to read. All the run's records must then fit in memory: one that did not would be
	// scored again, and alone, each time that it is needed.
	const squaresPerRead, worthSaving = 32, 1 << 20
	everyFold := bytes * int64(len(s.plan.Folds())*len(s.plan.Inputs)*len(s.plan.Grid.Axes[config.Fit]))
	sweep.rescoreOnRead = shape.Train*shape.Cols <= squaresPerRead*problem.Classes*len(members) && bytes >= worthSaving && everyFold <= s.plan.Budget.Records()
	return sweep, nil
}

// rescoreMarker stands in the cache for a record that is scored again when it is read.
const rescoreMarker = "-"

var errNotScorable = errors.New("the trial's table or model is gone")

// trialForm returns how a trial is stored. That is [RecordForm], except for a record with rescoreOnRead.
// Its entry only says that the trial is done, and reading it calls rescore, which scores the cached table again.
func (s *ModelSteps) trialForm(rescore func(context.Context) (*Record, error)) *step.Form[*Record] {
	return &step.Form[*Record]{
		Encode: func(r *Record) []byte {
			if r.rescoreOnRead {
				return []byte(rescoreMarker)
			}
			return RecordForm.Encode(r)
		},
		Decode: func(ctx context.Context, entry []byte) (*Record, error) {
			switch {
			case string(entry) != rescoreMarker:
				return RecordForm.Decode(ctx, entry)
			case !s.HasTables(s.place) || !s.Model.Cached():
				return nil, errNotScorable
			}
			return rescore(ctx)
		},
	}
}
