package score

import (
	"fmt"
	"slices"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
)

var disjoint = splitter{
	Description: stages.Description{
		Name: "disjoint", Help: "learn on some people, then enrol and identify the others", Version: 1,
		Keys: []stages.Key{foldsKey, seedKey, repeatsKey("1"), {
			Name: "gallery", Help: "the images that enrol each person", Kind: stages.Int, Default: "1", Min: 1,
		}},
	},
	unseen: true,
	assign: assignDisjoint,
}

// smallGallery is the number of people below which a note says how few a probe is chosen among.
const smallGallery = 10

func assignDisjoint(s stages.Spec, index *stages.Index, _ Options) (*Partition, error) {
	n, gallery, all := s.Int("n"), s.Int("gallery"), wholeDeck(index)
	if len(all.people) < 2*n {
		return nil, fmt.Errorf("%d people cannot fill %d folds with two each; lower n, or add people", len(all.people), n)
	}
	if err := stages.CheckFoldCount(n*s.Int("repeats"), index); err != nil {
		return nil, err
	}
	p := new(Partition)
	for repeat := range s.Int("repeats") {
		folds, unscored := all.disjointFolds(n, s.Int("seed"), repeat, func([]int) int { return gallery })
		p.Folds = append(p.Folds, folds...)
		p.Unscored += unscored
	}
	if !slices.ContainsFunc(p.Folds, hasTests) {
		return nil, fmt.Errorf("nothing is left to test: nobody has %s beyond those that enrol them; "+
			"lower gallery, or add images", all.unit())
	}
	p.note(index, untestedClasses(p.Folds, index), "no "+all.unit()+" beyond the gallery's, so enrolled but never tested")
	p.noteLeftOvers(all, "an enrolled image")
	if size := (len(all.people) + n - 1) / n; size < smallGallery {
		p.Notes = append(p.Notes, fmt.Sprintf("Each fold names its probes among at most %d people, which is easier than among all %d.",
			size, len(all.people)))
	}
	return p, nil
}

// disjointFolds cuts the [ring] of the deck's people into n runs. Each fold enrols the people of one run from
// their first images in the shuffled order, tests their other bundles, and learns from the other people.
func (d *deck) disjointFolds(n, seed, repeat int, gallery func(person []int) int) (folds []stages.Fold, unscored int) {
	order, people := d.shuffled(seed, repeat), ring(len(d.people), seed, repeat)
	for f := range n {
		places := people[f*len(people)/n : (f+1)*len(people)/n]
		roles, leftOver := order.takeFirst(slice.Pick(order.people, places), stages.Gallery, gallery)
		isOwn := d.classesAt(places)
		ownPicture, testedBundle := make([]bool, d.index.Len()), make([]bool, d.index.Len())
		for _, row := range d.rows {
			if isOwn[d.index.Labels[row]] {
				ownPicture[pictureOf(d.index, row)] = true
			}
			if roles[row] == stages.Test {
				testedBundle[d.bundleOf[row]] = true
			}
		}
		// This leaves out the fold's own people, and any of their pictures that is filed under somebody else as well.
		for _, row := range d.rows {
			if !ownPicture[pictureOf(d.index, row)] && !testedBundle[d.bundleOf[row]] {
				roles[row] = stages.Train
			}
		}
		folds = append(folds, foldOf(roles))
		unscored += leftOver
	}
	return folds, unscored
}
