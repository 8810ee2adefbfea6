package runs

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/table"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/runfiles"
)

// predictions is what a run did with each thing that it tested. That is an image, or under --split pairs a pair of images.
type predictions struct {
	items   []item
	placeOf map[string]int32 // in items, by name
	byCell  map[Cell][]tally // each in the order of items; it may end early
}

type item struct {
	name  string // an image's path, or a pair's two
	truth string // an image's label, or whether a pair is of one person
	group string // empty if it stands alone
}

// tally is one cell's tests of one item. A split with repeats tests it several times.
type tally struct {
	tested, correct int32
	folds           uint64 // a hash of the folds that tested it
}

// readPredictions reads the run's predictions of images and of pairs, whichever it has.
func (r *Run) readPredictions(ctx context.Context) (*predictions, error) {
	if !r.has(runfiles.Predictions) && !r.has(runfiles.Pairs) {
		return nil, fmt.Errorf("%s has no %s; repeat the run to write it again", r.Folder, runfiles.Predictions)
	}
	if err := runfiles.Read(r.Folder).Check(runfiles.Predictions, runfiles.Pairs); err != nil {
		return nil, err
	}
	t := &predictions{placeOf: map[string]int32{}, byCell: map[Cell][]tally{}}
	err := r.scanTests(ctx, runfiles.Predictions, []string{"path", "label", "rank"}, func(cell Cell, fold, group string, own []string) {
		if rank := own[2]; rank != "0" { // a stranger has no part in the accuracy
			t.add(cell, item{own[0], own[1], group}, fold, rank == "1")
		}
	})
	return t, cmp.Or(err, r.scanTests(ctx, runfiles.Pairs, []string{"path1", "path2", "same", "predicted"}, func(cell Cell, fold, group string, own []string) {
		t.add(cell, item{own[0] + " & " + own[1], own[2], group}, fold, own[2] == own[3])
	}))
}

// scanTests visits each row of a file of predictions, if the run has it. Own holds the row's values in the given columns.
func (r *Run) scanTests(ctx context.Context, file string, columns []string, visit func(cell Cell, fold, group string, own []string)) error {
	if !r.has(file) {
		return nil
	}
	columns = slices.Concat(axisNames, []string{"fold", "group_id"}, columns)
	err := table.ScanColumns(ctx, r.path(file), columns, []string{"degrade", "group_id"}, func(fields []string) {
		rest := fields[config.AxisCount:]
		visit(cellOf(axisValues(fields)), rest[0], rest[1], rest[2:])
	})
	if err != nil {
		return fmt.Errorf("cannot read %s (%w); repeat the run to write it again", r.path(file), err)
	}
	return nil
}

func (t *predictions) add(cell Cell, it item, fold string, right bool) {
	place, seen := t.placeOf[it.name]
	if !seen {
		place = int32(len(t.items))
		t.items, t.placeOf[it.name] = append(t.items, it), place
	}
	tallies := t.byCell[cell]
	if int(place) >= len(tallies) {
		tallies = append(tallies, make([]tally, len(t.items)-len(tallies))...)
		t.byCell[cell] = tallies
	}
	tallies[place].tested++
	tallies[place].folds += xxh3.HashString(fold)
	if right {
		tallies[place].correct++
	}
}

// counterparts returns, for each of b's items, its place among a's, or -1.
//
// The first release cut off the folders with which all of a list's paths start. So if
// no name is in both runs, it matches what is left of the names without those folders.
func counterparts(a, b *predictions) []int32 {
	cutA, cutB := "", ""
	if !slices.ContainsFunc(b.items, func(it item) bool { _, inA := a.placeOf[it.name]; return inA }) {
		cutA, cutB = a.commonFolders(), b.commonFolders()
	}
	return slice.Map(b.items, func(it item) int32 {
		if place, found := a.placeOf[cutA+it.name[len(cutB):]]; found {
			return place
		}
		return -1
	})
}

// commonFolders returns the folders with which every item's name starts.
func (t *predictions) commonFolders() string {
	if len(t.items) == 0 {
		return ""
	}
	start := t.items[0].name
	for _, it := range t.items {
		for !strings.HasPrefix(it.name, start) {
			start = start[:len(start)-1]
		}
	}
	return start[:strings.LastIndex(start, "/")+1]
}
