package score

import (
	"fmt"
	"math"
	"slices"

	"example.com/runpipe/stages"
)

var openSet = splitter{
	Description: stages.Description{
		Name: "openset", Help: "kfold, with some people kept out of each fold's training and tested as strangers", Version: 1,
		Keys: []stages.Key{foldsKey, seedKey, repeatsKey("1"), {
			Name: "strangers", Help: "the share of the people that a fold keeps out; unset, 1/n, so that each is a stranger once",
			Kind: stages.Float, Positive: true, Max: 1,
		}},
	},
	assign: assignOpenSet,
}

// assignOpenSet stands the people in a ring, in the order of the SHA-256 of "<seed> <repeat> <class>".
// Of L people, fold f keeps out those from place f L / n on, and splits the others' images as kfold does.
func assignOpenSet(s stages.Spec, index *stages.Index, _ Options) (*Partition, error) {
	n, seed, all := s.Int("n"), s.Int("seed"), groupAll(index)
	p, err := startKFold(index, all, n, s.Int("repeats"))
	if err != nil {
		return nil, err
	}
	p.OpenSet = true
	p.note(index, all.smallerThan(2, index), "a single image, so a stranger wherever it is tested")
	for repeat := range s.Int("repeats") {
		testedIn := stratify(all.shuffled(seed, repeat), n, index.Len())
		ring := hashOrder(len(all), fmt.Appendf(nil, "%d %d ", seed, repeat))
		for f := range n {
			start := f * len(ring) / n
			strangers := (f+1)*len(ring)/n - start
			if s.Has("strangers") {
				strangers = max(1, int(math.Round(s.Float("strangers")*float64(len(ring)))))
			}
			if len(ring)-strangers < 2 {
				return nil, fmt.Errorf("keeping out %d of %d people leaves fewer than two to train on; "+
					"an open set needs three people or more, and a share such as strangers=0.2", strangers, len(ring))
			}
			keptOut := slices.Concat(ring[start:], ring[:start])[:strangers]
			p.Folds = append(p.Folds, openFold(all, testedIn, f, keptOut))
		}
	}
	return p, nil
}

// openFold is fold f of a cross-validation, with all the rows of the classes keptOut moved to its test side.
func openFold(all groups, testedIn []int, f int, keptOut []int) stages.Fold {
	roles := slices.Repeat([]stages.Role{stages.Train}, len(testedIn))
	for row, tester := range testedIn {
		if tester == f {
			roles[row] = stages.Test
		}
	}
	for _, class := range keptOut {
		for _, row := range all[class] {
			roles[row] = stages.Test
		}
	}
	return foldOf(roles)
}
