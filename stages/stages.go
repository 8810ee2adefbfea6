// Package stages holds what the four stages hand each other:
//
//	load     a dataset           -> an [Index] and [Images]
//	score    an Index            -> [Fold]s
//	project  training images     -> a basis; images -> [Features]
//	fit      training Features   -> a model; Features -> scores for each class
//	score    scores              -> metrics
//
// A stage is plain functions on plain data. It knows nothing of the cache, the terminal or the scheduler.
package stages

import (
	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/spec"
)

type (
	// Matrix is a row-major view of float64s.
	Matrix = linalg.Matrix
	// Spec is a method with one value for each of its keys, such as lda:dims=10.
	Spec = spec.Spec
	// Chain is a list of Specs, such as gamma+equalize.
	Chain = spec.Chain
	// Description gives a method's name, help, keys and version.
	Description = spec.Method
	// Key describes one setting of a method.
	Key = spec.Key
)

// The kinds of value that a [Key] takes.
const (
	Word  = spec.Word
	Int   = spec.Int
	Float = spec.Float
	Text  = spec.Text
)

// NewMatrix returns a rows x cols matrix of zeros.
func NewMatrix(rows, cols int) Matrix { return linalg.New(rows, cols) }

// Span returns the rows lo, lo+1, ..., hi-1.
func Span(lo, hi int) []int {
	rows := make([]int, hi-lo)
	for i := range rows {
		rows[i] = lo + i
	}
	return rows
}
