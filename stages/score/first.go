package score

import (
	"fmt"
	"slices"

	"example.com/runpipe/stages"
)

var first = splitter{
	Description: stages.Description{
		Name: "first", Help: "each person's first images train and the rest test", Version: 1,
		Keys: []stages.Key{trainKey("5")},
	},
	assign: func(s stages.Spec, index *stages.Index, _ Options) (*Partition, error) {
		return trainOnFirst(index, s.Int("train"), 1, func(all groups, _ int) groups { return all })
	},
}

var random = splitter{
	Description: stages.Description{
		Name: "random", Help: "some of each person's images, drawn at random, train and the rest test", Version: 1,
		Keys: []stages.Key{trainKey("3"), repeatsKey("10"), seedKey},
	},
	assign: func(s stages.Spec, index *stages.Index, _ Options) (*Partition, error) {
		return trainOnFirst(index, s.Int("train"), s.Int("repeats"), func(all groups, repeat int) groups {
			return all.shuffled(s.Int("seed"), repeat)
		})
	},
}

func trainKey(byDefault string) stages.Key {
	return stages.Key{Name: "train", Help: "training images for each person", Kind: stages.Int, Default: byDefault, Min: 1}
}

// trainOnFirst makes a fold for each repeat, which trains on the first rows of each class in that repeat's order.
func trainOnFirst(index *stages.Index, train, repeats int, order func(all groups, repeat int) groups) (*Partition, error) {
	if err := checkSize(repeats, index); err != nil {
		return nil, err
	}
	all := groupAll(index)
	untested := all.smallerThan(train+1, index)
	if len(untested) == len(all) {
		return nil, fmt.Errorf("nothing is left to test: nobody has more than %d images; lower train, or use --split kfold", train)
	}
	p := new(Partition)
	p.note(index, untested, fmt.Sprintf("no images beyond the %d that train, so trained on but never tested", train))
	for repeat := range repeats {
		roles := slices.Repeat([]stages.Role{stages.Test}, index.Len())
		for _, rows := range order(all, repeat) {
			for _, row := range rows[:min(train, len(rows))] {
				roles[row] = stages.Train
			}
		}
		p.Folds = append(p.Folds, foldOf(roles))
	}
	return p, nil
}
