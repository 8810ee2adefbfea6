package load

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/listfile"
)

// ReadSplit reads the file of --split file:path=F. Its columns are path and fold, or path, role and an optional fold.
// Its paths may start with folders that the index's do not, such as another machine's.
func ReadSplit(file string, index *stages.Index) ([]stages.Listed, error) {
	list, err := readListFile(disk("."), file)
	if err != nil {
		return nil, fmt.Errorf("split file %s: %w", file, err)
	}
	roles, folds := list.Column(roleNames...), list.Column("fold", "folds", "kfold", "testfold", "foldid")
	if list.Header == nil {
		if roles, folds = 1, 2; !slices.ContainsFunc(list.Rows, func(r listfile.Row) bool { return sideOf(r.Cell(1)) != noSide }) {
			roles, folds = -1, 1
		}
	}
	if roles < 0 && folds < 0 {
		return nil, fmt.Errorf("split file %s has the columns %s; expected path with fold, or with role and an optional fold", file, strings.Join(list.Header, ", "))
	}

	known := make(map[string]string, index.Len())
	for _, p := range index.Paths {
		known[labelText(p)] = p
	}
	paths := make([]string, len(list.Rows))
	for i, row := range list.Rows {
		paths[i] = labelText(path.Clean(row.Cell(list.Paths)))
	}
	foreign := foreignFolder(paths, func(tail string) bool { return known[tail] != "" })
	rows := make([]stages.Listed, len(list.Rows))
	for i, row := range list.Rows {
		relative := strings.TrimPrefix(paths[i], foreign)
		rows[i] = stages.Listed{Path: cmp.Or(known[relative], relative), Role: row.Cell(roles), Fold: row.Cell(folds), Line: row.Line}
		switch {
		case row.Cell(list.Paths) == "":
			return nil, fmt.Errorf("split file %s: line %d has no path", file, row.Line)
		case roles >= 0 && rows[i].Role == "":
			return nil, fmt.Errorf("split file %s: line %d has no role; expected train or test", file, row.Line)
		case folds >= 0 && list.Header != nil && rows[i].Fold == "":
			return nil, fmt.Errorf("split file %s: line %d has no fold; remove the row if its image takes no part", file, row.Line)
		}
		switch sideOf(rows[i].Role) {
		case trainSide:
			rows[i].Role = "train"
		case testSide:
			rows[i].Role = "test"
		}
	}
	return rows, nil
}
