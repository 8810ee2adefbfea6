package score

import (
	"errors"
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
	if err := checkSize(n*s.Int("repeats"), index); err != nil {
		return nil, err
	}
	p := new(Partition)
	for repeat := range s.Int("repeats") {
		p.Folds = append(p.Folds, all.disjointFolds(n, s.Int("seed"), repeat, func([]int) int { return gallery })...)
	}
	if !slices.ContainsFunc(p.Folds, hasTests) {
		return nil, errors.New("nothing is left to test: nobody has " + all.unit() + " beyond those that enrol them; lower gallery, or add images")
	}
	p.note(index, untestedClasses(p.Folds, index), "no "+all.unit()+" beyond the gallery's, so enrolled but never tested")
	if size := (len(all.people) + n - 1) / n; size < smallGallery {
		p.Notes = append(p.Notes, fmt.Sprintf("Each fold names its probes among at most %d people, which is easier than among all %d.", size, len(all.people)))
	}
	return p, nil
}

// disjointFolds cuts the [ring] of the deck's people into n runs. Each fold enrols the people of one run from
// their first pictures in the shuffled order, tests the rest of theirs, and learns from the other people.
func (d *deck) disjointFolds(n, seed, repeat int, gallery func(person []int) int) []stages.Fold {
	order, people := d.shuffled(seed, repeat), ring(len(d.people), seed, repeat)
	folds := make([]stages.Fold, n)
	for f := range folds {
		places := people[f*len(people)/n : (f+1)*len(people)/n]
		isOwn, sides := d.classesAt(places), d.takeFirst(slice.Pick(order.people, places), stages.Gallery, gallery)
		roles, ownPicture := make([]stages.Role, d.index.Len()), make([]bool, d.index.Len())
		for _, row := range d.rows {
			switch side := sides[d.bundleOf[row]]; {
			case isOwn[d.index.Labels[row]]:
				roles[row], ownPicture[pictureOf(d.index, row)] = side, true
			case side != stages.Test:
				roles[row] = stages.Train
			}
		}
		folds[f] = foldOf(roles)
		// One of the fold's own pictures may be filed under somebody else as well.
		folds[f].Train = slices.DeleteFunc(folds[f].Train, func(row int) bool { return ownPicture[pictureOf(d.index, row)] })
		dropStrangers(&folds[f], d.index)
	}
	return folds
}
