package load

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/table"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/natural"
	"example.com/runpipe/stages/load/internal/listfile"
	"example.com/runpipe/stages/load/internal/vocab"
	"example.com/runpipe/stages/load/internal/words"
)

// ReadPairs reads the pairs of a verification test: LFW's pairs.txt, or a list with the columns path1, path2, same
// and optionally fold. It returns the file's folds in natural order, with only their names and their pairs.
// A pair that names one of the images leftOut is skipped, and counted.
func ReadPairs(file string, index *stages.Index, leftOut []string) (folds []stages.Fold, skipped int, err error) {
	list, err := readListAbout(file, index.Paths)
	if err != nil {
		return nil, 0, err
	}
	rows := list.Rows
	if list.Header != nil {
		rows = slices.Insert(rows, 0, listfile.Row{Cells: list.Header})
	}
	read := readPairList
	if isLFW(rows) {
		read = readLFWPairs
	}
	listed, err := read(rows, slices.Concat(index.Paths, leftOut))
	if err != nil {
		return nil, 0, err
	}
	if isLFW(rows) && len(list.Titles) == 1 { // pairsDevTest.txt starts with the number of pairs of each kind
		if each, err := strconv.Atoi(list.Titles[0].Cell(0)); err == nil && len(listed) != 2*each {
			return nil, 0, fmt.Errorf("the first line promises 2 x %d pairs, and %d pairs follow; restore the file, or remove that line",
				each, len(listed))
		}
	}
	byFold := map[string][]stages.Pair{}
	for _, l := range listed {
		if max(l.A, l.B) >= index.Len() {
			skipped++
		} else {
			byFold[l.fold] = append(byFold[l.fold], l.Pair)
		}
	}
	if len(byFold) == 0 {
		return nil, 0, errors.New("no pair has both its images in the dataset; runpipe inspect says what was left out")
	}
	for _, name := range slices.SortedFunc(maps.Keys(byFold), natural.Compare) {
		folds = append(folds, stages.Fold{Name: name, Pairs: byFold[name]})
	}
	return folds, skipped, nil
}

// A listedPair is a line of a file of pairs. Its A and B are places in a list of paths.
type listedPair struct {
	stages.Pair
	fold string
}

// pairColumns are the places of a list's columns, with -1 for a fold column that is not there.
type pairColumns struct{ first, second, same, fold int }

// findPairColumns reads a list's header and returns the rows below it. Without a header,
// the columns are path1, path2, same and fold, or else same, path1 and path2.
func findPairColumns(rows []listfile.Row) (pairColumns, []listfile.Row, error) {
	for i, row := range slice.First(rows, table.TitleLines) {
		c := pairColumns{same: vocab.Verdict.In(row.Cells), fold: vocab.Fold.In(row.Cells)}
		c.first, c.second = vocab.PairImages(row.Cells)
		if c.first < 0 || c.second < 0 {
			continue
		}
		if c.same < 0 {
			return c, nil, fmt.Errorf("the list has the columns %s; add the column same, with 1 for one person and 0 for two",
				strings.Join(row.Cells, ", "))
		}
		// Lists that were joined end to end repeat their header.
		return c, slices.DeleteFunc(rows[i+1:], func(r listfile.Row) bool { return r.Repeats(row.Cells) }), nil
	}
	if _, ok := vocab.Same(rows[0].Cell(2)); ok {
		return pairColumns{0, 1, 2, 3}, rows, nil
	}
	if _, ok := vocab.Same(rows[0].Cell(0)); ok && len(rows[0].Cells) == 3 {
		return pairColumns{1, 2, 0, -1}, rows, nil
	}
	return pairColumns{}, nil, fmt.Errorf("the file starts with %q; "+
		"expected LFW's pairs.txt, or the header path1,path2,same and a row for each pair", strings.Join(rows[0].Cells, ","))
}

// readPairList reads a list that names the images by their paths.
func readPairList(rows []listfile.Row, paths []string) ([]listedPair, error) {
	columns, rows, err := findPairColumns(rows)
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 {
		return nil, errors.New("the list has a header and no pairs")
	}
	// An image is in many pairs, so each spelling is matched once.
	var written []string
	places := make(map[string]int, len(paths))
	place := func(name string) int {
		at, seen := places[name]
		if !seen {
			at, written = len(written), append(written, name)
			places[name] = at
		}
		return at
	}
	hasFolds := slices.ContainsFunc(rows, func(r listfile.Row) bool { return r.Cell(columns.fold) != "" })
	pairs := make([]listedPair, len(rows))
	for i, row := range rows {
		same, ok := vocab.Same(row.Cell(columns.same))
		pairs[i].Pair = stages.Pair{A: place(row.Cell(columns.first)), B: place(row.Cell(columns.second)), Same: same}
		if hasFolds {
			pairs[i].fold = vocab.FoldName(row.Cell(columns.fold))
		}
		if !ok {
			return nil, fmt.Errorf("line %d: same is %q; write 1 for one person and 0 for two", row.Number, row.Cell(columns.same))
		}
		if hasFolds && pairs[i].fold == "" {
			return nil, fmt.Errorf("line %d has no fold, though other rows do; give it one, or remove the row", row.Number)
		}
	}
	matched := MatchPaths(paths, written)
	for i := range pairs {
		for _, image := range []*int{&pairs[i].A, &pairs[i].B} {
			if matched[*image] < 0 {
				return nil, fmt.Errorf("line %d: the dataset has no image %q; its paths look like %s",
					rows[i].Number, written[*image], paths[0])
			}
			*image = matched[*image]
		}
	}
	return pairs, nil
}

