package runs

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"example.com/runpipe/internal/group"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/stages/score"
)

// This file is --against: a [Table] marks the figures that differ from one method's, by the test of [Compare].

// markDifferences tests each figure against the best one of t.Against in its column.
func (t *Table) markDifferences(m Metric, entries []*entry) error {
	isAgainst := func(e *entry) bool { return e.label == t.Against || e.run.Name == t.Against }
	if !slices.ContainsFunc(entries, isAgainst) {
		labels := slice.Map(t.Rows, func(r Row) string { return r.Label })
		return config.Usagef("--against %s names no row; they are %s", t.Against, english.WordSeries(labels, "and"))
	}
	if m.testedRank() == 0 {
		return nil
	}
	var tested []*entry
	testable := slice.Filter(entries, func(e *entry) bool { return e.hasValue() && e.log != nil && e.log.cells[e.cell] != nil })
	for _, column := range group.Items(testable, func(e *entry) *sharedColumn { return e.column }) {
		own := slice.Filter(column, isAgainst)
		if len(own) == 0 {
			continue
		}
		base := slices.MaxFunc(own, func(a, b *entry) int { return m.order(&a.Figure, &b.Figure) })
		others := slice.Filter(column, func(e *entry) bool { return e != base })
		for _, ofRun := range group.Items(others, func(e *entry) *testLog { return e.log }) {
			both := newPairing(base.log, ofRun[0].log)
			for _, e := range ofRun {
				e.PValue = new(both.compare(base.cell, e.cell).PValue)
			}
		}
		tested = append(tested, others...)
	}
	t.Comparisons = len(tested)
	for _, e := range tested {
		e.Differs = score.Verdict(*e.PValue, t.Comparisons) == "worse"
	}
	untested := slice.Filter(entries, func(e *entry) bool { return e.hasValue() && e.PValue == nil && !isAgainst(e) })
	t.Untested = slice.Distinct(slice.Map(untested, func(e *entry) string { return e.column.Heading() }))
	return nil
}

// parseChoices reads the column of selected.csv that has FOLD:ROW for each choice. The run's Results are already read.
func (r *Run) parseChoices(text string) map[int32]Cell {
	chosen := map[int32]Cell{}
	for choice := range strings.FieldsSeq(text) {
		var fold int32
		var row uint
		if _, err := fmt.Sscanf(choice, "%d:%d", &fold, &row); err == nil && row < uint(len(r.Results)) {
			chosen[fold] = r.Results[row].Cell
		}
	}
	return chosen
}

// addSelection gives what --select got a cell of its own, with each fold's answers from the cell that it chose.
// It adds none if a choice is not known, as in the runs of earlier releases.
func (l *testLog) addSelection(s Result) {
	var selection *cellLog
	for fold, cell := range s.Chosen {
		c := l.cells[cell]
		if c == nil {
			return
		}
		if selection == nil {
			selection = &cellLog{split: c.split, right: make([]bool, len(c.right))}
		}
		for i, right := range slice.First(c.right, len(selection.right)) {
			if l.folds[c.split.start+i] == fold {
				selection.right[i] = right
			}
		}
	}
	if selection != nil {
		l.cells[s.Cell] = selection
	}
}
