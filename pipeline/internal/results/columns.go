package results

import (
	"example.com/runpipe/internal/table"
	"example.com/runpipe/pipeline/internal/plan"
	"example.com/runpipe/stages/score"
)

// A test is one row of predictions.arrow or of pairs.arrow.
type test struct {
	cell    int // its place in the results
	number  int // of the fold
	fold    *plan.Fold
	outcome *score.Outcome
	place   int // in the fold's tests, and so in outcome
	serial  int // its place in the tests of all the folds
}

func (t test) row() int { return t.fold.Test[t.place] }

// A testColumn is a column of such a table, with how to fill it for a batch of tests.
type testColumn struct {
	table.Column
	values func([]test) table.Values
}

// columnOf makes a column from a function of one test. All its batches share one buffer.
func columnOf[T any](c table.Column, wrap func([]T) table.Values, value func(*test) T) testColumn {
	var values []T
	return testColumn{c, func(tests []test) table.Values {
		values = values[:0]
		for i := range tests {
			values = append(values, value(&tests[i]))
		}
		return wrap(values)
	}}
}

// textColumn takes its values from texts, at the place that each test gives.
func textColumn(name string, texts []string, place func(*test) int) testColumn {
	return columnOf(table.Column{Name: name, Type: table.Text}, func(places []int32) table.Values { return table.TextsAt(texts, places) },
		func(t *test) int32 { return int32(place(t)) })
}

// categoryColumn is [textColumn] for few texts, which may repeat.
func categoryColumn(name string, texts []string, place func(*test) int) testColumn {
	c, codes, codeOf := table.Column{Name: name, Type: table.Category}, make([]int32, len(texts)), map[string]int32{}
	for i, text := range texts {
		if _, seen := codeOf[text]; !seen {
			codeOf[text], c.Categories = int32(len(c.Categories)), append(c.Categories, text)
		}
		codes[i] = codeOf[text]
	}
	return columnOf(c, table.Codes, func(t *test) int32 { return codes[place(t)] })
}

func intColumn(name string, value func(*test) int32) testColumn {
	return columnOf(table.Column{Name: name, Type: table.Int32}, table.Int32s, value)
}

func boolColumn(name string, value func(*test) bool) testColumn {
	return columnOf(table.Column{Name: name, Type: table.Bool}, table.Bools, value)
}

func scoreColumn() testColumn {
	return columnOf(table.Column{Name: "score", Type: table.Float64}, table.Float64s, func(t *test) float64 { return t.outcome.Score[t.place] })
}
