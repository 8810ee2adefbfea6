package score

import (
	"errors"
	"fmt"
	"slices"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/natural"
)

var folders = splitter{
	Description: stages.Description{
		Name: "folders", Help: "the dataset's own train, gallery and test folders, or its column of roles", Version: 1,
	},
	hasGallery: func(index *stages.Index, _ Options) bool { return slices.Contains(index.Roles, stages.Gallery) },
	assign: func(_ stages.Spec, index *stages.Index, _ Options) (*Partition, error) {
		var fold stages.Fold
		if index.Roles != nil {
			fold = givenFold(index, index.Whole().Roles)
		}
		if len(fold.Enrolled()) == 0 || !hasTests(fold) {
			return nil, errors.New("the dataset does not have both a train and a test folder with images; use --split kfold")
		}
		return given(index, fold), nil
	},
}

// foldColumn is the column in which a dataset names its own folds.
const foldColumn = "fold"

// alwaysTrains is the fold of an image that no fold tests, as in scikit-learn's PredefinedSplit.
const alwaysTrains = "-1"

var byColumn = splitter{
	Description: stages.Description{
		Name: "by", Help: "a fold for each value of a column, which tests that value and trains on the others", Version: 1,
		Keys: []stages.Key{{Name: "column", Help: "a column of the dataset, such as a session", Kind: stages.Text, Required: true}},
	},
	assign: func(s stages.Spec, index *stages.Index, _ Options) (*Partition, error) {
		values, err := Column(index, s.Text("column"))
		if err != nil {
			return nil, err
		}
		folds, err := foldsByValue(index, values, s.Text("column") == foldColumn)
		if err != nil {
			return nil, err
		}
		return given(index, folds...), nil
	},
}

// foldsByValue makes a fold for each value, named after it. A row with no value takes no part.
// If the values are numbers of folds, the rows of [alwaysTrains] are never tested.
func foldsByValue(index *stages.Index, values []string, areFolds bool) ([]stages.Fold, error) {
	keptIn := func(value string) bool { return areFolds && value == alwaysTrains }
	names := slices.DeleteFunc(distinct(values), func(value string) bool { return value == "" || keptIn(value) })
	switch {
	case len(names) == 0:
		return nil, errors.New("no image has a value that puts it in a fold")
	case len(names) == 1 && !slices.ContainsFunc(values, keptIn):
		return nil, fmt.Errorf("every image is tested in fold %s, so none trains; it takes two values or more", names[0])
	}
	if err := stages.CheckFoldCount(len(names), index); err != nil {
		return nil, err
	}
	placeOf, testedIn := places(names), make([]int, len(values))
	for row, value := range values {
		switch {
		case value == "":
			testedIn[row] = unused
		case keptIn(value):
			testedIn[row] = neverTested
		default:
			testedIn[row] = placeOf[value]
		}
	}
	folds := crossValidate(testedIn, len(names))
	for f, name := range names {
		folds[f].Name = name
	}
	return folds, nil
}

// distinct returns each of the values once, in natural order.
func distinct(values []string) []string {
	return slices.SortedFunc(slices.Values(slice.Distinct(values)), natural.Compare)
}

// places returns the place of each name.
func places(names []string) map[string]int {
	placeOf := make(map[string]int, len(names))
	for place, name := range names {
		placeOf[name] = place
	}
	return placeOf
}

// given wraps folds that the user fixed, with notes on what they leave out. A gallery makes the split an open set,
// and a fold that has a gallery but nothing to train on learns from the gallery.
func given(index *stages.Index, folds ...stages.Fold) *Partition {
	p := &Partition{Folds: folds, testedIn: slices.Repeat([]int{neverTested}, index.Len())}
	used, retested := make([]bool, index.Len()), false
	for f := range folds {
		fold := &folds[f]
		if fold.Gallery != nil {
			p.OpenSet = true
			if len(fold.Train) == 0 {
				fold.Train, fold.Gallery = fold.Gallery, nil
			}
		}
		for _, row := range slices.Concat(fold.Train, fold.Gallery, fold.Test) {
			used[row] = true
		}
		for _, row := range fold.Test {
			retested = retested || p.testedIn[row] != neverTested
			p.testedIn[row] = f
		}
	}
	if retested {
		p.testedIn = nil
	}
	if idle := slice.Where(used, func(isUsed bool) bool { return !isUsed }); len(idle) > 0 {
		p.Notes = append(p.Notes, fmt.Sprintf("on neither side of the split, so taking no part: %d of %d images (first: %s)",
			len(idle), index.Len(), index.Paths[idle[0]]))
	}
	if p.OpenSet {
		p.noteGalleries(index)
	} else {
		p.note(index, untestedClasses(folds, index), "no test images, so trained on but never tested")
	}
	return p
}

// noteGalleries says how large a gallery is, and names the people whom a reader might not expect in a test of unseen people.
func (p *Partition) noteGalleries(index *stages.Index) {
	if fold := p.Folds[0]; fold.Gallery != nil && len(p.Folds) == 1 {
		p.Notes = append(p.Notes, fmt.Sprintf("The split learns from %d people, enrols %d from %d images, and tests %d probes.",
			countClasses(index, fold.Train), countClasses(index, fold.Gallery), len(fold.Gallery), len(fold.Test)))
	}
	var strangers, unenrolled, seen []int
	for _, fold := range p.Folds {
		enrolled, trained := hasRowsIn(index, fold.Enrolled()), hasRowsIn(index, fold.Train)
		for class, tested := range hasRowsIn(index, fold.Test) {
			if _, failed := slices.BinarySearch(fold.Unenrolled, class); tested && failed {
				unenrolled = append(unenrolled, class)
			} else if tested && !enrolled[class] {
				strangers = append(strangers, class)
			}
			if tested && trained[class] && fold.Gallery != nil {
				seen = append(seen, class)
			}
		}
	}
	slices.Sort(strangers)
	slices.Sort(seen)
	p.note(index, slice.Distinct(unenrolled), "only bad files in the gallery, so their probes count as misses")
	p.strangers = slices.Compact(strangers)
	p.note(index, p.strangers, "not in the gallery, so tested as strangers")
	p.note(index, slices.Compact(seen), "tested, but also among the people who are learned from")
}
