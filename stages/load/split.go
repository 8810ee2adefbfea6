package load

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"example.com/runpipe/internal/filekind"
	"example.com/runpipe/internal/table"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load/internal/listfile"
	"example.com/runpipe/stages/load/internal/vocab"
)

// ReadSplit reads the list or table of --split file:path=F. Its columns are path and fold, or path, role and an optional fold.
// Its paths are matched with the index's by [MatchPaths], and its roles stay as they are written, for [stages.ParseRole].
// It also reads a MATLAB file with trainIdx and testIdx.
func ReadSplit(file string, index *stages.Index) ([]stages.Listed, error) {
	var rows []stages.Listed
	var list *listfile.List
	var err error
	if filekind.OfFile(file) == filekind.Mat {
		rows, err = readMatSplit(file, index)
	} else if list, err = readListAbout(file, index.Paths); err == nil {
		rows, err = splitRows(list, filepath.Base(file), index)
	}
	if err != nil {
		return nil, fmt.Errorf("split file %s: %w", file, err)
	}
	return rows, nil
}

func splitRows(list *listfile.List, name string, index *stages.Index) ([]stages.Listed, error) {
	if listsPairs(list) && slices.Concat(vocab.Role, vocab.Fold).In(list.Header) < 0 || list.Header == nil && mostRows(list, isLFWPair) {
		return nil, fmt.Errorf("it lists pairs of images; give it as --split pairs:path=%s", name)
	}
	written := list.Cells(list.Paths)
	found, foreign := matchPaths(index.Paths, written)
	if first := list.Rows[0]; list.Header == nil && len(found) > 1 && found[0] < 0 && mayBeHeading(first) {
		list.Header, list.Rows, written, found = first.Cells, list.Rows[1:], written[1:], found[1:]
	}
	roles, folds := vocab.Role.In(list.Header), vocab.Fold.In(list.Header)
	if list.Header != nil && roles >= 0 {
		name = list.Header[roles]
	} else if list.Header == nil {
		roles, folds = 1, 2
		if !slices.ContainsFunc(vocab.RoleWords(name, list.Cells(1)), vocab.IsRole) {
			roles, folds = -1, 1
		}
	}
	if roles < 0 && folds < 0 {
		return nil, fmt.Errorf("it has the columns %s; expected path with fold, or with role and an optional fold",
			strings.Join(list.Header, ", "))
	}
	rows := make([]stages.Listed, len(list.Rows))
	for i, role := range vocab.RoleWords(name, list.Cells(roles)) {
		row := list.Rows[i]
		rows[i] = stages.Listed{Path: written[i], Role: role, Fold: vocab.FoldName(row.Cell(folds)), Line: row.Number}
		if found[i] >= 0 {
			rows[i].Path = index.Paths[found[i]]
		} else if foreign != "" { // it may name an image that was left out
			rows[i].Path = strings.TrimPrefix(cleanPath(written[i]), foreign)
		}
		switch {
		case written[i] == "":
			return nil, fmt.Errorf("line %d has no path", row.Number)
		case roles >= 0 && role == "":
			return nil, fmt.Errorf("line %d has no role; expected train or test", row.Number)
		case folds >= 0 && list.Header != nil && rows[i].Fold == "":
			return nil, fmt.Errorf("line %d has no fold; remove the row if its image takes no part", row.Number)
		}
	}
	return rows, nil
}

// readMatSplit reads the trainIdx and testIdx of a MATLAB file, which number a table's rows in the table's own order.
// A Listed's Line is its row's number.
func readMatSplit(file string, index *stages.Index) (rows []stages.Listed, err error) {
	paths := index.FileOrder
	if paths == nil {
		paths = index.Paths
	}
	roles, err := table.ReadMatSplit(file, len(paths))
	if err != nil {
		return nil, err
	}
	for row, role := range roles {
		if role != "" {
			rows = append(rows, stages.Listed{Path: paths[row], Role: role, Line: row + 1})
		}
	}
	if rows == nil {
		return nil, errors.New("it lists no rows")
	}
	// Image files have no order but the index's, which could differ from the numbers' without showing it unless they end together.
	if last := rows[len(rows)-1].Line; index.FileOrder == nil && last < len(paths) {
		return nil, fmt.Errorf("it numbers %d rows, and the dataset has %d images; use it with the table that it was published with",
			last, len(paths))
	}
	return rows, nil
}
