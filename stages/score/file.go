package score

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/natural"
	"example.com/runpipe/stages/load"
)

var file = splitter{
	Description: stages.Description{
		Name: "file", Help: "the folds that a file lists, or a folder of files with one fold each", Version: 1,
		Keys: []stages.Key{{
			Name: "path", Help: "a list with the columns path and fold, or path, role and optionally fold; or a folder of lists or .mat files",
			Kind: stages.Text, Path: true, Required: true,
		}},
	},
	hasGallery: listsGallery,
	assign: func(s stages.Spec, index *stages.Index, o Options) (*Partition, error) {
		read, name := readFolds, s.Text("path")
		if info, err := os.Stat(name); err == nil && info.IsDir() {
			read = readFolder
		}
		folds, err := read(name, index, rowsByPath(index, o))
		if err != nil {
			return nil, err
		}
		return given(index, folds...), nil
	},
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

// readFolder reads a folder's files in natural order. Each holds one fold, which takes the file's name.
func readFolder(dir string, index *stages.Index, rowOf map[string]int) ([]stages.Fold, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	advice := ""
	if at := slices.IndexFunc(entries, os.DirEntry.IsDir); at >= 0 {
		advice = ", such as " + filepath.Join(dir, entries[at].Name())
	}
	entries = slices.DeleteFunc(entries, func(e os.DirEntry) bool {
		name := strings.ToLower(e.Name())
		return e.IsDir() || strings.HasPrefix(name, ".") || strings.HasPrefix(name, "readme") || name == "thumbs.db" || name == "desktop.ini"
	})
	if len(entries) == 0 {
		return nil, errors.New("the folder holds no files; name a folder with a split file for each fold" + advice)
	}
	if err := checkSize(len(entries), index); err != nil {
		return nil, err
	}
	slices.SortFunc(entries, func(a, b os.DirEntry) int { return natural.Compare(a.Name(), b.Name()) })
	folds := make([]stages.Fold, len(entries))
	for f, e := range entries {
		own, err := readFolds(filepath.Join(dir, e.Name()), index, rowOf)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", e.Name(), err)
		}
		if len(own) > 1 {
			return nil, fmt.Errorf("%s holds %d folds, but a file in a folder of splits holds one; name that file itself", e.Name(), len(own))
		}
		folds[f] = own[0]
		folds[f].Name = strings.TrimSuffix(e.Name(), filepath.Ext(e.Name()))
	}
	return folds, nil
}

// An entry is a line of a split file, with the row of its image.
type entry struct {
	stages.Listed
	row int
}

// readFolds reads one split file.
func readFolds(name string, index *stages.Index, rowOf map[string]int) ([]stages.Fold, error) {
	listed, err := load.ReadSplit(name, index)
	if err != nil {
		return nil, err
	}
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
	testedIn := make([]string, index.Len())
	for _, e := range entries {
		if other := testedIn[e.row]; other != "" && other != e.Fold {
			return nil, fmt.Errorf("line %d: %s is in folds %s and %s, so it would be on both sides; list it once, or add a role column",
				e.Line, e.Path, other, e.Fold)
		}
		testedIn[e.row] = e.Fold
	}
	return foldsByValue(index, testedIn, true)
}

// foldsByRole reads each entry as putting an image on one side of one fold.
func foldsByRole(entries []entry, index *stages.Index) ([]stages.Fold, error) {
	names := distinct(slice.Map(entries, func(e entry) string { return e.Fold }))
	if err := checkSize(len(names), index); err != nil {
		return nil, err
	}
	placeOf, roles := places(names), make([][]stages.Role, len(names))
	for f := range roles {
		roles[f] = make([]stages.Role, index.Len())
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
		folds[f] = foldOf(roles[f])
		folds[f].Name = name
	}
	if !slices.ContainsFunc(folds, hasTests) {
		return nil, errors.New("no row has the role test; list the test images too")
	}
	return folds, nil
}

// listsGallery reports whether a split file gives any image the role gallery. A pipe can be read only once, so it is not looked at.
func listsGallery(s stages.Spec, index *stages.Index) bool {
	if info, err := os.Stat(s.Text("path")); err != nil || !info.Mode().IsRegular() {
		return false
	}
	listed, _ := load.ReadSplit(s.Text("path"), index) // splitting reports any fault
	return slices.ContainsFunc(listed, func(l stages.Listed) bool { return stages.ParseRole(l.Role) == stages.Gallery })
}
