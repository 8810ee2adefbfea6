package plan

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"example.com/runpipe/internal/store"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/dataset"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/project"
)

// foldMark stands for a fold's number in the path of a user's table, as in mine.fold{fold}.arrow.
const foldMark = "{fold}"

// joinedTable is what --project table:path=F reads: one file for all folds or, if F has a foldMark, one for each.
type joinedTable struct {
	dataset.Joined                           // the one file, or the widest of them
	byFold         map[string]dataset.Joined // by [Fold.ID]; nil if there is one file
}

// of returns the file for a fold. It is the zero value if that is not a fold of the experiment's splits.
func (t *joinedTable) of(f *Fold) dataset.Joined {
	if t.byFold != nil {
		return t.byFold[f.Clean().ID()]
	}
	return t.Joined
}

// joinTables reads the files that the projections name, but for those that must wait for the folds.
func (d *Draft) joinTables(ctx context.Context) (err error) {
	for _, s := range d.Grid.Specs(config.Project) {
		path := project.File(s)
		if path == "" || d.joined[path] != nil {
			continue
		}
		t := new(joinedTable)
		d.joined[path] = t
		switch {
		case d.Mirror:
			return config.Usagef("--mirror cannot mirror the features in %s; leave out one or the other", path)
		case !strings.Contains(path, foldMark):
			t.Joined, err = d.Data.Join(ctx, path)
			if lacking, ok := errors.AsType[dataset.LackingError](err); ok && d.SkipBad && d.access.Images != GuessAll {
				return d.joinWithout(ctx, lacking.Reasons)
			}
			if err != nil {
				return err
			}
		case d.Select:
			return config.Usagef("--select tests training images, and the features in %s were learned from those, "+
				"so its choice would be flattered; choose the settings in Python, inside each fold, and run without --select", path)
		default:
			t.byFold, t.Key = map[string]dataset.Joined{}, store.NewKey(path)
		}
	}
	return nil
}

// joinWithout starts again, with some more images as bad files.
func (d *Draft) joinWithout(ctx context.Context, reasons map[string]string) error {
	maps.Copy(d.refused, reasons)
	clear(d.joined)
	if err := d.reload(ctx); err != nil {
		return err
	}
	return d.joinTables(ctx)
}

// joinFoldTables reads the files of a split's folds. It also refuses inner and calibration folds that test what a table was learned from.
func (d *Draft) joinFoldTables(s *Split) error {
	notes := len(d.Data.Notes)
	for _, spec := range d.Grid.Specs(config.Project) {
		path := project.File(spec)
		t := d.joined[path]
		if t == nil || t.byFold == nil {
			continue
		}
		if s.TestsPairs() {
			return config.Usagef("pairs need a threshold from people whom no method has learned, and the files %s have none to spare; "+
				"learn one table from people who are in no pair", path)
		}
		for number, f := range s.Outer {
			if t.byFold[f.ID()].Rows != nil { // a sweep of dims names the file many times
				continue
			}
			file := strings.ReplaceAll(path, foldMark, strconv.Itoa(number))
			joined, err := d.Data.JoinFold(context.Background(), file, f.Fold)
			if err != nil {
				return fmt.Errorf("%s, %s: %w", s.Name, f.Title, err)
			}
			t.byFold[f.ID()] = joined
			if joined.Width() > t.Width() {
				t.Rows = joined.Rows
			}
		}
	}
	d.Log.Note(d.Data.Notes[notes:]...)
	for _, f := range s.Outer {
		for _, inner := range f.Inner {
			if err := d.Data.Learned.CheckInner(inner.Fold); err != nil {
				return err
			}
		}
		if f.Calibration != nil {
			if err := d.Data.Learned.CheckCalibration(f.Calibration.Fold); err != nil {
				return err
			}
		}
	}
	return nil
}

// FoldTables lists the paths, each with its {fold}, of the user's tables that differ from fold to fold.
func (p *Plan) FoldTables() (paths []string) {
	for path, t := range p.joined {
		if t.byFold != nil {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}

// rows returns the features that t has for a fold.
func (t *joinedTable) rows(f *Fold) (*stages.Features, error) {
	if rows := t.of(f).Rows; rows != nil {
		return rows, nil
	}
	return nil, fmt.Errorf("a table with %s in its path has no file for %s", foldMark, f.Title)
}

// keys stands for the content of t's files.
func (t *joinedTable) keys() (lines []string) {
	if t.byFold == nil {
		return []string{t.Key.String()}
	}
	for _, joined := range t.byFold {
		lines = append(lines, joined.Key.String())
	}
	return lines
}
