package score

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"

	"example.com/runpipe/stages"
)

const usualFolds = 5

var foldsKey = stages.Key{Name: "n", Help: "the number of folds", Kind: stages.Int, Default: strconv.Itoa(usualFolds), Min: 2, Max: 100_000}

var kfold = splitter{
	Description: stages.Description{
		Name: "kfold", Help: "stratified cross-validation: each image is tested once a repeat", Version: 1,
		Keys: []stages.Key{foldsKey, whenShuffled(seedKey), whenShuffled(repeatsKey("1")), {
			Name: "shuffle", Help: "false keeps the files' order, as scikit-learn does by default",
			Default: "true", Words: []string{"true", "false"},
		}, {
			Name: "stable", Help: "true keeps a person's folds the same when other people come and go",
			Default: "false", Words: []string{"true", "false"},
		}},
	},
	assign: assignKFold,
}

func assignKFold(s stages.Spec, index *stages.Index, _ Options) (*Partition, error) {
	n, seed, repeats, stable := s.Int("n"), s.Int("seed"), s.Int("repeats"), s.Text("stable") == "true"
	if !shuffles(s) {
		// The files' order fixes these folds, and moving a twin would make them differ from scikit-learn's.
		seed, repeats, index = 1, 1, withoutTwins(index)
	}
	all := wholeDeck(index)
	p, err := startKFold(all, n, repeats)
	if err != nil {
		return nil, err
	}
	for repeat := range repeats {
		order := all
		var firstFold func(place int) int
		if stable {
			byName := func(place int) []byte {
				return fmt.Appendf(nil, "%d %d %s ", seed, repeat, index.Classes[all.classOf(all.people[place])])
			}
			firstFold = func(place int) int {
				digest := sha256.Sum256(byName(place))
				return int(binary.BigEndian.Uint64(digest[:]) % uint64(n))
			}
			if shuffles(s) {
				order = all.sortedByHash(byName)
			}
		} else if shuffles(s) {
			order = all.shuffled(seed, repeat)
		}
		p.Folds = append(p.Folds, crossValidate(order.stratify(n, firstFold), n)...)
	}
	return p, p.dropUnknown(all)
}

var leaveOneOut = splitter{
	Description: stages.Description{Name: "loo", Help: "leave one out: a fold for each image, or for each group", Version: 1},
	assign: func(_ stages.Spec, index *stages.Index, _ Options) (*Partition, error) {
		all := wholeDeck(index)
		if err := stages.CheckFoldCount(all.bundles, index); err != nil {
			return nil, err
		}
		testedIn, n := slices.Repeat([]int{unused}, index.Len()), 0
		all.keepLonersInTraining(testedIn)
		for row, bundle := range all.bundleOf {
			if row == bundle && testedIn[row] == unused {
				testedIn[row] = n
				n++
			}
			testedIn[row] = testedIn[bundle]
		}
		p := &Partition{Folds: crossValidate(testedIn, n)}
		return p, p.dropUnknown(all)
	},
}

func shuffles(s stages.Spec) bool { return s.Text("shuffle") == "true" }

func whenShuffled(k stages.Key) stages.Key {
	k.Help += ", unless shuffle=false"
	k.Applies = shuffles
	return k
}

// startKFold returns a partition with no folds yet, if the deck can be cut into n of them repeats times.
func startKFold(all *deck, n, repeats int) (*Partition, error) {
	if n > all.bundles {
		return nil, fmt.Errorf("%d %s cannot fill %d folds; lower n, or use --split loo", all.bundles, all.unit(), n)
	}
	p, loners := new(Partition), all.smallerThan(2)
	small := slices.DeleteFunc(all.smallerThan(n), func(class int) bool {
		_, found := slices.BinarySearch(loners, class)
		return found
	})
	p.note(all.index, small, fmt.Sprintf("fewer %s than the %d folds, so tested in only some of them", all.unit(), n))
	return p, stages.CheckFoldCount(n*repeats, all.index)
}

// In place of the fold that tests it, a row may have one of these.
const (
	unused      = -1
	neverTested = -2 // it trains in every fold
)

// stratify returns the fold that tests each of the dataset's rows, as scikit-learn's StratifiedKFold does.
// Dealing all the bundles round the folds, person after person, decides how many of a person's each fold gets.
// The person's bundles are then cut, in order, into runs of those lengths.
//
// If firstFold is not nil, it says where the dealing starts for each person, who then does not depend on the others.
func (d *deck) stratify(n int, firstFold func(place int) int) []int {
	byBundle := slices.Repeat([]int{unused}, d.index.Len())
	var free, taken, folds []int
	next := 0
	for place, person := range d.people {
		free, taken, folds = free[:0], taken[:0], folds[:0]
		for _, row := range person {
			if bundle := d.bundleOf[row]; byBundle[bundle] == unused {
				free = append(free, bundle)
			} else {
				taken = append(taken, byBundle[bundle]) // an earlier person shares the bundle
			}
		}
		if firstFold != nil {
			next = firstFold(place)
		}
		for ; len(folds) < len(free); next++ {
			if len(person) > n || !slices.Contains(taken, next%n) {
				folds = append(folds, next%n)
			}
		}
		slices.Sort(folds)
		for i, bundle := range free {
			byBundle[bundle] = folds[i]
		}
	}
	d.keepLonersInTraining(byBundle)
	testedIn := slices.Repeat([]int{unused}, d.index.Len())
	for _, row := range d.rows {
		testedIn[row] = byBundle[d.bundleOf[row]]
	}
	return testedIn
}

// keepLonersInTraining marks as never tested the bundle of each person who has no other, such as a single clip.
// Testing it would leave nothing to know the person by. A dataset without twins and groups is left as scikit-learn deals it.
func (d *deck) keepLonersInTraining(byBundle []int) {
	if d.bundles == len(d.rows) && d.index.Groups == nil {
		return
	}
	for _, person := range d.people {
		if bundle := d.bundleOf[person[0]]; len(person) == 1 && !d.shared[bundle] {
			byBundle[bundle] = neverTested
		}
	}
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

// dropUnknown finishes a split that dealt bundles. A person whose bundles all fell on the test side of a fold cannot
// be named there, through no fault of the user's, so those tests are dropped. A note names who is then never tested.
func (p *Partition) dropUnknown(d *deck) error {
	if d.bundles == len(d.rows) && d.index.Groups == nil {
		return nil
	}
	for f := range p.Folds {
		p.Unscored += dropStrangers(&p.Folds[f], d.index)
	}
	untested := untestedClasses(p.Folds, d.index)
	if len(untested) == len(d.people) {
		advice := "remove the copies, or score them anyway with --keep-duplicates"
		if d.index.Groups != nil {
			advice = "group by another column, or pass --group none"
		}
		return fmt.Errorf("nothing is left to test: nobody has enough %s to train on some and test the others; %s", d.unit(), advice)
	}
	p.note(d.index, untested, "too few "+d.unit()+" to train on some and test the others, so never tested")
	return nil
}
