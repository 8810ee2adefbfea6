package load

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"example.com/runpipe/internal/group"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/natural"
	"example.com/runpipe/stages/load/internal/listfile"
	"example.com/runpipe/stages/load/internal/words"
)

// PairOptions says what becomes of a pair that names an image which the index lacks.
type PairOptions struct {
	// Skipped and Bad are the [Dataset]'s. A pair is left out with an image that was skipped by choice, and rejected with a bad one.
	Skipped, Bad []Skip
	// SkipBad takes an image that the dataset never had for a bad one. Otherwise that is an error.
	SkipBad bool
}

// PairList is a file of pairs that has been read.
type PairList struct {
	Folds   []stages.Fold // in natural order, with only their names and their pairs
	LeftOut int           // the pairs that are in none of them
	Notes   []string
}

// ReadPairs reads the pairs of a verification test: LFW's pairs.txt, or a list with the columns path1, path2, same
// and optionally fold. It adds the pairs that lack an image to the index's AbsentPairs.
func ReadPairs(file string, index *stages.Index, o PairOptions) (PairList, error) {
	list, err := readListWith(listfile.ParseStart, file, index.Paths)
	if err != nil {
		return PairList{}, err
	}
	if list.Header != nil {
		list.Rows = slices.Insert(list.Rows, 0, listfile.Row{Cells: list.Header})
	}
	read := readPairList
	if isLFW(list.Rows) {
		read = readLFWPairs
	}
	pathOf := func(s Skip) string { return s.Path }
	bad := slice.Map(o.Bad, pathOf)
	paths := slice.Distinct(slices.Concat(index.Paths, bad, slice.Map(o.Skipped, pathOf)))
	w, err := read(list, paths)
	if err != nil {
		return PairList{}, err
	}
	if err := w.checkNotTemplates(index, paths); err != nil {
		return PairList{}, err
	}
	if err := w.checkFound(paths, o.SkipBad); err != nil {
		return PairList{}, err
	}
	if err := w.takeVerdictsFromLabels(index); err != nil {
		return PairList{}, err
	}
	notes, listed := w.restoreFolds(), len(w.pairs)
	notes = append(notes, w.findRows(index, paths, len(slice.Distinct(slices.Concat(index.Paths, bad))))...)
	if len(w.pairs) == 0 {
		return PairList{}, errors.New("no pair has both its images in the dataset; runpipe inspect says what was left out")
	}
	return PairList{w.byFold(), listed - len(w.pairs), notes}, nil
}

// writtenPairs is the pairs as a file has them.
type writtenPairs struct {
	pairs  []stages.Pair // whose A and B are places in images, until [writtenPairs.findRows]
	folds  []string      // by pair; nil if the file has none
	images []writtenImage
	// lacksVerdicts says that the file does not tell which pairs show one person, so that the labels must.
	lacksVerdicts bool
}

// A writtenImage is an image that a file of pairs names.
type writtenImage struct {
	name  string
	line  int // the first that has it
	place int // among the known paths, or -1
}

// checkNotTemplates refuses pairs that name the values of a column, such as templates. Those are mostly numbers,
// as are the names of many files and of a table's rows, so they would be matched with images that have nothing to do with them.
func (w *writtenPairs) checkNotTemplates(index *stages.Index, paths []string) error {
	labels := stages.Column{Name: "label", Values: slice.Pick(index.Classes, index.Labels)}
	isInexact := func(image writtenImage) bool { return image.place < 0 || paths[image.place] != image.name }
	contradictsLabels := func(pair stages.Pair) bool {
		a, b := w.images[pair.A].place, w.images[pair.B].place
		return max(a, b) < index.Len() && pair.Same != (index.Labels[a] == index.Labels[b])
	}
	for _, c := range append(slices.Clip(index.Columns), labels) {
		values := placesOf(c.Values, wholeNumber)
		isNoValue := func(image writtenImage) bool {
			_, found := values[wholeNumber(image.name)]
			return !found
		}
		if len(values) == index.Len() || slices.ContainsFunc(w.images, isNoValue) {
			continue
		}
		if slices.ContainsFunc(w.images, isInexact) || w.lacksVerdicts || slices.ContainsFunc(w.pairs, contradictsLabels) {
			return fmt.Errorf("the pairs name values of the column %s, such as %q, and so seem to be pairs of templates; "+
				"pool each one's rows with --template %[1]s, or name the images by their whole paths", c.Name, w.images[0].name)
		}
	}
	return nil
}

