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

// assignOpenSet stands the people in a [ring]. Of L people, fold f keeps out those
// from place f L / n on, and splits the others' images as kfold does.
func assignOpenSet(s stages.Spec, index *stages.Index, _ Options) (*Partition, error) {
	n, seed, all := s.Int("n"), s.Int("seed"), wholeDeck(index)
	p, err := startKFold(all, n, s.Int("repeats"))
	if err != nil {
		return nil, err
	}
	p.OpenSet = true
	p.note(index, all.smallerThan(2), "fewer than two "+all.unit()+", so a stranger wherever tested")
	for repeat := range s.Int("repeats") {
		testedIn, people := all.shuffled(seed, repeat).stratify(n, nil), ring(len(all.people), seed, repeat)
		for f := range n {
			start := f * len(people) / n
			strangers := (f+1)*len(people)/n - start
			if s.Has("strangers") {
				strangers = max(1, int(math.Round(s.Float("strangers")*float64(len(people)))))
			}
			if len(people)-strangers < 2 {
				return nil, fmt.Errorf("keeping out %d of %d people leaves fewer than two to train on; "+
					"an open set needs three people or more, and a share such as strangers=0.2", strangers, len(people))
			}
			fold := all.openFold(testedIn, f, slices.Concat(people[start:], people[:start])[:strangers])
			p.Unscored += dropCutGroups(&fold, index) // a stranger may share a group with known people who train
			p.Folds = append(p.Folds, fold)
		}
	}
	return p, nil
}

// openFold is fold f of a cross-validation, with the people at the places keptOut moved to its test side.
func (d *deck) openFold(testedIn []int, f int, keptOut []int) stages.Fold {
	isStranger, roles := d.classesAt(keptOut), make([]stages.Role, len(testedIn))
	for row, tester := range testedIn {
		roles[row] = stages.Train
		if tester == f || isStranger[d.index.Labels[row]] {
			roles[row] = stages.Test
		}
	}
	return foldOf(roles)
}

// classesAt says, by class, who stands at the given places in the deck.
func (d *deck) classesAt(places []int) []bool {
	chosen := make([]bool, len(d.index.Classes))
	for _, place := range places {
		chosen[d.classOf(d.people[place])] = true
	}
	return chosen
}

// strangerFolds is enough for a fold's model to score much as the final one does, with nine tenths of its people.
const strangerFolds = 10

// StrangerSplits returns the two splits with which a model of the whole dataset gets a threshold for strangers.
//
// open is the split openset, and says how often known people are named. Its folds train on two thirds of the images,
// which changes the scale of a model's scores. So the threshold comes from strangers, whose folds keep out a few people
// each, test only them, and train on all the images of the rest. Both keep twins and groups on one side.
// If the dataset has folds of its own and no groups, each person's images in one of those folds count as a group.
func StrangerSplits(index *stages.Index, o Options) (open, strangers *Partition, err error) {
	if index.Groups == nil && hasFoldColumn(index) {
		keys := slices.Clone(index.Column(foldColumn))
		for row, class := range index.Labels {
			keys[row] = fmt.Sprint(class, " ", keys[row])
		}
		grouped := *index
		grouped.Groups = groupsOf(keys)
		index = &grouped
	}
	bundles := wholeDeck(o.apply(index)).bundles
	split := func(n int) (*Partition, error) {
		return Split(mustParse(fmt.Sprintf("%s:n=%d", openSet.Name, max(2, min(n, bundles)))), index, o)
	}
	if open, err = split(usualFolds); err != nil {
		return nil, nil, err
	}
	few, err := split(min(strangerFolds, len(index.Classes)))
	if err != nil {
		return nil, nil, err
	}
	strangers = &Partition{OpenSet: true}
	for _, fold := range few.Folds {
		known := hasRowsIn(index, fold.Train)
		isKnown := func(row int) bool { return known[index.Labels[row]] }
		fold.Test = slices.DeleteFunc(fold.Test, isKnown)
		fold.Train = rowsApartFrom(o.apply(index), fold.Test, isKnown)
		strangers.Folds = append(strangers.Folds, fold)
	}
	return open, strangers, nil
}