// An lfwImage is a person's name and the number of one of their images.
type lfwImage struct {
	name   string
	number int
}

// parseLFWPair reads "name 1 4", which is two images of one person, or "name 1 other 2".
func parseLFWPair(cells []string) (images [2]lfwImage, ok bool) {
	if len(cells) == 3 {
		cells = []string{cells[0], cells[1], cells[0], cells[2]}
	}
	if len(cells) != 4 {
		return images, false
	}
	for i := range images {
		number, err := strconv.Atoi(cells[2*i+1])
		if err != nil {
			return images, false
		}
		images[i] = lfwImage{words.Normal(cells[2*i]), number}
	}
	return images, true
}

// isLFW reports whether the rows are in LFW's form. A list of three numbers a row is not: it names a table's rows.
func isLFW(rows []listfile.Row) bool {
	_, _, hasCounts := parseLFWCounts(rows[0].Cells)
	last, isPair := parseLFWPair(rows[len(rows)-1].Cells)
	return hasCounts || isPair && strings.Trim(last[0].name, "0123456789") != ""
}

// parseLFWCounts reads the first line of pairs.txt: the folds, and the pairs of each kind in a fold.
func parseLFWCounts(cells []string) (folds, each int, ok bool) {
	if cells = strings.Fields(strings.Join(cells, " ")); len(cells) != 2 {
		return 0, 0, false
	}
	folds, _ = strconv.Atoi(cells[0])
	each, _ = strconv.Atoi(cells[1])
	return folds, each, folds > 0 && each > 0
}

// readLFWPairs reads pairs.txt, or pairsDevTest.txt, which has no folds.
func readLFWPairs(rows []listfile.Row, paths []string) ([]listedPair, error) {
	folds, each, hasFolds := parseLFWCounts(rows[0].Cells)
	if _, isPair := parseLFWPair(rows[0].Cells); !isPair {
		rows = rows[1:]
	}
	if hasFolds && len(rows) != 2*folds*each {
		return nil,
			fmt.Errorf("the first line promises %d folds of 2 x %d pairs, and %d pairs follow; restore the file, or correct that line",
				folds, each, len(rows))
	}
	placeOf, pairs := lfwImages(paths), make([]listedPair, len(rows))
	for i, row := range rows {
		images, ok := parseLFWPair(row.Cells)
		if !ok {
			return nil, fmt.Errorf("line %d is neither \"name 1 2\" nor \"name 1 other_name 2\"", row.Number)
		}
		for _, image := range images {
			if place, found := placeOf[image]; !found {
				return nil, fmt.Errorf("line %d: the dataset has no image %d of %s; its paths look like %s",
					row.Number, image.number, image.name, paths[0])
			} else if place < 0 {
				return nil, fmt.Errorf("line %d: several files could be image %d of %s; leave the others out with --exclude",
					row.Number, image.number, image.name)
			}
		}
		pairs[i].Pair = stages.Pair{A: placeOf[images[0]], B: placeOf[images[1]], Same: images[0].name == images[1].name}
		if hasFolds {
			pairs[i].fold = strconv.Itoa(i / (2 * each))
		}
	}
	return pairs, nil
}

// lfwImages finds the place of each path that is named like Ann_Lee_0004.jpg or Ann_Lee/4.png. It is -1 where two paths could be meant.
func lfwImages(paths []string) map[lfwImage]int {
	placeOf := make(map[lfwImage]int, len(paths))
	for place, p := range paths {
		folder, file := path.Split(words.Normal(strings.ReplaceAll(p, `\`, "/")))
		stem := strings.TrimSuffix(file, path.Ext(file))
		name := strings.TrimRight(stem, "0123456789")
		number, err := strconv.Atoi(stem[len(name):])
		if err != nil {
			continue
		}
		for _, name := range slices.Compact([]string{strings.TrimSuffix(name, "_"), path.Base(folder)}) {
			if _, taken := placeOf[lfwImage{name, number}]; taken {
				placeOf[lfwImage{name, number}] = -1
			} else {
				placeOf[lfwImage{name, number}] = place
			}
		}
	}
	return placeOf
}
