package results

import "example.com/runpipe/pipeline/result"

// The types that package pipeline exports.
type (
	Results   = result.Results
	Result    = result.Result
	Cell      = result.Cell
	Selection = result.Selection
	Dataset   = result.Dataset
)
