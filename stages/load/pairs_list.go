package load

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/table"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load/internal/listfile"
	"example.com/runpipe/stages/load/internal/vocab"
)

// pairColumns are the places of a list's columns, with -1 for a fold column that is not there.
type pairColumns struct {
	first, second, same, fold int
	header                    []string
}

// findPairColumns reads a list's header and returns the rows below it. Without a header,
// the columns are path1, path2, same and fold, or else same, path1 and path2.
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
	if _, ok := vocab.Same(rows[0].Cell(2)); ok {
		return pairColumns{0, 1, 2, 3, nil}, rows, nil
	}
	if _, ok := vocab.Same(rows[0].Cell(0)); ok && len(rows[0].Cells) == 3 {
		return pairColumns{1, 2, 0, -1, nil}, rows, nil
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
	w := &writtenPairs{pairs: make([]stages.Pair, 0, list.MostRows())}
	places := make(map[string]int, len(paths)) // an image is in many pairs, so each spelling is matched once
	place := func(row listfile.Row, column, likely int) int {
		name := row.Cell(column)
		if likely < len(w.images) && w.images[likely].name == name {
			return likely
		}
		at, seen := places[name]
		if !seen {
			at, name = len(w.images), strings.Clone(name)
			places[name], w.images = at, append(w.images, writtenImage{name: name, line: row.Number})
		}
		return at
	}
	hasFolds := slices.ContainsFunc(rows, func(r listfile.Row) bool { return r.Cell(columns.fold) != "" })
	var last stages.Pair
	err = list.Each(func(row listfile.Row) error {
		same, ok := vocab.Same(row.Cell(columns.same))
		switch fold := row.Cell(columns.fold); {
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
		// A long list mostly pairs one image with the others in turn.
		last = stages.Pair{A: place(row, columns.first, last.A), B: place(row, columns.second, last.B+1), Same: same}
		w.pairs = append(w.pairs, last)
		return nil
	})
	for i, place := range MatchPaths(paths, slice.Map(w.images, func(image writtenImage) string { return image.name })) {
		w.images[i].place = place
	}
	return w, err
}
