package load

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load/internal/listfile"
	"example.com/runpipe/stages/load/internal/words"
)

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
	return hasCounts && len(rows[len(rows)-1].Cells) != 2 || isPair && strings.Trim(last[0].name, "0123456789") != ""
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

// readLFWPairs reads pairs.txt, or pairsDevTest.txt, which has no folds and starts with the number of pairs of each kind.
func readLFWPairs(list *listfile.List, paths []string) (*writtenPairs, error) {
	w, placeOf := new(writtenPairs), lfwImages(paths)
	folds, each, hasFolds := parseLFWCounts(list.Rows[0].Cells)
	if _, isPair := parseLFWPair(list.Rows[0].Cells); !isPair {
		list.Rows = list.Rows[1:]
	}
	err := list.Each(func(row listfile.Row) error {
		images, ok := parseLFWPair(row.Cells)
		if !ok {
			return fmt.Errorf("line %d is neither \"name 1 2\" nor \"name 1 other_name 2\"", row.Number)
		}
		for _, image := range images {
			place, found := placeOf[image]
			switch {
			case !found:
				place = -1
			case place < 0:
				return fmt.Errorf("line %d: several files could be image %d of %s; leave the others out with --exclude",
					row.Number, image.number, image.name)
			}
			w.images = append(w.images, writtenImage{fmt.Sprintf("%s/%[1]s_%04d.jpg", image.name, image.number), row.Number, place})
		}
		if hasFolds {
			w.folds = append(w.folds, strconv.Itoa(len(w.pairs)/(2*each)))
		}
		w.pairs = append(w.pairs, stages.Pair{A: len(w.images) - 2, B: len(w.images) - 1, Same: images[0].name == images[1].name})
		return nil
	})
	if err != nil {
		return nil, err
	}
	if hasFolds && len(w.pairs) != 2*folds*each {
		return nil, fmt.Errorf("the first line promises %d folds of 2 x %d pairs, and %d pairs follow; "+
			"restore the file, or correct that line", folds, each, len(w.pairs))
	}
	if len(list.Titles) == 1 {
		if each, err := strconv.Atoi(list.Titles[0].Cell(0)); err == nil && len(w.pairs) != 2*each {
			return nil, fmt.Errorf("the first line promises 2 x %d pairs, and %d pairs follow; restore the file, or remove that line",
				each, len(w.pairs))
		}
	}
	return w, nil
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
