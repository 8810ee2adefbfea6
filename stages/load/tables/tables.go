// Package tables decides what the columns of a user's table are for.
package tables

import "example.com/runpipe/internal/table"

type (
	// Table is a user's table.
	Table = table.Contents
	// Options says how to read one.
	Options = table.ReadOptions
)

// OfFeatures is a table of numbers.
const OfFeatures = table.OfFeatures

// Form is what a table's rows are.
type Form = table.Form
