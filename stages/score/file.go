package score

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/natural"
)

var file = splitter{
	Description: stages.Description{
		Name: "file", Help: "the folds that a CSV file lists", Version: 1,
		Keys: []stages.Key{{
			Name: "path", Help: "a CSV file with the columns path and fold, or path, role and optionally fold",
			Kind: stages.Text, Path: true, Required: true,
		}},
	},
	assign: func(_ stages.Spec, index *stages.Index, o Options) (*Partition, error) {
		l, err := resolve(index, o)
		if err != nil {
			return nil, err
		}
		build := l.byFold
		if l.hasRoles {
			build = l.byRole
		}
		folds, err := build(index.Len())
		if err != nil {
			return nil, err
		}
		return given(index, folds...), nil
	},
}

// listing is a split file matched with a dataset.
type listing struct {
	entries     []entry
	folds       []string // their names, in natural order
	hasRoles    bool
	alwaysTrain []int // rows
}

// alwaysTrains is the fold of an image that no fold tests, as in scikit-learn's PredefinedSplit.
const alwaysTrains = "-1"

type entry struct {
	stages.Listed
	row, fold int
}

func resolve(index *stages.Index, o Options) (*listing, error) {
	l := &listing{hasRoles: slices.ContainsFunc(o.Listed, func(r stages.Listed) bool { return r.Role != "" })}
	hasFolds := slices.ContainsFunc(o.Listed, func(r stages.Listed) bool { return r.Fold != "" })
	if !l.hasRoles && !hasFolds {
		return nil, errors.New("the file gives no folds or roles; it needs the header path,fold or path,role and a row for each image")
	}
	rowOf := make(map[string]int, index.Len())
	for _, name := range o.LeftOut {
		rowOf[name] = unused
	}
	for row, name := range index.Paths {
		rowOf[name] = row
	}
	for _, r := range o.Listed {
		row, ok := rowOf[r.Path]
		if !ok {
			row, ok = rowOf[path.Clean(strings.ReplaceAll(r.Path, `\`, "/"))]
		}
		switch {
		case !ok:
			return nil, fmt.Errorf("line %d: the dataset has no image %q%s", r.Line, r.Path, samplePath(index))
		case hasFolds && r.Fold == "":
			return nil, fmt.Errorf("line %d: %s has no fold, though other rows do; give it one, or remove the row", r.Line, r.Path)
		case row != unused && r.Fold == alwaysTrains && !l.hasRoles:
			l.alwaysTrain = append(l.alwaysTrain, row)
		case row != unused:
			l.entries, l.folds = append(l.entries, entry{Listed: r, row: row}), append(l.folds, r.Fold)
		}
	}
	if len(l.entries) == 0 {
		return nil, errors.New("every image that the file tests was left out of the dataset; runpipe inspect says why")
	}
	slices.Sort(l.folds)
	l.folds = slices.Compact(l.folds)
	slices.SortFunc(l.folds, natural.Compare)
	for i, e := range l.entries {
		l.entries[i].fold, _ = slices.BinarySearchFunc(l.folds, e.Fold, natural.Compare)
	}
	return l, checkSize(len(l.folds), index)
}

// byFold reads each entry as naming the one fold that tests an image. It trains in the others.
func (l *listing) byFold(rows int) ([]stages.Fold, error) {
	if len(l.folds) < 2 && len(l.alwaysTrain) == 0 {
		return nil, fmt.Errorf("every image is tested in fold %s, so none trains; list two folds or more, or add a role column", l.folds[0])
	}
	testedIn := slices.Repeat([]int{unused}, rows)
	for _, e := range l.entries {
		if other := testedIn[e.row]; other != unused && other != e.fold {
			return nil, fmt.Errorf("line %d: %s is in folds %s and %s, so it would be on both sides; list it once, or add a role column",
				e.Line, e.Path, l.folds[other], e.Fold)
		}
		testedIn[e.row] = e.fold
	}
	for _, row := range l.alwaysTrain {
		if testedIn[row] == unused {
			testedIn[row] = neverTested
		}
	}
	return crossValidate(testedIn, len(l.folds)), nil
}

// byRole reads each entry as putting an image on one side of one fold.
func (l *listing) byRole(rows int) ([]stages.Fold, error) {
	roles := make([][]stages.Role, len(l.folds))
	for f := range roles {
		roles[f] = make([]stages.Role, rows)
	}
	for _, e := range l.entries {
		role, earlier := ParseRole(e.Role), roles[e.fold][e.row]
		if role == stages.NoRole {
			return nil, fmt.Errorf("line %d: the role of %s is %q; write train or test, or remove the row", e.Line, e.Path, e.Role)
		}
		if earlier != stages.NoRole && earlier != role {
			return nil, fmt.Errorf("line %d: %s is on both sides of one fold; list it as train or as test", e.Line, e.Path)
		}
		roles[e.fold][e.row] = role
	}
	folds := make([]stages.Fold, len(roles))
	for f := range folds {
		folds[f] = foldOf(roles[f])
	}
	if !slices.ContainsFunc(folds, hasTests) {
		return nil, errors.New("no row has the role test; list the test images too")
	}
	return folds, nil
}

// ParseRole reads the usual words for the sides of a split, in any letter case. Any other is NoRole.
func ParseRole(word string) stages.Role {
	switch strings.ToLower(strings.TrimSpace(word)) {
	case "train", "training", "gallery":
		return stages.Train
	case "test", "testing", "probe":
		return stages.Test
	}
	return stages.NoRole
}
