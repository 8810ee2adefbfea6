package plan

import (
	"context"
	"math"
	"slices"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/pipeline/internal/step"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit"
	"example.com/runpipe/stages/project"
	"example.com/runpipe/stages/score"
)

// Under loo, every fold trains on nearly the whole dataset. Where nothing is learned, one search of all the rows serves all the folds:
// each takes a class's score from the nearest of the rows that it trains on. A table's scale, which changes no answer, is then set
// right for each fold. That changes the scores' last digits, so such a trial has a key of its own.

// leavesOutFew reports whether f trains on all the people, and on all but a few of many images.
func (f *Fold) leavesOutFew() bool {
	const leastImages, mostLeftOut = 256, 16
	index := f.plan.Index()
	isPlain := f.siblings != nil && f.Gallery == nil && f.Pairs == nil && f.clean == nil && !f.plan.Mirror && len(f.Test) > 0
	return isPlain && index.Len() >= leastImages && index.Len()-len(f.Train) <= mostLeftOut && f.TrainClassCount == len(index.Classes)
}

// leftOut returns the rows that f does not train on.
func (f *Fold) leftOut() []int {
	isLeft := slices.Repeat([]bool{true}, f.plan.Index().Len())
	for _, row := range f.Train {
		isLeft[row] = false
	}
	return slice.Where(isLeft, func(left bool) bool { return left })
}

// SharesSearch reports whether the fit at a place takes its trial from one search for all the folds, and so needs no features of this one.
func (s *ProjectionSteps) SharesSearch(place int) bool {
	links := s.input.links[s.place]
	isOneTable := len(links) == 1 && project.OnlyScales(links[0].spec) && (links[0].joined == nil || links[0].joined.byFold == nil)
	return s.fold.leavesOutFew() && (isOneTable || !s.input.Learns(s.place)) && fit.ScoresByNearestRow(s.plan.Grid.Fit(place))
}

// searchID names the search for a fold's siblings, by the first of them.
type searchID struct {
	first           *Fold
	projection, fit int
}

// takeFromSharedSearch makes trial, which is that of the fit at a place, take its record from the search for all the folds.
func (s *ProjectionSteps) takeFromSharedSearch(trial *step.Step[*Record], place int) {
	search := once(&s.input.shared.searches, searchID{s.fold.siblings[0], s.place, place}, func() *step.Step[map[*Fold]*Record] {
		whole := s.plan.Steps(s.input, s.plan.whole()).Projection(s.place)
		folds, variant := slice.Filter(s.fold.siblings, (*Fold).leavesOutFew), s.plan.Grid.Fit(place)
		return &step.Step[map[*Fold]*Record]{
			Cache: s.plan.Cache, Stage: step.Score, Inputs: []step.Input{whole.Features},
			Compute: func(ctx context.Context) (map[*Fold]*Record, error) { return whole.searchFor(ctx, folds, variant) },
		}
	})
	trial.Key, trial.Inputs = store.NewKey("shared search 1", "trial "+trial.Key.String()), []step.Input{search}
	trial.Compute = func(ctx context.Context) (*Record, error) {
		records, err := search.Get(ctx)
		return records[s.fold], err
	}
}

// searchFor scores the folds, given the steps of the whole dataset.
func (s *ProjectionSteps) searchFor(ctx context.Context, folds []*Fold, variant stages.Spec) (map[*Fold]*Record, error) {
	x, err := s.Features.Get(ctx)
	if err != nil {
		return nil, err
	}
	index, leftOut := s.plan.Index(), slice.Map(folds, (*Fold).leftOut)
	scales := slices.Repeat([]float64{1}, len(folds))
	if s.input.Learns(s.place) && fit.ScoresGrowWithRows(variant) {
		if scales, err = project.ScalesWithout(ctx, x.Features, leftOut); err != nil {
			return nil, err
		}
	}
	type test struct{ fold, place int }
	var tests []test
	var probes []int
	tallies, classes := make([]*score.Tally, len(folds)), stages.Span(0, len(index.Classes))
	for i, f := range folds {
		tallies[i] = score.NewTally(slice.Pick(index.Labels, f.Test), classes)
		for place, row := range f.Test {
			tests = append(tests, test{i, place})
			probes = append(probes, row)
		}
	}
	err = fit.EachRowScore(ctx, variant, x.Features, probes, func(probe int, byRow []float64) {
		t, scores := tests[probe], stages.NewMatrix(1, len(classes))
		bestInClasses(scores.Data, byRow, index.Labels, leftOut[t.fold], scales[t.fold])
		tallies[t.fold].Add(t.place, scores, scores)
	})
	records, notes := make(map[*Fold]*Record, len(folds)), x.Notes()
	_, features := x.Features.Shape()
	for i, f := range folds {
		records[f] = &Record{Outcome: tallies[i].Outcome(), Features: features, Notes: notes}
	}
	return records, err
}

// bestInClasses sets each class's score to scale times the best of its rows', without some rows. It overwrites those rows' scores.
func bestInClasses(scores, byRow []float64, labels, without []int, scale float64) {
	for _, row := range without {
		byRow[row] = math.Inf(-1)
	}
	linalg.Fill(scores, math.Inf(-1))
	for row, class := range labels {
		scores[class] = max(scores[class], scale*byRow[row])
	}
}
