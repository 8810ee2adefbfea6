package runs

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/runpipe/internal/group"
	"example.com/runpipe/internal/slice"
)

// This file decides which figures of a [Table] share a column, and so are ranked against each other.

// testsID tells one split's tests from another's. It is zero if every cell of the split failed.
type testsID struct {
	tested int
	digest uint64 // 0 if the run's predictions have been deleted
}

func (a testsID) mayEqual(b testsID) bool { return a == b || a == testsID{} || b == testsID{} }

// identifyTests returns the ID of each split that some cell finished. The log may be nil.
func identifyTests(results []Result, log *testLog) map[string]testsID {
	ids := map[string]testsID{}
	for _, same := range group.Items(withoutFailures(results), func(r Result) string { return r.Split }) {
		id := testsID{tested: same[0].Tested}
		if log != nil {
			id.digest = log.digest(same[0].Cell)
		}
		ids[same[0].Split] = id
	}
	return ids
}

// A sharedColumn is a column with the runs whose figures it has.
type sharedColumn struct {
	Column
	tests testsID
	runs  []*Run
}

// ofFeatures reports whether the run's dataset is a table of features, and not images.
func (r *Run) ofFeatures() bool { return r.Results[0].Size == native }

func (r *Run) datasetPath() string { return r.setting("dataset") }

// takes reports whether an entry was tested as the column's were.
//
// Two sets of images can have the same paths and labels, so they never share a column. A table of features
// with the same tests as the column's is another description of the same images.
func (c *sharedColumn) takes(e *entry) bool {
	if c.runs[0].Heading != e.run.Heading {
		return false
	}
	if e.run.Heading != "" { // A study has said that these are one dataset. A run that failed to start may not know its split.
		sameSplit := c.Split == e.split || c.Split == "" || e.split == ""
		return sameSplit && c.tests.mayEqual(e.tests)
	}
	if c.Split != e.split {
		return false
	}
	if slices.ContainsFunc(c.runs, func(r *Run) bool { return r.datasetPath() == e.run.datasetPath() }) {
		return c.tests.mayEqual(e.tests)
	}
	return c.tests == e.tests && e.tests.digest != 0 && (e.run.ofFeatures() || c.images() == nil)
}

// images returns one of the column's runs whose dataset is images, or nil.
func (c *sharedColumn) images() *Run {
	if i := slices.IndexFunc(c.runs, func(r *Run) bool { return !r.ofFeatures() }); i >= 0 {
		return c.runs[i]
	}
	return nil
}

func (c *sharedColumn) hasSeveralDatasets() bool { return slice.Varies(c.runs, (*Run).datasetPath) }

// assignColumns puts each entry in a column, and returns the columns with a different heading each.
func assignColumns(entries []*entry, all []*Run) (columns []*sharedColumn) {
	for _, e := range entries {
		place := slices.IndexFunc(columns, func(c *sharedColumn) bool { return c.takes(e) })
		if place < 0 {
			place = len(columns)
			columns = append(columns, new(sharedColumn))
		}
		e.column = columns[place]
		e.column.Split = cmp.Or(e.column.Split, e.split)
		e.column.runs = append(e.column.runs, e.run)
		if e.tests != (testsID{}) {
			e.column.tests = e.tests
		}
	}
	for _, c := range columns {
		c.Dataset = c.datasetHeading(all)
	}
	for _, same := range group.Items(columns, func(c *sharedColumn) string { return c.runs[0].Heading }) {
		if len(same) == 1 && same[0].runs[0].Heading != "" {
			same[0].Split = ""
		}
	}
	heading := func(c *sharedColumn) Column { return c.Column }
	lengthenAlike(columns, heading, func(c *sharedColumn, _ int) { c.Split += fmt.Sprintf(" (%d tests)", c.tests.tested) })
	lengthenAlike(columns, heading, func(c *sharedColumn, nth int) { c.Split += fmt.Sprintf(" [%d]", nth) })
	return columns
}

// datasetHeading names the column's images. If it has only tables of their features, it gives the words that
// start all their names, as lfw does lfw-small and lfw-large, or else all the names.
func (c *sharedColumn) datasetHeading(all []*Run) string {
	if heading := c.runs[0].Heading; heading != "" {
		return heading
	}
	if r := c.images(); r != nil {
		return datasetHeading(r, all)
	}
	if !c.hasSeveralDatasets() {
		return datasetHeading(c.runs[0], all)
	}
	names := slice.Distinct(slice.Map(c.runs, func(r *Run) string { return r.Dataset }))
	const separators = "-_. "
	for start := names[0]; start != ""; start = start[:max(0, strings.LastIndexAny(start, separators))] {
		startsOtherwise := func(name string) bool {
			rest, starts := strings.CutPrefix(name, start)
			return !starts || rest != "" && !strings.Contains(separators, rest[:1])
		}
		if !slices.ContainsFunc(names, startsOtherwise) {
			return start
		}
	}
	return strings.Join(names, " / ")
}

// lengthenAlike calls lengthen on each item that shares its key with others, with its number among them from 1.
func lengthenAlike[T any, K comparable](items []T, key func(T) K, lengthen func(item T, nth int)) {
	for _, alike := range group.Items(items, key) {
		if len(alike) == 1 {
			continue
		}
		for i, item := range alike {
			lengthen(item, i+1)
		}
	}
}
