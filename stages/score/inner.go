package score

import (
	"errors"
	"slices"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
)

// maxInnerFolds bounds the inner folds that are made from a user's own folds. Beyond it, several make one.
const maxInnerFolds = 10

// Inner splits the training rows of fold f again, so that settings can be chosen without its test rows.
// The inner folds are as like the outer one as they can be, and each has something to test:
//
//   - If the fold has a gallery, they enrol and identify some of its training people, and learn from the others.
//   - If the user fixed the folds, they are the user's other folds.
//   - Otherwise they are kfold with n = min(5, the smallest class), at least 2. A person's only image always trains.
//
// Twins stay on one side, and so do groups unless the outer fold itself cuts through them.
// A fold of pairs has no inner folds: its calibration fold serves as one, through [Partition.Calibrate].
func (p *Partition) Inner(f int, index *stages.Index, o Options) ([]stages.Fold, error) {
	outer := p.Folds[f]
	if outer.Pairs != nil {
		return nil, nil
	}
	index = o.apply(index)
	if _, _, cut := cutGroup(outer, index); cut {
		index = withoutGroups(index)
	}
	d := newDeck(index, outer.Train)
	if outer.Gallery != nil {
		if folds := testable(d.innerGalleries(outer), index); folds != nil {
			return folds, nil
		}
		return nil, errors.New("--select has nothing to choose by: to enrol some of the training people and learn from the others, " +
			"it needs four of them, and some with two " + d.unit())
	}
	if folds := testable(p.otherFolds(outer), index); folds != nil {
		return folds, nil
	}
	n := usualFolds
	for _, person := range d.people {
		n = max(2, min(n, len(person)))
	}
	testedIn := d.shuffled(1, 0).stratify(n, nil)
	for _, person := range d.people {
		if len(person) == 1 && !d.shared[d.bundleOf[person[0]]] {
			testedIn[person[0]] = neverTested
		}
	}
	if folds := testable(crossValidate(testedIn, n), index); folds != nil {
		return folds, nil
	}
	if index.Groups != nil {
		return nil, errors.New("--select has nothing to choose by: nobody has two groups in training; add some, or pass --group none")
	}
	return nil, errors.New("--select has nothing to choose by: nobody has two different training images; " +
		"train on more, as in --split random:train=3")
}

// InnerIgnoresOuter reports whether the user fixed the folds, and yet [Partition.Inner] has to shuffle the training images of
// fold f one by one. Whatever the user's folds keep apart, such as clips or sessions, then lies on both sides of the inner ones.
func (p *Partition) InnerIgnoresOuter(f int, index *stages.Index) bool {
	outer := p.Folds[f]
	if p.testedIn == nil || outer.Gallery != nil || p.otherFolds(outer) != nil {
		return false
	}
	_, _, cut := cutGroup(outer, index)
	return index.Groups == nil || cut
}

// testable drops the tests that would be unfair or impossible, and then the folds that are left with none.
func testable(folds []stages.Fold, index *stages.Index) (kept []stages.Fold) {
	dropTwins(folds, index)
	for _, fold := range folds {
		dropCutGroups(&fold, index)
		dropStrangers(&fold, index)
		if hasTests(fold) && countClasses(index, fold.Train) >= 2 {
			kept = append(kept, fold)
		}
	}
	return kept
}

// otherFolds cuts an outer fold's training rows as the user's own folds do. It returns nil if the user gave none.
func (p *Partition) otherFolds(outer stages.Fold) []stages.Fold {
	if p.testedIn == nil {
		return nil
	}
	testedIn, places := slices.Repeat([]int{unused}, len(p.testedIn)), map[int]int{}
	for _, row := range outer.Train {
		tester := p.testedIn[row]
		if tester < 0 {
			testedIn[row] = neverTested
			continue
		}
		if _, seen := places[tester]; !seen {
			places[tester] = len(places) % maxInnerFolds
		}
		testedIn[row] = places[tester]
	}
	if len(places) < 2 {
		return nil
	}
	return crossValidate(testedIn, min(len(places), maxInnerFolds))
}

// innerGalleries is the split disjoint on the deck. It enrols each person from as many
// images as the outer fold does on average, but leaves one to test where it can.
func (d *deck) innerGalleries(outer stages.Fold) []stages.Fold {
	n := min(usualFolds, len(d.people)/2)
	if n < 2 {
		return nil
	}
	enrolled := countClasses(d.index, outer.Gallery)
	each := (len(outer.Gallery) + enrolled/2) / enrolled
	folds, _ := d.disjointFolds(n, 1, 0, func(person []int) int {
		var pictures []int
		for _, leader := range person[:len(person)-1] {
			for _, row := range d.members(leader) {
				pictures = append(pictures, pictureOf(d.index, row))
			}
		}
		return max(1, min(each, len(slice.Distinct(pictures))))
	})
	return folds
}
