package dataset

import (
	"context"

	"example.com/runpipe/stages/load"
)

// OpenSource lists a dataset of images for a caller that reads each once, and so has no use for the cache.
// allowance is the bytes of a table of pictures that may stay in memory.
func OpenSource(ctx context.Context, path string, o load.Options, allowance int64) (*load.Source, error) {
	return openSource(ctx, path, Options{Load: o, Allowance: allowance})
}
