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

// A nest is the projections whose tables are the leading columns of one table, as those of pca:dims=1..199 are.
// A fit that has a [fit.LeadingScorer] scores a whole nest in one pass, and each trial gets what it would have got alone.
type nest struct {
	outcomes map[int]*score.Outcome // by the projection's place
	// cheap says that scoring the nest takes less time than reading its records from the disk would.
	cheap bool
}

// nestID names a nest by its widest table, with the place of the fit that scores it.
type nestID struct {
	widest *link
	fit    int
}

// Expect says which projections' trials the caller is going to ask for, so that nested ones can be scored together.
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

// scoreInNest returns the records of the fits at some places, or nil unless all of them are scored with a nest.
func (s *ModelSteps) scoreInNest(ctx context.Context, places []int) []*Record {
	widest := s.input.widestOf(s.place)
	if widest == nil || s.expected == nil || s.clean != nil {
		return nil
	}
	records := make([]*Record, len(places))
	for i, place := range places {
		// If the pass fails, each trial is scored alone and so meets its own error.
		n, err := s.nests.Get(ctx, nestID{widest, place}, func() (nest, error) { return s.scoreNest(ctx, widest, place) })
		if err != nil || n.outcomes[s.place] == nil {
			return nil
		}
		records[i] = &Record{Outcome: n.outcomes[s.place], cheap: n.cheap}
	}
	return records
}

// nestMember is a projection with its table.
type nestMember struct {
	place int
	table stages.Matrix
}

// nestMembers returns the expected projections that are scored together, narrowest first.
func (s *FoldSteps) nestMembers(ctx context.Context, widest *link, variant stages.Spec) (members []nestMember) {
	shape := s.fold.shape()
	for place, links := range s.input.links {
		if s.input.widestOf(place) != widest || !s.expected(place) {
			continue
		}
		t, err := s.table(links[0]).Get(ctx)
		if err != nil || len(t.Table.Data) == 0 || len(members) > 0 && &t.Table.Data[0] != &members[0].table.Data[0] {
			continue // only a view of the leading columns starts where the others do
		}
		if shape.Cols = t.Table.Cols; fit.Leading(variant, shape) != nil {
			members = append(members, nestMember{place, t.Table})
		}
	}
	slices.SortFunc(members, func(a, b nestMember) int { return a.table.Cols - b.table.Cols })
	return members
}

func (s *FoldSteps) scoreNest(ctx context.Context, widest *link, place int) (n nest, err error) {
	variant := s.plan.Grid.Fit(place)
	if fit.Leading(variant, fit.Shape{Train: 1, Cols: 1}) == nil {
		return n, nil
	}
	members := s.nestMembers(ctx, widest, variant)
	bytes := int64(len(members)) * RecordBytes(s.fold)
	if len(members) < 2 || bytes*int64(parallel.Workers(ctx)) > s.plan.Budget.Records() {
		return n, nil
	}
	tallies, widths := s.newTallies(len(members)), make([]int, len(members))
	if tallies[0].Truth() != nil { // such a large fold is screened, which is as quick, but gives its impostors other digits
		return n, nil
	}
	for i, member := range members {
		widths[i] = member.table.Cols
	}
	last := s.Projection(members[len(members)-1].place)
	problem, err := cmp.Or(last.gallery, last.Problem).Get(ctx)
	if err != nil {
		return n, err
	}
	x, _ := last.Features.Get(ctx) // the problem was made from them
	shape := fit.Shape{Train: len(problem.Train), Cols: widths[len(widths)-1]}
	scorer := fit.Leading(variant, shape)
	if scorer == nil {
		return n, nil
	}
	if err := scorer(ctx, problem, x.Find(s.fold.Test), widths, addTo(tallies)); err != nil {
		return n, err
	}
	n.outcomes = make(map[int]*score.Outcome, len(members))
	for i, member := range members {
		n.outcomes[member.place] = tallies[i].Outcome()
	}
	// Reading one pair's score takes as long as adding up some dozens of squares. A record that is not held
	// in memory would be scored again each time that it is needed, and without its nest.
	const squaresPerRead, worthSaving = 32, 1 << 20
	everyFold := bytes * int64(len(s.plan.Folds())*len(s.plan.Inputs)*len(s.plan.Grid.Axes[config.Fit]))
	n.cheap = shape.Train*shape.Cols <= squaresPerRead*problem.Classes*len(members) && bytes >= worthSaving && everyFold <= s.plan.Budget.Records()
	return n, nil
}

// cheapEntry stands in the cache for the record of a trial in a cheap nest.
const cheapEntry = "-"

var errNotScorable = errors.New("the trial's table or model is gone")

// form returns how a trial is stored. As a table that is cut from a wider one only names it, a trial
// in a cheap nest only notes that it is done. Reading it scores the cached table again, with rescore.
func (s *ModelSteps) form(rescore func(context.Context) (*Record, error)) *step.Form[*Record] {
	return &step.Form[*Record]{
		Encode: func(r *Record) []byte {
			if r.cheap {
				return []byte(cheapEntry)
			}
			return RecordForm.Encode(r)
		},
		Decode: func(ctx context.Context, entry []byte) (*Record, error) {
			switch {
			case string(entry) != cheapEntry:
				return RecordForm.Decode(ctx, entry)
			case !s.HasTables(s.place) || !s.Model.Cached():
				return nil, errNotScorable
			}
			return rescore(ctx)
		},
	}
}
