package load

import (
	"fmt"
	"slices"

	"example.com/runpipe/internal/table"
	"example.com/runpipe/stages"
)

// readMatSplit reads the trainIdx and testIdx of a MATLAB file, which number a table's rows in the table's own
// order. If the file has only one of them, the other is all the remaining rows. A Listed's Line is its row's number.
func readMatSplit(file string, index *stages.Index) ([]stages.Listed, error) {
	train, test, err := table.ReadMatSplit(file)
	if err != nil {
		return nil, err
	}
	paths, last := index.FileOrder, slices.Max(slices.Concat(train, test))+1
	if paths == nil {
		// Image files have no order but the index's, which could differ from the numbers' without showing it unless they end together.
		if paths = index.Paths; last < len(paths) && train != nil && test != nil {
			return nil, fmt.Errorf("it numbers %d rows, and the dataset has %d images; use it with the table that it was published with", last, len(paths))
		}
	}
	if last > len(paths) {
		return nil, fmt.Errorf("it lists row %d, and the dataset has %d; use it with the table that it was published with", last, len(paths))
	}
	var rows []stages.Listed
	listed := make([]bool, len(paths))
	add := func(row int, role string) {
		rows, listed[row] = append(rows, stages.Listed{Path: paths[row], Role: role, Line: row + 1}), true
	}
	for _, row := range train {
		add(row, "train")
	}
	for _, row := range test {
		add(row, "test")
	}
	for row := range paths {
		if !listed[row] && train == nil {
			add(row, "train")
		} else if !listed[row] && test == nil {
			add(row, "test")
		}
	}
	return rows, nil
}
