package results

import (
	"cmp"
	"context"
	"fmt"

	"github.com/zeebo/xxh3"

	"example.com/runpipe/internal/group"
	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/raw"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/plan"
	"example.com/runpipe/pipeline/result"
)

// contest is the choice among all the cells of one split.
type contest struct {
	run    *finishedRun
	places []int // of those cells in the run
}

// choose selects a cell for each fold. Ties go to the earlier cell.
// An inner fold has fewer images, so a cell may fail there alone, or there alone be the same as another. It is then passed over.
func (t contest) choose(ctx context.Context) *result.Selection {
	run, places := t.run, t.places
	s := run.SplitOf(run.cells[places[0]])
	selection := &result.Selection{Split: s.Name, Degrade: run.results[places[0]].Degrade, Choices: []result.Choice{}}
	cells := make([]config.Cell, len(s.Outer))
	passedOver, rivals := make([]error, len(places)), len(places)
	for fold, f := range s.Outer {
		if f.Untested() {
			continue
		}
		accuracies, failures := make([]float64, len(places)), make([]error, len(places))
		inside := make([]uint64, len(places))
		err := parallel.For(ctx, len(places), func(i int) error {
			accuracies[i], inside[i], failures[i] = t.accuracyInside(ctx, i, fold)
			return nil
		})
		t.barTheIndistinct(ctx, f, inside, failures)
		best, competed := -1, 0
		for i, failure := range failures {
			if failure != nil {
				passedOver[i] = cmp.Or(passedOver[i], failure)
				continue
			}
			competed++
			if best < 0 || accuracies[i] > accuracies[best] {
				best = i
			}
		}
		if err != nil || best < 0 {
			selection.Error = fmt.Sprintf("%s: every cell fails on the inner folds: %v", f.Title, cmp.Or(err, failures[0]))
			return selection
		}
		chosen := places[best]
		choice := result.Choice{Fold: fold, FoldName: f.Name, Cell: run.results[chosen].Cell, InnerAccuracy: accuracies[best]}
		selection.Choices = append(selection.Choices, choice)
		cells[fold] = run.cells[chosen]
		rivals = min(rivals, competed)
	}
	selection.Caveat = t.caveat(passedOver)
	if selection.Caveat != "" && rivals == 1 {
		selection.Choices = []result.Choice{}
		return selection
	}
	cellOn := func(fold int) config.Cell { return cells[fold] }
	p, err := Pool(ctx, run.Schedule, s, cellOn)
	if err == nil {
		selection.Summary, err = run.summarize(ctx, p, cellOn)
	}
	if err != nil {
		selection.Error = err.Error()
		return selection
	}
	t.checkInnerFolds(s, selection)
	return selection
}

// barTheIndistinct gives a failure to each cell whose every score on f's inner folds is an earlier cell's, though on f the two
// are different models. More dimensions than the inner folds have images are such a case. inside has the digests of those scores.
func (t contest) barTheIndistinct(ctx context.Context, f *plan.Fold, inside []uint64, failures []error) {
	run, places := t.run, t.places
	outside := func(i int) uint64 {
		record, err := run.Record(ctx, run.cells[places[i]], f)
		if err != nil {
			return 0 // The cell's own result reports it.
		}
		return digestOfScores(record)
	}
	competing := slice.Where(failures, func(err error) bool { return err == nil })
	for _, alike := range group.Items(competing, func(i int) uint64 { return inside[i] }) {
		first := run.results[places[alike[0]]]
		for _, i := range alike[1:] {
			if outside(i) != outside(alike[0]) {
				failures[i] = fmt.Errorf("they cannot tell it from %s with %s", first.Project, first.Fit)
			}
		}
	}
}

// digestOfScores is the same for two records in which every test has the same top score.
func digestOfScores(r *plan.Record) uint64 {
	if r.Outcome == nil {
		return xxh3.Hash(raw.Bytes(r.PairScores))
	}
	return xxh3.Hash(raw.Bytes(r.Outcome.Score))
}

// checkInnerFolds tells if shuffled inner folds proved far easier than the user's own folds. They have fewer images
// to learn from and should be harder, so they have then chosen for another task.
func (t contest) checkInnerFolds(s *plan.Split, selection *result.Selection) {
	const farEasier = 0.1 // above the top of the interval
	var inside float64
	for _, choice := range selection.Choices {
		inside += choice.InnerAccuracy / float64(len(selection.Choices))
	}
	if inside < selection.High+farEasier || !s.InnerIgnoresOuter(selection.Choices[0].Fold, t.run.Index()) {
		return
	}
	warning := fmt.Sprintf("The inner folds of --select had to be shuffled, and were far easier than the tests "+
		"(%.0f%% against %.0f%%), so they may have chosen badly. If the split keeps clips or sessions apart, "+
		"name them with --group, or give three folds or more.", 100*inside, 100*selection.Accuracy)
	if len(s.Outer) == 1 { // a published test set is often meant to be harder than its training set
		t.run.Log.Note(warning)
	} else {
		selection.Caveat = cmp.Or(selection.Caveat, warning)
	}
}

// caveat tells of the cells that have a result, and yet were passed over on the inner folds. It is empty if there are none.
func (t contest) caveat(failures []error) string {
	run, places := t.run, t.places
	var barred []int
	for i, failure := range failures {
		if failure != nil && run.results[places[i]].Summary != nil {
			barred = append(barred, i)
		}
	}
	if barred == nil {
		return ""
	}
	first := run.results[places[barred[0]]]
	return fmt.Sprintf("%d of the %d cells could not compete on the smaller inner folds (first: %s with %s: %v). "+
		"Train on more images, or fix the settings beforehand.",
		len(barred), len(places), first.Project, first.Fit, failures[barred[0]])
}

// accuracyInside returns how often the i-th cell is right inside the training rows of a fold, and a digest of its scores there.
func (t contest) accuracyInside(ctx context.Context, i, fold int) (accuracy float64, digest uint64, err error) {
	run, c := t.run, t.run.cells[t.places[i]]
	split := run.SplitOf(c)
	if split.TestsPairs() && split.Calibration == nil {
		decided, err := otherFolds{}.decide(ctx, run.Schedule, split, c)
		if err != nil {
			return 0, 0, err
		}
		own, err := run.Record(ctx, c, split.Outer[fold]) // Such a split has no smaller folds, on which cells could be more alike.
		if err != nil {
			return 0, 0, err
		}
		return decided.OnOthers[fold], digestOfScores(own), nil
	}
	if split.TestsPairs() {
		record, err := run.Record(ctx, c, split.Outer[fold].Calibration)
		if err != nil {
			return 0, 0, err
		}
		_, accuracy = split.Calibrate(fold, run.Index(), record.PairScores)
		return accuracy, digestOfScores(record), nil
	}
	correct, tested := 0, 0
	for _, inner := range split.Outer[fold].Inner {
		record, err := run.Record(ctx, c, inner)
		if err != nil {
			return 0, 0, err
		}
		digest += digestOfScores(record)
		tested += len(record.Outcome.Rank)
		for _, rank := range record.Outcome.Rank {
			if rank == 1 {
				correct++
			}
		}
	}
	return float64(correct) / float64(max(tested, 1)), digest, nil
}
