package score

import (
	"errors"
	"fmt"
	"slices"

	"example.com/runpipe/internal/prose"
	"example.com/runpipe/internal/spec"
	"example.com/runpipe/stages"
)

// Partition is a dataset cut into folds.
type Partition struct {
	// Folds each train on two people or more. A fold whose test images are all twins keeps its place
	// and has an empty Test: there is no need to fit it, and its [Outcome] may be nil.
	Folds []stages.Fold
	// OpenSet says that some tested people are kept out of training on purpose.
	OpenSet bool
	// Twins are the test images taken out of the folds.
	Twins []Twin
	// Notes name the people and images that the split treats differently. They do not mention Twins.
	Notes []string
}

// Twin is a test row left unscored because a training row of its fold has the same pixels.
type Twin struct{ Fold, Test, Train int }

// Options are what a split needs beyond its SPEC.
type Options struct {
	// KeepDuplicates scores test images even if they have a twin in training.
	KeepDuplicates bool
	// Listed holds the rows of the file that file:path=F names.
	Listed []stages.Listed
	// LeftOut holds the paths of images that were left out of the dataset. Listed may name them.
	LeftOut []string
}

// Split cuts a dataset into the folds that s describes.
func Split(s stages.Spec, index *stages.Index, o Options) (*Partition, error) {
	p, err := spec.Find(methods, s).assign(s, index, o)
	if err == nil {
		err = p.finish(index, o)
	}
	if err != nil {
		return nil, fmt.Errorf("--split %s: %w", s, err)
	}
	return p, nil
}

// finish takes the twins out of the test sets and refuses folds that cannot be scored.
func (p *Partition) finish(index *stages.Index, o Options) error {
	if !o.KeepDuplicates {
		p.Twins = dropTwins(p.Folds, index)
	}
	if !slices.ContainsFunc(p.Folds, hasTests) {
		return errors.New("nothing is left to test: every test image has a pixel-identical twin in training; " +
			"remove the copies, or score them anyway with --keep-duplicates")
	}
	var absent []int
	fewest, knownTests := len(index.Classes), 0
	trained := make([]bool, len(index.Classes))
	for _, fold := range p.Folds {
		clear(trained)
		present, _ := Classes(index, fold.Train)
		for _, class := range present {
			trained[class] = true
		}
		fewest = min(fewest, len(present))
		for _, row := range fold.Test {
			if class := index.Labels[row]; trained[class] {
				knownTests++
			} else if !p.OpenSet {
				absent = append(absent, class)
			}
		}
	}
	slices.Sort(absent)
	switch {
	case len(absent) > 0:
		return fmt.Errorf("tested but absent from training: %s; give each a training image, or leave them out "+
			"with --exclude or --min-per-class; --split openset tests strangers", people(index, slices.Compact(absent)))
	case fewest < 2:
		return errors.New("a fold trains on fewer than two people; put at least two in every fold's training set")
	case knownTests == 0:
		return errors.New("only strangers are left to test; the known people need two different images each")
	}
	return nil
}

func hasTests(fold stages.Fold) bool { return len(fold.Test) > 0 }

// dropTwins removes from each fold's Test the rows that have a twin in its Train, and returns them.
func dropTwins(folds []stages.Fold, index *stages.Index) []Twin {
	if index.Twins == nil {
		return nil
	}
	var twins []Twin
	trainedCopy := make([]int, index.Len()) // by picture: 1 + its first training row, or 0
	for f, fold := range folds {
		clear(trainedCopy)
		for _, row := range slices.Backward(fold.Train) {
			trainedCopy[index.Twins[row]] = 1 + row
			if index.Mirrors != nil {
				trainedCopy[index.Twins[index.Mirrors[row]]] = 1 + row
			}
		}
		kept := fold.Test[:0]
		for _, row := range fold.Test {
			if twin := trainedCopy[index.Twins[row]]; twin > 0 {
				twins = append(twins, Twin{Fold: f, Test: row, Train: twin - 1})
			} else {
				kept = append(kept, row)
			}
		}
		folds[f].Test = kept
	}
	return twins
}

// Classes returns the dataset's classes that the rows train hold, in rising order, and each row's place among them.
func Classes(index *stages.Index, train []int) (present, labels []int) {
	place := make([]int, len(index.Classes))
	for _, row := range train {
		place[index.Labels[row]] = 1
	}
	for class, held := range place {
		if held == 1 {
			place[class] = len(present)
			present = append(present, class)
		}
	}
	labels = make([]int, len(train))
	for i, row := range train {
		labels[i] = place[index.Labels[row]]
	}
	return present, labels
}

// foldOf gathers the rows that have each role.
func foldOf(roles []stages.Role) stages.Fold {
	var count [stages.Gallery + 1]int
	for _, role := range roles {
		count[role]++
	}
	fold := stages.Fold{Train: make([]int, 0, count[stages.Train]), Test: make([]int, 0, count[stages.Test])}
	for row, role := range roles {
		switch role {
		case stages.Train:
			fold.Train = append(fold.Train, row)
		case stages.Test:
			fold.Test = append(fold.Test, row)
		}
	}
	return fold
}

// maxFoldRows bounds folds x images, since every fold lists its rows: this many take 512 MiB.
const maxFoldRows = 1 << 26

func checkSize(folds int, index *stages.Index) error {
	if most := maxFoldRows / max(index.Len(), 1); folds > most {
		return fmt.Errorf("%d folds are too many for %d images (at most %d); use fewer, as in --split kfold:n=10",
			folds, index.Len(), most)
	}
	return nil
}

// note adds a note about some classes, if there are any.
func (p *Partition) note(index *stages.Index, classes []int, what string) {
	if len(classes) > 0 {
		p.Notes = append(p.Notes, what+": "+people(index, classes))
	}
}

// people names the first few of some classes.
func people(index *stages.Index, classes []int) string {
	return prose.FewOf(index.Classes, classes, 10)
}
