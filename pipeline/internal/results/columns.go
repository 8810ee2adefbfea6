package results

import (
	"slices"

	"example.com/runpipe/internal/table"
	"example.com/runpipe/pipeline/internal/plan"
	"example.com/runpipe/stages/score"
)

// A testRange is consecutive rows of predictions.arrow or of pairs.arrow: some tests of one cell on one fold.
type testRange struct {
	cell    int // its place in the results
	number  int // of the fold
	fold    *plan.Fold
	outcome *score.Outcome
	lo, hi  int // its places in the fold's tests, and so in outcome
	before  int // the tests of the earlier folds
}

// A testColumn is a column of such a table, with how to fill it for a batch of rows.
type testColumn struct {
	table.Column
	values func([]testRange) table.Values
}

// A filler writes a column's value for each test of a range.
type filler[T any] func(dst []T, r *testRange)

// columnOf makes a column from its filler. All its batches share one buffer.
func columnOf[T any](c table.Column, wrap func([]T) table.Values, fill filler[T]) testColumn {
	var values []T
	return testColumn{c, func(batch []testRange) table.Values {
		values = values[:0]
		for i := range batch {
			n, more := len(values), batch[i].hi-batch[i].lo
			values = slices.Grow(values, more)[:n+more]
			fill(values[n:], &batch[i])
		}
		return wrap(values)
	}}
}

// constant fills a range with one value.
func constant(value func(*testRange) int32) filler[int32] {
	return func(dst []int32, r *testRange) {
		v := value(r)
		for i := range dst {
			dst[i] = v
		}
	}
}

// copied fills a range from a list that has a value for each of the fold's tests.
func copied[T any](list func(*testRange) []T) filler[T] {
	return func(dst []T, r *testRange) { copy(dst, list(r)[r.lo:]) }
}

// byPlace fills a range from a function of a test's place in its fold.
func byPlace[T any](value func(r *testRange, place int) T) filler[T] {
	return func(dst []T, r *testRange) {
		for i := range dst {
			dst[i] = value(r, r.lo+i)
		}
	}
}

// textColumn takes its values from texts, at the places that fill gives.
func textColumn(name string, texts []string, fill filler[int32]) testColumn {
	wrap := func(places []int32) table.Values { return table.TextsAt(texts, places) }
	return columnOf(table.Column{Name: name, Type: table.Text}, wrap, fill)
}

// categoryColumn is for few texts, which may repeat, and of which each range has one.
func categoryColumn(name string, texts []string, place func(*testRange) int) testColumn {
	c, codes, codeOf := table.Column{Name: name, Type: table.Category}, make([]int32, len(texts)), map[string]int32{}
	for i, text := range texts {
		if _, seen := codeOf[text]; !seen {
			codeOf[text] = int32(len(c.Categories))
			c.Categories = append(c.Categories, text)
		}
		codes[i] = codeOf[text]
	}
	return columnOf(c, table.Codes, constant(func(r *testRange) int32 { return codes[place(r)] }))
}

func intColumn(name string, fill filler[int32]) testColumn {
	return columnOf(table.Column{Name: name, Type: table.Int32}, table.Int32s, fill)
}

func boolColumn(name string, value func(r *testRange, place int) bool) testColumn {
	return columnOf(table.Column{Name: name, Type: table.Bool}, table.Bools, byPlace(value))
}

func scoreColumn() testColumn {
	scores := copied(func(r *testRange) []float64 { return r.outcome.Score })
	return columnOf(table.Column{Name: "score", Type: table.Float64}, table.Float64s, scores)
}
