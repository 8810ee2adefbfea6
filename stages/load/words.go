package load

import "example.com/runpipe/stages/load/internal/words"

var (
	quote     = words.Quote
	count     = words.Count
	some      = words.Some
	cause     = words.Cause
	asText    = words.AsText
	labelText = words.Normal
)
