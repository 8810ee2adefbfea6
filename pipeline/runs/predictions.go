package runs

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"example.com/runpipe/internal/table"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/runfiles"
	"example.com/runpipe/pipeline/result"
)

// This file reads predictions.arrow and pairs.arrow into a [testLog].

// hasPredictions reports whether the folder still holds the run's tests.
func (r *Run) hasPredictions() bool { return r.has(runfiles.Predictions) || r.has(runfiles.Pairs) }

// readTests reads the tests of the run's finished cells, with their scores if it is asked to.
func (r *Run) readTests(ctx context.Context, texts *textSet, withScores bool) (*testLog, error) {
	if !r.hasPredictions() {
		return nil, fmt.Errorf("%s has no %s; repeat the run to write it again", r.Folder, runfiles.Predictions)
	}
	if err := r.record.Check(runfiles.Predictions, runfiles.Pairs); err != nil {
		return nil, err
	}
	log := newTestLog(r.Results, texts, withScores)
	own := []string{"fold", "group_id", "score", "path", "label", "rank", "path1", "path2", "same", "predicted"}
	for _, file := range []string{runfiles.Predictions, runfiles.Pairs} {
		if !r.has(file) {
			continue
		}
		err := table.ScanArrays(ctx, r.path(file), slices.Concat(result.Axes, own), func(columns map[string]arrow.Array) error {
			return log.addBand(&band{columns: columns}, file == runfiles.Pairs)
		})
		if err != nil {
			return nil, fmt.Errorf("cannot read %s (%w); repeat the run to write it again", r.path(file), err)
		}
	}
	for _, c := range log.cells {
		c.right = c.right[:len(c.right)/c.copies]
		if len(c.right) > c.split.end-c.split.start {
			return nil, fmt.Errorf("the cells of one split in %s have different tests; repeat the run to write them again", r.Folder)
		}
	}
	return log, nil
}

// A band is some rows of a file of predictions.
type band struct {
	columns map[string]arrow.Array
	err     error // it names a column that was asked for, and is missing
}

func column[T arrow.Array](b *band, name string) T {
	values, ok := b.columns[name].(T)
	if !ok {
		b.err = fmt.Errorf("it has no column %s of the type that runpipe writes", name)
	}
	return values
}

// cellAt returns the cell of a row, and the end of the stretch of rows that it has from there on.
func (b *band) cellAt(row, rows int) (cell Cell, end int) {
	var values axisValues
	end = rows
	for axis, name := range result.Axes {
		if config.Axis(axis) == config.Degrade && b.columns[name] == nil {
			continue
		}
		codes := column[*array.Dictionary](b, name)
		if b.err != nil {
			break
		}
		code := codes.GetValueIndex(row)
		values[axis] = strings.Clone(codes.Dictionary().ValueStr(code))
		for next := row + 1; next < end && codes.Dictionary().Len() > 1; next++ {
			if codes.GetValueIndex(next) != code {
				end = next
			}
		}
	}
	return cellOf(values), end
}

// addBand adds the rows of each cell in turn. A cell's rows lie together in the file.
func (l *testLog) addBand(b *band, ofPairs bool) error {
	folds := column[*array.Int32](b, "fold")
	add := l.addImages
	if ofPairs {
		add = l.addPairs
	}
	for lo := 0; b.err == nil && lo < folds.Len(); {
		cell, hi := b.cellAt(lo, folds.Len())
		if c := l.cells[cell]; c != nil && b.err == nil {
			isNew := l.extend(c, hi-lo)
			c.split.ofPairs = ofPairs
			add(b, lo, hi, c, isNew)
			l.addShared(b, lo, hi, c, isNew)
		}
		lo = hi
	}
	return b.err
}

// addShared adds what the rows of both files have. If isNew is set, no earlier cell has listed their tests.
func (l *testLog) addShared(b *band, lo, hi int, c *cellLog, isNew bool) {
	folds, scores := column[*array.Int32](b, "fold"), column[*array.Float64](b, "score")
	if b.err != nil {
		return
	}
	if l.withScores {
		for _, score := range scores.Float64Values()[lo:hi] {
			c.scores = append(c.scores, float32(score))
		}
	}
	if isNew {
		l.folds = append(l.folds, folds.Int32Values()[lo:hi]...)
		if groups, grouped := b.columns["group_id"].(*array.Int32); grouped {
			l.groups = append(l.groups, groups.Int32Values()[lo:hi]...)
		}
	}
}

func (l *testLog) addImages(b *band, lo, hi int, c *cellLog, isNew bool) {
	paths, labels, ranks := column[*array.String](b, "path"), column[*array.String](b, "label"), column[*array.Int32](b, "rank")
	if b.err != nil {
		return
	}
	for row := lo; row < hi; row++ {
		c.right = append(c.right, ranks.Value(row) == 1)
		if !isNew {
			continue
		}
		t := test{first: l.texts.add(paths.Value(row)), truth: stranger}
		if ranks.Value(row) > 0 {
			t.truth = l.texts.add(labels.Value(row))
		}
		l.tests = append(l.tests, t)
	}
}

func (l *testLog) addPairs(b *band, lo, hi int, c *cellLog, isNew bool) {
	firsts, seconds := column[*array.String](b, "path1"), column[*array.String](b, "path2")
	same, predicted := column[*array.Boolean](b, "same"), column[*array.Boolean](b, "predicted")
	if b.err != nil {
		return
	}
	var t test
	for row := lo; row < hi; row++ {
		c.right = append(c.right, same.Value(row) == predicted.Value(row))
		if !isNew {
			continue
		}
		if path := firsts.Value(row); path != l.texts.all[t.first] { // long lists pair one image with many in a row
			t.first = l.texts.add(path)
		}
		t.second = l.texts.add(seconds.Value(row))
		t.truth = impostor
		if same.Value(row) {
			t.truth = genuine
		}
		l.tests = append(l.tests, t)
	}
}
