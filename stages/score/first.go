package score

import (
	"fmt"

	"example.com/runpipe/stages"
)

var first = splitter{
	Description: stages.Description{
		Name: "first", Help: "each person's first images train and the rest test", Version: 1,
		Keys: []stages.Key{trainKey("5")},
	},
	assign: func(s stages.Spec, index *stages.Index, o Options) (*Partition, error) {
		// The files' order fixes this split, so twins do not move.
		return trainOnFirst(withoutTwins(index), o, s.Int("train"), 1, func(all *deck, _ int) *deck { return all })
	},
}

var random = splitter{
	Description: stages.Description{
		Name: "random", Help: "some of each person's images, drawn at random, train and the rest test", Version: 1,
		Keys: []stages.Key{trainKey("3"), repeatsKey("10"), seedKey},
	},
	assign: func(s stages.Spec, index *stages.Index, o Options) (*Partition, error) {
		return trainOnFirst(index, o, s.Int("train"), s.Int("repeats"), func(all *deck, repeat int) *deck {
			return all.shuffled(s.Int("seed"), repeat)
		})
	},
}

func trainKey(byDefault string) stages.Key {
	return stages.Key{Name: "train", Help: "training images for each person", Kind: stages.Int, Default: byDefault, Min: 1}
}

// trainOnFirst makes a fold for each repeat, which trains on each person's first pictures in that repeat's order.
func trainOnFirst(index *stages.Index, o Options, train, repeats int, order func(all *deck, repeat int) *deck) (*Partition, error) {
	if err := checkSize(repeats, index); err != nil {
		return nil, err
	}
	if o.DefaultGroups {
		index = withoutGroups(index) // the user asked for a number of images, which whole groups would exceed
	}
	all, p := wholeDeck(index), new(Partition)
	for repeat := range repeats {
		dealt := order(all, repeat)
		sides := dealt.takeFirst(dealt.people, stages.Train, func([]int) int { return train })
		roles := make([]stages.Role, index.Len())
		for row, bundle := range all.bundleOf {
			roles[row] = sides[bundle]
		}
		fold := foldOf(roles)
		dropStrangers(&fold, index) // who shares all their bundles with earlier people may have none in training
		p.Folds = append(p.Folds, fold)
	}
	untested, beyond := untestedClasses(p.Folds, index), "images"
	if index.Groups != nil {
		beyond = "group"
	}
	if len(untested) == len(all.people) {
		return nil, fmt.Errorf("nothing is left to test: nobody has any %s beyond the %d images that train; lower train, or use --split kfold", beyond, train)
	}
	p.note(index, untested, fmt.Sprintf("no %s beyond the %d that train, so trained on but never tested", beyond, train))
	return p, nil
}

// takeFirst returns a role for each bundle of some of the deck's people. A person's first bundles
// get the given role, until they hold the wanted number of pictures, and the rest are tested.
func (d *deck) takeFirst(people [][]int, role stages.Role, wanted func(person []int) int) []stages.Role {
	sides := make([]stages.Role, d.index.Len())
	for _, person := range people {
		missing := wanted(person)
		for _, row := range person {
			if sides[d.bundleOf[row]] == role { // an earlier person shares the bundle
				missing -= int(d.pictures[row])
			}
		}
		for _, row := range person {
			switch side := &sides[d.bundleOf[row]]; {
			case *side != stages.NoRole:
			case missing > 0:
				*side, missing = role, missing-int(d.pictures[row])
			default:
				*side = stages.Test
			}
		}
	}
	return sides
}
