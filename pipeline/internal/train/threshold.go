package train

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/plan"
	"example.com/runpipe/pipeline/internal/results"
	"example.com/runpipe/pipeline/internal/schedule"
	"example.com/runpipe/pipeline/model"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/score"
)

// thresholdSplit keeps each person out of training once, so that every image is tested as a stranger's.
const thresholdSplit = "openset"

// strangerFolds is enough for a fold's model to score much as the final one does, with nine tenths of its people.
const strangerFolds = 10

// threshold finds the score that a share of strangers' images would reach in a model of all the images.
//
// The open-set folds train on two thirds of the images, and that changes the scale of a model's scores:
// with Fisherfaces, their threshold lets in four times too many. So they only say how often known
// people are named, and the threshold comes from folds that hold out nothing but a few strangers.
func threshold(ctx context.Context, p *plan.Plan, falseAccept float64) (*model.Threshold, error) {
	if err := p.MakeSplits(); err != nil {
		return nil, err
	}
	if err := addStrangerSplit(p); err != nil {
		return nil, err
	}
	trials, err := schedule.Admit(p, p.Folds())
	if err != nil {
		return nil, err
	}
	if err := trials.Complete(ctx); err != nil {
		return nil, err
	}
	const openSet, strangersOnly = 0, 1
	t := &model.Threshold{FalseAccept: falseAccept}
	for split, s := range p.Splits {
		pooled, err := results.Pool(ctx, trials, s, results.Always(config.Cell{}))
		if err != nil {
			return nil, err
		}
		known, strangers := probesOf(p.Index(), s.Outer, pooled.Outcomes)
		// The final model knows more people for a stranger to resemble, and the chance grows about in proportion.
		share := float64(s.Outer[0].Classes) / float64(len(p.Index().Classes))
		least, err := cutOff(strangers, falseAccept, share)
		if err != nil {
			return nil, err
		}
		switch split {
		case openSet:
			t.Identified = identified(known, least)
		case strangersOnly:
			t.Score, t.Strangers = least, len(strangers)
		}
	}
	return t, nil
}

// addStrangerSplit adds folds that keep out a few people each, and train on all the images of the rest.
func addStrangerSplit(p *plan.Plan) error {
	index := p.Index()
	specs, err := score.Parse(fmt.Sprintf("openset:n=%d", min(strangerFolds, len(index.Classes))))
	if err != nil {
		return err
	}
	open, err := score.Split(specs[0], index, score.Options{})
	if err != nil {
		return err
	}
	whole := &score.Partition{OpenSet: true}
	for _, f := range open.Folds {
		present, _ := score.Classes(index, f.Train)
		known := func(row int) bool {
			_, found := slices.BinarySearch(present, index.Labels[row])
			return found
		}
		train := slices.DeleteFunc(stages.Span(0, index.Len()), func(row int) bool { return !known(row) })
		whole.Folds = append(whole.Folds, stages.Fold{Train: train, Test: slices.DeleteFunc(f.Test, known)})
	}
	return p.AddSplit("strangers", whole)
}

// A probe is one test of an image of a person, with its top candidate's score.
type probe struct {
	person int
	score  float64
	right  bool
}

func probesOf(index *stages.Index, folds []*plan.Fold, outcomes []*score.Outcome) (known, strangers []probe) {
	for i, f := range folds {
		for j, row := range f.Test {
			rank := outcomes[i].Rank[j]
			if a := (probe{index.Labels[row], outcomes[i].Score[j], rank == 1}); rank > 0 {
				known = append(known, a)
			} else {
				strangers = append(strangers, a)
			}
		}
	}
	return known, strangers
}

// cutOff returns the least score to accept, so that the strangers who pass stay two standard errors
// below the given share of the rate. If even one is too many for that, none passes.
//
// False accepts come by the person, since a look-alike passes with many images at once. So with x_p
// of person p's images passing, the standard error of their sum is about sqrt(sum of x_p^2).
func cutOff(strangers []probe, rate, share float64) (float64, error) {
	slices.SortStableFunc(strangers, func(a, b probe) int { return cmp.Compare(b.score, a.score) })
	scores, gaps := make([]float64, len(strangers)), float64(len(strangers)+1)
	passes, squares, allowed := map[int]int{}, 0, 0
	for i, a := range strangers {
		scores[i] = a.score
		squares += 2*passes[a.person] + 1
		passes[a.person]++
		if float64(i+1)+2*math.Sqrt(float64(squares)) < share*rate*gaps {
			allowed = i + 1
		}
	}
	return score.Threshold(scores, min(rate, float64(allowed+1)/gaps))
}

// identified returns the share of the probes that reach the least score with the right name.
func identified(known []probe, least float64) float64 {
	named := 0
	for _, a := range known {
		if a.right && a.score >= least {
			named++
		}
	}
	return float64(named) / float64(max(len(known), 1))
}
