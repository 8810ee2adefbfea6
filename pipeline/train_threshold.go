package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/plan"
	"example.com/runpipe/pipeline/internal/results"
	"example.com/runpipe/pipeline/internal/schedule"
	"example.com/runpipe/pipeline/model"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/score"
)

// fewPeople is the number of people below which they are too few to stand in for each other's strangers without further care.
const fewPeople = 10

// strangerThreshold finds the score that a share of strangers' images would reach in the model of the fold whole.
//
// The open-set folds train on two thirds of the images, and that changes the scale of a model's scores:
// with Fisherfaces, their threshold lets in four times too many. So they only say how often known
// people are named, and the threshold comes from folds that hold out nothing but a few strangers.
func strangerThreshold(ctx context.Context, p *plan.Plan, whole *plan.Fold, falseAccept float64) (*model.Threshold, error) {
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
		pooled, err := results.Pool(ctx, trials, s, results.SameCell(config.Cell{}))
		if err != nil {
			return nil, err
		}
		known, strangers := probesOf(p.Index(), s.Outer, pooled.Outcomes)
		// The final model knows more people for a stranger to resemble, and the chance grows about in proportion.
		share := float64(s.Outer[0].TrainClassCount) / float64(whole.TrainClassCount)
		least, err := leastAcceptedScore(strangers, falseAccept, share)
		if err != nil {
			return nil, err
		}
		if people := whole.TrainClassCount; people < fewPeople {
			least = max(least, likelyHighestScore(strangers, people, share*falseAccept))
		}
		switch split {
		case openSet:
			t.Identified = identified(known, least)
		case strangersOnly:
			t.Score, t.Strangers = least, len(strangers)
		}
	}
	if t.Identified < 0.5 {
		p.Log.Note(fmt.Sprintf("This threshold may turn away most of the people whom the model knows: cross-validation named only %.0f%% "+
			"of their images. Add people or images, raise --false-accept, or leave it out to name every face.", 100*t.Identified))
	}
	return t, nil
}

// adaptRecipeToFewPeople gives a recipe for images a classifier whose threshold holds with few people. A fit that the user named stays.
//
// Among L people there are only L-1 coordinates, and with so few some stranger lies at a small angle to anybody, however far away.
// And the scores of plda rise with each person that it learns from, so its folds would set too low a threshold.
func adaptRecipeToFewPeople(d *plan.Draft, whole *plan.Fold) error {
	name := d.Grid.Fit(0).Name()
	if !d.FitsAreDefaults || whole.TrainClassCount >= fewPeople || name != "ridge" && name != "plda" {
		return nil
	}
	d.Fit = []string{"ridge:lambda=0.1:metric=euclidean"}
	d.Log.Note(fmt.Sprintf("With fewer than %d people, --fit %s tells strangers apart better, so it takes the place of the recipe's.",
		fewPeople, d.Fit[0]))
	return d.Grid.Set(config.Fit, d.Fit)
}

// addStrangerSplits adds the two splits of [score.StrangerSplits], made of a fold's training rows alone.
func addStrangerSplits(d *plan.Draft, whole *plan.Fold) error {
	if whole.Gallery != nil {
		return config.Usagef("--false-accept needs a model that is trained on the people whom it names, and this dataset has a gallery " +
			"apart from its training images; add --all, or train on the gallery alone")
	}
	options, err := d.SplitOptions()
	if err != nil {
		return err
	}
	rows := whole.Train
	open, strangers, err := score.StrangerSplits(d.Index().Subset(rows), options)
	if err != nil {
		return fmt.Errorf("--false-accept: %w", err)
	}
	for _, partition := range []*score.Partition{open, strangers} {
		partition.Twins, partition.Notes = nil, nil // they would be about folds that the user never sees
		for i, f := range partition.Folds {
			partition.Folds[i].Train, partition.Folds[i].Test = slice.Pick(rows, f.Train), slice.Pick(rows, f.Test)
		}
		if err := d.AddSplit("strangers", partition); err != nil {
			return err
		}
	}
	return nil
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
			a := probe{index.Labels[row], outcomes[i].Score[j], rank == 1}
			if rank > 0 {
				known = append(known, a)
			} else {
				strangers = append(strangers, a)
			}
		}
	}
	return known, strangers
}

// leastAcceptedScore returns the least score to accept, so that the strangers who pass stay two standard errors
// below the given share of the rate. If even one is too many for that, none passes.
//
// False accepts come by the person, since a look-alike passes with many images at once. So with x_p
// of person p's images passing, the standard error of their sum is about sqrt(sum of x_p^2).
func leastAcceptedScore(strangers []probe, rate, share float64) (float64, error) {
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

// likelyHighestScore returns the score that a new stranger passes at the given rate, if scores are normal and each of the
// P people counts as one draw: mean + t(1 - rate, P - 1) sd sqrt(1 + 1/P).
//
// The strangers' own top score will not do for a few people: the next stranger outdoes them all as often as once in P + 1 times.
func likelyHighestScore(strangers []probe, people int, rate float64) float64 {
	mean, sd := stat.MeanStdDev(slice.Map(strangers, func(a probe) float64 { return a.score }), nil)
	t := distuv.StudentsT{Sigma: 1, Nu: float64(people - 1)}
	return mean + t.Quantile(1-rate)*sd*math.Sqrt(1+1/float64(people))
}

// identified returns the share of the probes that reach the least score with the right name.
func identified(known []probe, least float64) float64 {
	named := slice.Filter(known, func(a probe) bool { return a.right && a.score >= least })
	return float64(len(named)) / float64(max(len(known), 1))
}
