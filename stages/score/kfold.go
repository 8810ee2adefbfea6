package score

import (
	"errors"
	"fmt"
	"slices"

	"example.com/runpipe/stages"
)

var foldsKey = stages.Key{Name: "n", Help: "the number of folds", Kind: stages.Int, Default: "5", Min: 2, Max: 100_000}

var kfold = splitter{
	Description: stages.Description{
		Name: "kfold", Help: "stratified cross-validation: each image is tested once a repeat", Version: 1,
		Keys: []stages.Key{foldsKey, whenShuffled(seedKey), whenShuffled(repeatsKey("1")), {
			Name: "shuffle", Help: "false keeps the files' order, as scikit-learn does by default",
			Default: "true", Words: []string{"true", "false"},
		}},
	},
	assign: func(s stages.Spec, index *stages.Index, _ Options) (*Partition, error) {
		n, repeats, all := s.Int("n"), 1, groupAll(index)
		if shuffles(s) {
			repeats = s.Int("repeats")
		}
		p, err := startKFold(index, all, n, repeats)
		if err != nil {
			return nil, err
		}
		for repeat := range repeats {
			order := all
			if shuffles(s) {
				order = all.shuffled(s.Int("seed"), repeat)
			}
			p.Folds = append(p.Folds, crossValidate(stratify(order, n, index.Len()), n)...)
		}
		return p, nil
	},
}

var leaveOneOut = splitter{
	Description: stages.Description{Name: "loo", Help: "leave one out: a fold for each image", Version: 1},
	assign: func(_ stages.Spec, index *stages.Index, _ Options) (*Partition, error) {
		if err := checkSize(index.Len(), index); err != nil {
			return nil, err
		}
		return &Partition{Folds: crossValidate(stages.Span(0, index.Len()), index.Len())}, nil
	},
}

func shuffles(s stages.Spec) bool { return s.Text("shuffle") == "true" }

func whenShuffled(k stages.Key) stages.Key {
	k.Help += ", unless shuffle=false"
	k.Applies = shuffles
	return k
}

// startKFold returns a partition with no folds yet, if the dataset can be cut into n of them repeats times.
func startKFold(index *stages.Index, all groups, n, repeats int) (*Partition, error) {
	if n > index.Len() {
		return nil, fmt.Errorf("%d images cannot fill %d folds; lower n, or use --split loo", index.Len(), n)
	}
	p := new(Partition)
	p.note(index, all.smallerThan(n, index), fmt.Sprintf("fewer images than the %d folds, so tested in only some of them", n))
	return p, checkSize(n*repeats, index)
}

// In place of the fold that tests it, a row may have one of these.
const (
	unused      = -1
	neverTested = -2
)

// stratify returns the fold that tests each of a dataset's rows, as scikit-learn's StratifiedKFold does.
// Dealing all the rows round the folds, class after class, decides how many of a class each fold gets.
// The class is then cut, in order, into runs of those lengths.
func stratify(g groups, n, rows int) []int {
	testedIn := slices.Repeat([]int{unused}, rows)
	var folds []int
	dealt := 0
	for _, class := range g {
		folds = folds[:0]
		for range class {
			folds = append(folds, dealt%n)
			dealt++
		}
		slices.Sort(folds)
		for i, row := range class {
			testedIn[row] = folds[i]
		}
	}
	return testedIn
}

// crossValidate returns n folds. Each tests its own rows and trains on the others that are in use.
func crossValidate(testedIn []int, n int) []stages.Fold {
	folds := make([]stages.Fold, n)
	roles := make([]stages.Role, len(testedIn))
	for f := range folds {
		for row, tester := range testedIn {
			if tester == f {
				roles[row] = stages.Test
			} else if tester != unused {
				roles[row] = stages.Train
			}
		}
		folds[f] = foldOf(roles)
	}
	return folds
}

// Inner splits a fold's training rows, so that settings can be chosen without its test rows.
// It is kfold with n = min(5, the smallest class), at least 2, on those rows as a dataset of their own.
// A person's only image always trains, and folds with nothing to test are left out.
func Inner(fold stages.Fold, index *stages.Index, o Options) ([]stages.Fold, error) {
	g := groupRows(index, fold.Train)
	n := 5
	for _, rows := range g {
		n = max(2, min(n, len(rows)))
	}
	testedIn := stratify(g.shuffled(1, 0), n, index.Len())
	for _, rows := range g {
		if len(rows) == 1 {
			testedIn[rows[0]] = neverTested
		}
	}
	folds := crossValidate(testedIn, n)
	if !o.KeepDuplicates {
		dropTwins(folds, index)
	}
	folds = slices.DeleteFunc(folds, func(f stages.Fold) bool { return !hasTests(f) })
	if len(folds) == 0 {
		return nil, errors.New("--select has nothing to choose by: nobody has two different training images; " +
			"train on more, as in --split random:train=3")
	}
	return folds, nil
}
