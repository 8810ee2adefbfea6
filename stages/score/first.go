package score

import (
	"fmt"
	"slices"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
)

var first = splitter{
	Description: stages.Description{
		Name: "first", Help: "each person's first images train and the rest test", Version: 1,
		Keys: []stages.Key{trainKey("5")},
	},
	assign: func(s stages.Spec, index *stages.Index, _ Options) (*Partition, error) {
		// The files' order fixes this split, so twins do not move.
		return trainOnFirst(withoutTwins(index), s.Int("train"), 1, func(all *deck, _ int) *deck { return all })
	},
}

var random = splitter{
	Description: stages.Description{
		Name: "random", Help: "some of each person's images, drawn at random, train and the rest test", Version: 1,
		Keys: []stages.Key{trainKey("3"), repeatsKey("10"), seedKey},
	},
	assign: func(s stages.Spec, index *stages.Index, _ Options) (*Partition, error) {
		return trainOnFirst(index, s.Int("train"), s.Int("repeats"), func(all *deck, repeat int) *deck {
			return all.shuffled(s.Int("seed"), repeat)
		})
	},
}

func trainKey(byDefault string) stages.Key {
	return stages.Key{Name: "train", Help: "training images for each person", Kind: stages.Int, Default: byDefault, Min: 1}
}

// trainOnFirst makes a fold for each repeat, which trains on each person's first images in that repeat's order.
func trainOnFirst(index *stages.Index, train, repeats int, order func(all *deck, repeat int) *deck) (*Partition, error) {
	if err := stages.CheckFoldCount(repeats, index); err != nil {
		return nil, err
	}
	all, p := wholeDeck(index), new(Partition)
	for repeat := range repeats {
		dealt := order(all, repeat)
		roles, unscored := dealt.takeFirst(dealt.people, stages.Train, func([]int) int { return train })
		p.Folds = append(p.Folds, foldOf(roles))
		p.Unscored += unscored
	}
	untested, beyond, advice := untestedClasses(p.Folds, index), "images", "use --split kfold"
	if index.Groups != nil {
		beyond, advice = "group", "pass --group none"
	}
	if len(untested) == len(all.people) {
		return nil, fmt.Errorf("nothing is left to test: nobody has any %s beyond the %d images that train; lower train, or %s",
			beyond, train, advice)
	}
	p.note(index, untested, fmt.Sprintf("no %s beyond the %d that train, so trained on but never tested", beyond, train))
	p.noteLeftOvers(all, "a training image")
	return p, nil
}

// noteLeftOvers says why [deck.takeFirst] left tests unscored, if it did.
func (p *Partition) noteLeftOvers(d *deck, taken string) {
	why := "is a copy of " + taken + ". --keep-duplicates scores them too."
	if d.index.Groups != nil {
		why = "is a copy of " + taken + ", or in the group of one."
	}
	if p.Unscored > 0 {
		p.Notes = append(p.Notes, "Some tests are left unscored, since each "+why)
	}
}

// takeFirst returns a role for each row of some of the deck's people. Of each person, the wanted number of images get the
// given role, bundle by bundle. What is left of those bundles gets no role, and is counted. The other bundles are tested.
func (d *deck) takeFirst(people [][]int, role stages.Role, wanted func(person []int) int) (roles []stages.Role, unscored int) {
	roles = make([]stages.Role, d.index.Len())
	opened := make([]bool, d.index.Len()) // by bundle: whether any of its rows was taken
	for _, person := range people {
		// A bundle that an earlier person opened can no longer be tested, so it is used up first.
		leaders := slices.Concat(
			slice.Filter(person, func(leader int) bool { return opened[d.bundleOf[leader]] }),
			slice.Filter(person, func(leader int) bool { return !opened[d.bundleOf[leader]] }))
		for _, row := range d.firstImages(leaders, wanted(person)) {
			roles[row] = role
			opened[d.bundleOf[row]] = true
		}
	}
	for _, person := range people {
		for _, leader := range person {
			for _, row := range d.members(leader) {
				if !opened[d.bundleOf[row]] {
					roles[row] = stages.Test
				} else if roles[row] != role {
					unscored++
				}
			}
		}
	}
	return roles, unscored
}

// firstImages returns the first n of one person's rows in some bundles. It takes a copy only if the different pictures run out.
func (d *deck) firstImages(leaders []int, n int) []int {
	var pictures, copies []int
	seen := map[int]bool{}
	for _, leader := range leaders {
		if len(pictures) >= n {
			break
		}
		for _, row := range d.inDrawnOrder(d.members(leader)) {
			if picture := pictureOf(d.index, row); seen[picture] {
				copies = append(copies, row)
			} else {
				seen[picture] = true
				pictures = append(pictures, row)
			}
		}
	}
	return slice.First(append(pictures, copies...), n)
}