// checkFound refuses an image that is not known, unless such images may be skipped. Even then they must be the exception.
func (w *writtenPairs) checkFound(paths []string, maySkip bool) error {
	missing := slice.Filter(w.images, func(image writtenImage) bool { return image.place < 0 })
	switch {
	case 2*len(missing) > len(w.images):
		return fmt.Errorf("line %d: the dataset has no image %q, and lacks most of the others too; its paths look like %s",
			missing[0].line, missing[0].name, paths[0])
	case len(missing) > 0 && !maySkip:
		return fmt.Errorf("line %d: the dataset has no image %q; its paths look like %s. "+
			"If it is missing or had no face, go on without it with --skip-bad, under which its pairs count as rejected",
			missing[0].line, missing[0].name, paths[0])
	}
	return nil
}

func (w *writtenPairs) takeVerdictsFromLabels(index *stages.Index) error {
	if !w.lacksVerdicts {
		return nil
	}
	for _, image := range w.images {
		if image.place < 0 || image.place >= index.Len() || index.Classes[index.Labels[image.place]] == "" {
			return fmt.Errorf("line %d: the list does not say which pairs show one person, and the dataset has no label for %q; "+
				"add the column same, with 1 for one person and 0 for two", image.line, image.name)
		}
	}
	for i, pair := range w.pairs {
		w.pairs[i].Same = index.Labels[w.images[pair.A].place] == index.Labels[w.images[pair.B].place]
	}
	return nil
}

// restoreFolds finds the folds of a list that has lost them. LFW, and the sets that copy it, have in each of ten folds
// some genuine pairs and then as many impostor pairs. Short runs, or very many, are more likely to be a person's each.
func (w *writtenPairs) restoreFolds() (notes []string) {
	const shortestRun, mostFolds = 10, 10
	each := slices.IndexFunc(w.pairs, func(pair stages.Pair) bool { return pair.Same != w.pairs[0].Same })
	if w.folds != nil || each < shortestRun || len(w.pairs)%(2*each) != 0 {
		return nil
	}
	count := len(w.pairs) / (2 * each)
	if count < 2 || count > mostFolds {
		return nil
	}
	folds := make([]string, len(w.pairs))
	for i, pair := range w.pairs {
		if (pair.Same == w.pairs[0].Same) != (i/each%2 == 0) {
			return nil
		}
		folds[i] = strconv.Itoa(i / (2 * each))
	}
	w.folds = folds
	return []string{fmt.Sprintf("The list names no folds, but it has %d blocks of %d pairs of each kind, as LFW's does, "+
		"so each block is taken for a fold.", count, each)}
}

// findRows turns the pairs' places into rows of the index. The known paths are the index's, then those
// of bad images, and from firstLeftOut on those of the images whose pairs are removed.
func (w *writtenPairs) findRows(index *stages.Index, paths []string, firstLeftOut int) (notes []string) {
	rows := slice.Map(w.images, func(image writtenImage) int { return image.place })
	isRow := func(place int) bool { return place >= 0 && place < index.Len() }
	pathOf := func(image int) string {
		if rows[image] < 0 {
			return w.images[image].name
		}
		return paths[rows[image]]
	}
	var absent []string
	kept, standIn, earlier := 0, 0, len(index.AbsentPairs)
	for i, written := range w.pairs {
		pair := stages.Pair{A: rows[written.A], B: rows[written.B], Same: written.Same}
		if max(pair.A, pair.B) >= firstLeftOut {
			continue
		}
		if !isRow(pair.A) || !isRow(pair.B) {
			for _, image := range []int{written.A, written.B} {
				index.AbsentPairs = append(index.AbsentPairs, pathOf(image))
				if isRow(rows[image]) {
					standIn = rows[image]
				} else {
					absent = append(absent, pathOf(image))
				}
			}
			pair.A, pair.B, pair.Absent = standIn, standIn, int32(len(index.AbsentPairs)/2)
		}
		if w.folds != nil {
			w.folds[kept] = w.folds[i]
		}
		w.pairs[kept], standIn = pair, pair.A
		kept++
	}
	w.pairs = w.pairs[:kept]
	if absent == nil {
		return nil
	}
	return []string{fmt.Sprintf("Counted as rejected, for an image that is missing or bad (--skip-bad): %s, with %s.",
		words.Count((len(index.AbsentPairs)-earlier)/2, "pair"), words.Some(slice.Distinct(absent)))}
}

func (w *writtenPairs) byFold() (folds []stages.Fold) {
	if w.folds == nil {
		return []stages.Fold{{Pairs: w.pairs}}
	}
	for _, places := range group.By(w.folds[:len(w.pairs)], unchanged) {
		folds = append(folds, stages.Fold{Name: w.folds[places[0]], Pairs: slice.Pick(w.pairs, places)})
	}
	slices.SortFunc(folds, func(a, b stages.Fold) int { return natural.Compare(a.Name, b.Name) })
	return folds
}
