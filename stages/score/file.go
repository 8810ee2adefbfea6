package score

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
)

var file = splitter{
	Description: stages.Description{
		Name: "file", Help: "the folds that a file lists, or a folder of files with one fold each", Version: 1,
		Keys: []stages.Key{{
			Name: "path", Help: "a list with the columns path and fold, or path, role and optionally fold; " +
				"or a folder of lists or .mat files",
			Kind: stages.Text, Path: true, Required: true,
		}},
	},
	hasGallery: listsGallery,
	assign:     assignFiles,
}

func assignFiles(_ stages.Spec, index *stages.Index, o Options) (*Partition, error) {
	if len(o.Files) == 0 {
		return nil, errors.New("the file has not been read; set Options.Files with load.ReadSplitFiles")
	}
	rowOf := rowsByPath(index.Whole(), o)
	var folds []stages.Fold
	for _, file := range o.Files {
		own, err := listedFolds(file.Rows, index, rowOf)
		switch {
		case err != nil && file.Name == "":
			return nil, err
		case err != nil:
			return nil, fmt.Errorf("%s: %w", file.Name, err)
		case file.Name != "" && len(own) > 1:
			return nil, fmt.Errorf("%s holds %d folds, but a file in a folder of splits holds one; name that file itself", file.Name,
				len(own))
		case file.Name != "":
			own[0].Name = strings.TrimSuffix(file.Name, path.Ext(file.Name))
		}
		folds = append(folds, own...)
	}
	return given(index, folds...), nil
}

// rowsByPath finds the row of each image. An image that was left out of the dataset has the row [unused].
func rowsByPath(index *stages.Index, o Options) map[string]int {
	rowOf := places(index.Paths)
	for _, name := range o.LeftOut {
		if _, isUsed := rowOf[name]; !isUsed {
			rowOf[name] = unused
		}
	}
	return rowOf
}

// An entry is a line of a split file, with the row of its image.
type entry struct {
	stages.Listed
	row int
}

// listedFolds makes the folds of one split file.
func listedFolds(listed []stages.Listed, index *stages.Index, rowOf map[string]int) ([]stages.Fold, error) {
	hasRoles := slices.ContainsFunc(listed, func(l stages.Listed) bool { return l.Role != "" })
	hasFolds := slices.ContainsFunc(listed, func(l stages.Listed) bool { return l.Fold != "" })
	if !hasRoles && !hasFolds {
		return nil, errors.New("the file gives no folds or roles; it needs the header path,fold or path,role and a row for each image")
	}
	var entries []entry
	for _, l := range listed {
		switch row, found := rowOf[l.Path]; {
		case !found:
			return nil, fmt.Errorf("line %d: the dataset has no image %q%s", l.Line, l.Path, samplePath(index))
		case hasFolds && l.Fold == "":
			return nil, fmt.Errorf("line %d: %s has no fold, though other rows do; give it one, or remove the row", l.Line, l.Path)
		case row != unused:
			entries = append(entries, entry{l, row})
		}
	}
	switch {
	case len(entries) == 0:
		return nil, errors.New("every image that the file lists was left out of the dataset; runpipe inspect says why")
	case hasRoles:
		return foldsByRole(entries, index)
	}
	// Each entry names the one fold that tests its image, which trains in the others.
	testedIn := make([]string, index.Whole().Len())
	for _, e := range entries {
		if other := testedIn[e.row]; other != "" && other != e.Fold {
			return nil, fmt.Errorf("line %d: %s is in folds %s and %s, so it would be on both sides; list it once, or add a role column",
				e.Line, e.Path, other, e.Fold)
		}
		testedIn[e.row] = e.Fold
	}
	return foldsByValue(index, testedIn[:index.Len()], true)
}

// foldsByRole reads each entry as putting an image on one side of one fold.
func foldsByRole(entries []entry, index *stages.Index) ([]stages.Fold, error) {
	names := distinct(slice.Map(entries, func(e entry) string { return e.Fold }))
	if err := stages.CheckFoldCount(len(names), index); err != nil {
		return nil, err
	}
	placeOf, roles := places(names), make([][]stages.Role, len(names))
	for f := range roles {
		roles[f] = make([]stages.Role, index.Whole().Len())
	}
	for _, e := range entries {
		role, side := stages.ParseRole(e.Role), &roles[placeOf[e.Fold]][e.row]
		if role == stages.NoRole {
			return nil, fmt.Errorf("line %d: the role of %s is %q; write train, gallery or test, or remove the row", e.Line, e.Path, e.Role)
		}
		if *side != stages.NoRole && *side != role {
			return nil, fmt.Errorf("line %d: %s is on both sides of one fold; list it with one role", e.Line, e.Path)
		}
		*side = role
	}
	folds := make([]stages.Fold, len(names))
	for f, name := range names {
		stages.SettleRoles(roles[f])
		folds[f] = givenFold(index, roles[f])
		folds[f].Name = name
	}
	if !slices.ContainsFunc(folds, hasTests) {
		return nil, errors.New("no row has the role test; list the test images too")
	}
	return folds, nil
}

// listsGallery reports whether a split file gives any image the role gallery.
func listsGallery(_ *stages.Index, o Options) bool {
	enrols := func(l stages.Listed) bool { return stages.ParseRole(l.Role) == stages.Gallery }
	return slices.ContainsFunc(o.Files, func(file stages.SplitFile) bool { return slices.ContainsFunc(file.Rows, enrols) })
}
