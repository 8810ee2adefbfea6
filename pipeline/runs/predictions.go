package runs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"example.com/runpipe/internal/table"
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

// pairSeparator stands between the paths in a pair's name.
const pairSeparator = " & "

// readPredictions reads the run's predictions of images and of pairs, whichever it has.
func (r *Run) readPredictions(ctx context.Context) (*predictions, error) {
	t := &predictions{placeOf: map[string]int32{}, byCell: map[Cell][]tally{}}
	files := []struct {
		name    string
		columns []string
		read    func(fields []string) (it item, right, counts bool)
	}{
		{PredictionsFile, []string{"path", "label", "rank"}, func(f []string) (item, bool, bool) {
			return item{name: f[0], truth: f[1]}, f[2] == "1", f[2] != "0" // a stranger has rank 0, and no part in the accuracy
		}},
		{PairsFile, []string{"path1", "path2", "same", "predicted"}, func(f []string) (item, bool, bool) {
			return item{name: f[0] + pairSeparator + f[1], truth: f[2]}, f[2] == f[3], true
		}},
	}
	const foldField, groupField, ownFields = len(axisNames), len(axisNames) + 1, len(axisNames) + 2
	found := false
	for _, file := range files {
		if _, err := os.Stat(r.path(file.name)); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		found = true
		columns := slices.Concat(axisNames[:], []string{"fold", "group_id"}, file.columns)
		err := table.ScanColumns(ctx, r.path(file.name), columns, []string{"degrade", "group_id"}, func(fields []string) {
			if it, right, counts := file.read(fields[ownFields:]); counts {
				it.group = fields[groupField]
				t.add(cellOf(axisValues(fields)), it, fields[foldField], right)
			}
		})
		if err != nil {
			return nil, fmt.Errorf("cannot read %s (%w); repeat the run to write it again", r.path(file.name), err)
		}
	}
	if !found {
		return nil, fmt.Errorf("%s has no %s; repeat the run to write it again", r.Folder, PredictionsFile)
	}
	return t, nil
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
	match := func(cutA, cutB int) (places []int32, some bool) {
		placeOf := make(map[string]int32, len(a.items))
		for place, it := range a.items {
			placeOf[it.name[cutA:]] = int32(place)
		}
		for _, it := range b.items {
			place, found := placeOf[it.name[cutB:]]
			if !found {
				place = -1
			}
			places, some = append(places, place), some || found
		}
		return places, some
	}
	places, found := match(0, 0)
	if !found {
		places, _ = match(a.commonFolders(), b.commonFolders())
	}
	return places
}

// commonFolders returns the length of the folders with which every item's name starts.
func (t *predictions) commonFolders() int {
	if len(t.items) == 0 {
		return 0
	}
	start := t.items[0].name
	for _, it := range t.items {
		for !strings.HasPrefix(it.name, start) {
			start = start[:len(start)-1]
		}
	}
	return strings.LastIndex(start, "/") + 1
}
