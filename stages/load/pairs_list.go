package load

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"example.com/runpipe/internal/cell"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/table"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load/internal/listfile"
	"example.com/runpipe/stages/load/internal/vocab"
)

// pairColumns are the places of a list's columns, with -1 for one that is not there.
type pairColumns struct {
	first, second, same, fold int
	header                    []string
}

// findPairColumns reads a list's header and returns the rows below it. Without a header,
// the columns are path1, path2, same and fold, or else same, path1 and path2, or only the two images.
func findPairColumns(rows []listfile.Row) (pairColumns, []listfile.Row, error) {
	for i, row := range slice.First(rows, table.TitleLines) {
		c := pairColumns{same: vocab.Verdict.In(row.Cells), fold: vocab.Fold.In(row.Cells), header: row.Cells}
		c.first, c.second = vocab.PairImages(row.Cells)
		if c.first < 0 || c.second < 0 {
			continue
		}
		if c.same < 0 {
			return c, nil, fmt.Errorf("the list has the columns %s; add the column same, with 1 for one person and 0 for two",
				strings.Join(row.Cells, ", "))
		}
		return c, rows[i+1:], nil
	}
	if head := rows[0].Cells; len(rows) > 1 && vocab.Verdict.In(head) == 2 && !math.IsNaN(cell.Number(rows[1].Cell(2))) {
		return pairColumns{0, 1, 2, vocab.Fold.In(head), head}, rows[1:], nil // the images have other headings, such as template1
	}
	if _, ok := vocab.Same(rows[0].Cell(2)); ok {
		return pairColumns{0, 1, 2, 3, nil}, rows, nil
	}
	if _, ok := vocab.Same(rows[0].Cell(0)); ok && len(rows[0].Cells) == 3 {
		return pairColumns{1, 2, 0, -1, nil}, rows, nil
	}
	if len(rows[0].Cells) == 2 && !vocab.IsHeader(rows[0].Cells) { // as in NIST's ijbc_11_G1_G2_matches.csv
		return pairColumns{0, 1, -1, -1, nil}, rows, nil
	}
	return pairColumns{}, nil, fmt.Errorf("the file starts with %q; "+
		"expected LFW's pairs.txt, or the header path1,path2,same and a row for each pair", strings.Join(rows[0].Cells, ","))
}

// readPairList reads a list that names the images by their paths. It may have many millions of rows.
func readPairList(list *listfile.List, paths []string) (*writtenPairs, error) {
	columns, rows, err := findPairColumns(list.Rows)
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 {
		return nil, errors.New("the list has a header and no pairs")
	}
	list.Rows = rows
	w := &writtenPairs{pairs: make([]stages.Pair, 0, list.MostRows()), lacksVerdicts: columns.same < 0}
	names := nameTable{places: make(map[string]int, len(paths)), recent: make([]int32, 1<<18)}
	hasFolds := slices.ContainsFunc(rows, func(r listfile.Row) bool { return r.Cell(columns.fold) != "" })
	err = list.Each(func(row listfile.Row) error {
		same, ok := vocab.Same(row.Cell(columns.same))
		switch fold := row.Cell(columns.fold); {
		case row.Cell(columns.first) == "" || row.Cell(columns.second) == "":
			return fmt.Errorf("line %d does not name two images; complete it, or remove the row", row.Number)
		case w.lacksVerdicts && len(row.Cells) != 2:
			return fmt.Errorf("line %d has %d cells, and the first lines have two", row.Number, len(row.Cells))
		case w.lacksVerdicts:
		case !ok && row.Repeats(columns.header): // in lists that were joined end to end
			return nil
		case !ok:
			return fmt.Errorf("line %d: same is %q; write 1 for one person and 0 for two", row.Number, row.Cell(columns.same))
		case hasFolds && vocab.FoldName(fold) == "":
			return fmt.Errorf("line %d has no fold, though other rows do; give it one, or remove the row", row.Number)
		case hasFolds:
			w.folds = append(w.folds, vocab.FoldName(fold))
		case fold != "":
			return fmt.Errorf("line %d has a fold, though the first rows do not; give each row one", row.Number)
		}
		w.pairs = append(w.pairs, stages.Pair{A: names.place(&row, columns.first), B: names.place(&row, columns.second), Same: same})
		return nil
	})
	w.images = names.images
	nameOf := func(image writtenImage) string { return wholeNumber(image.name) }
	for i, place := range MatchPaths(slice.Map(paths, wholeNumber), slice.Map(w.images, nameOf)) {
		w.images[i].place = place
	}
	return w, err
}

// nameTable numbers the names in a list. An image is in many pairs, so each spelling is then matched once.
type nameTable struct {
	images []writtenImage
	places map[string]int
	// recent holds the last place that was found for a name, by a weak hash. For the numbers that name templates, it beats the map.
	recent []int32
}

func (t *nameTable) place(row *listfile.Row, column int) int {
	const hashedBytes = 8
	name, hash := row.Cell(column), 0
	for i := max(len(name)-hashedBytes, 0); i < len(name); i++ {
		hash = 10*hash + int(name[i])
	}
	recent := &t.recent[hash&(len(t.recent)-1)]
	if at := int(*recent); at < len(t.images) && t.images[at].name == name {
		return at
	}
	at, seen := t.places[name]
	if !seen {
		at, name = len(t.images), strings.Clone(name)
		t.places[name], t.images = at, append(t.images, writtenImage{name: name, line: row.Number})
	}
	*recent = int32(at)
	return at
}
