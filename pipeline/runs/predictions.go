package runs

import (
	"context"
	"fmt"
	"slices"

	"example.com/runpipe/internal/table"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/runfiles"
	"example.com/runpipe/pipeline/result"
)

// This file reads predictions.arrow and pairs.arrow into a [testLog].

// hasPredictions reports whether the folder still holds the run's tests.
func (r *Run) hasPredictions() bool { return r.has(runfiles.Predictions) || r.has(runfiles.Pairs) }

// readTests reads the tests of the run's finished cells, with their scores if it is asked to.
func (r *Run) readTests(ctx context.Context, texts *textSet, withScores bool, worstRank int32) (*testLog, error) {
	if !r.hasPredictions() {
		return nil, fmt.Errorf("%s has no %s; repeat the run to write it again", r.Folder, runfiles.Predictions)
	}
	if err := r.record.Check(runfiles.Predictions, runfiles.Pairs); err != nil {
		return nil, err
	}
	log := newTestLog(r.Results, texts, withScores, worstRank)
	columns := slices.Concat(result.Axes, []string{"fold", "group_id", "score"},
		[]string{"path", "label", "rank", "path1", "path2", "same", "predicted", "person1", "person2"})
	for _, file := range []string{runfiles.Predictions, runfiles.Pairs} {
		if !r.has(file) {
			continue
		}
		err := table.ScanTyped(ctx, r.path(file), columns, func(b *table.TypedBand) { log.addBand(b, file == runfiles.Pairs) })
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

// cellAt returns the cell of a row, and the end of the stretch of rows that it has from there on.
func cellAt(b *table.TypedBand, row int) (cell Cell, end int) {
	var values axisValues
	end = b.Rows
	for axis, name := range result.Axes {
		if config.Axis(axis) != config.Degrade || b.Has(name) {
			values[axis], end = b.Category(name, row, end)
		}
	}
	return cellOf(values), end
}

// addBand adds the rows of each cell in turn. A cell's rows lie together in the file.
func (l *testLog) addBand(b *table.TypedBand, ofPairs bool) {
	add := l.addImages
	if ofPairs {
		add = l.addPairs
	}
	for lo := 0; lo < b.Rows; {
		cell, hi := cellAt(b, lo)
		if c := l.cells[cell]; c != nil {
			isNew := l.extend(c, hi-lo)
			c.split.ofPairs = ofPairs
			add(b, lo, hi, c, isNew)
			l.addShared(b, lo, hi, c, isNew)
		}
		lo = hi
	}
}

// addShared adds what the rows of both files have. If isNew is set, no earlier cell has listed their tests.
func (l *testLog) addShared(b *table.TypedBand, lo, hi int, c *cellLog, isNew bool) {
	folds, scores := b.Int32s("fold"), b.Float64s("score")
	var groups []int32
	if b.Has("group_id") {
		groups = b.Int32s("group_id")
	}
	if b.Err != nil {
		return
	}
	if l.withScores {
		c.scores = append(c.scores, scores[lo:hi]...)
	}
	if isNew {
		l.folds = append(l.folds, folds[lo:hi]...)
		l.addPeople(b, lo, hi)
		if groups != nil {
			l.groups = append(l.groups, groups[lo:hi]...)
		}
	}
}

func (l *testLog) addImages(b *table.TypedBand, lo, hi int, c *cellLog, isNew bool) {
	paths, labels, ranks := b.Texts("path"), b.Texts("label"), b.Int32s("rank")
	if b.Err != nil {
		return
	}
	for row := lo; row < hi; row++ {
		c.right = append(c.right, ranks[row] > 0 && ranks[row] <= l.worstRank)
		if !isNew {
			continue
		}
		t := test{first: l.texts.add(paths(row)), truth: stranger}
		if ranks[row] > 0 {
			t.truth = l.texts.add(labels(row))
		}
		l.tests = append(l.tests, t)
	}
}

// addPeople follows the rows' tests. The files of older releases do not say whose a pair is.
func (l *testLog) addPeople(b *table.TypedBand, lo, hi int) {
	if !b.Has("person1") {
		return
	}
	firsts, seconds := b.Int32s("person1"), b.Int32s("person2")
	if b.Err != nil {
		return
	}
	if l.people == nil {
		l.people = make([][2]int32, len(l.tests)-(hi-lo), cap(l.tests))
	}
	for row := lo; row < hi; row++ {
		l.people = append(l.people, [2]int32{min(firsts[row], seconds[row]), max(firsts[row], seconds[row])})
	}
}

func (l *testLog) addPairs(b *table.TypedBand, lo, hi int, c *cellLog, isNew bool) {
	firsts, seconds := b.Texts("path1"), b.Texts("path2")
	same, predicted := b.Bools("same"), b.Bools("predicted")
	if b.Err != nil {
		return
	}
	var t test
	for row := lo; row < hi; row++ {
		c.right = append(c.right, same(row) == predicted(row))
		if !isNew {
			continue
		}
		if path := firsts(row); path != l.texts.all[t.first] { // long lists pair one image with many in a row
			t.first = l.texts.add(path)
		}
		t.second = l.texts.add(seconds(row))
		t.truth = impostor
		if same(row) {
			t.truth = genuine
		}
		l.tests = append(l.tests, t)
	}
}
