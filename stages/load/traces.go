package load

import (
	"context"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/stages/internal/twins"
)

// A Trace is what a model keeps of an image, to know its copies by: a 16x16 thumbnail, and at most 400 samples of its fine detail.
type Trace = twins.Trace

// Traces returns the traces of some images, which show the named people.
func (o Options) Traces(ctx context.Context, people []string, read Originals) ([]Trace, error) {
	traces := make([]Trace, len(people))
	return traces, parallel.For(ctx, len(traces), func(row int) error {
		g, err := read(ctx, row)
		if err == nil {
			traces[row] = twins.TraceOf(g, o.cropOfOriginals(), o.Fingerprint(g), PersonDigest(people[row]))
		}
		return err
	})
}

// Recognise reports, for each of some images, whether it is a copy of one that left a trace under the same options.
// It judges as [Dataset.FindCopies] does. A person's name is empty where it is not known.
func (o Options) Recognise(ctx context.Context, traces []Trace, fingerprints [][]byte, people []string, read Originals) ([]bool, error) {
	return twins.Recognise(ctx, traces, o.pictures(fingerprints, people, read))
}
