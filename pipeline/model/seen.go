package model

import (
	"bytes"
	"context"
	"encoding/binary"
	"slices"

	"github.com/zeebo/xxh3"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/raw"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/wire"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load"
)

// seen records the images that a model was given, since an answer for one of those proves nothing.
// It also records the people whom it was trained on or has removed, so a known person who is not here was enrolled.
// It is their digests, in rising order.
type seen []uint64

// HasMet reports whether the model knows the named person, or has learned from them.
func (m *Model) HasMet(name string) bool {
	return m.seen.has(load.PersonDigest(name)) || slices.Contains(m.Classes, name)
}

func (s seen) has(digest uint64) bool {
	_, found := slices.BinarySearch(s, digest)
	return found
}

// with returns a copy of s that also records some images and people.
func (s seen) with(digests []uint64, people ...string) seen {
	all := slices.Concat(s, digests, slice.Map(people, load.PersonDigest))
	slices.Sort(all)
	return slices.Compact(all)
}

// seenAmong reports, for each row of a batch, whether the model was given it or a twin of it.
func (m *Model) seenAmong(ctx context.Context, b *batch) ([]bool, error) {
	digests, err := digestsOf(ctx, b.rows, stages.Span(0, len(b.paths)))
	if err != nil {
		return nil, err
	}
	isSeen := slice.Map(digests, m.seen.has)
	others := slice.Where(isSeen, func(exact bool) bool { return !exact })
	if len(m.Traces) == 0 || len(others) == 0 {
		return isSeen, nil
	}
	read := func(ctx context.Context, i int) (stages.Gray, error) { return b.original(ctx, others[i]) }
	isCopy, err := m.loadOptions().Recognise(ctx, m.Traces, slice.Pick(b.fingerprints, others), slice.Pick(b.labels, others), read)
	if err != nil {
		return nil, err
	}
	for i, row := range others {
		isSeen[row] = isCopy[i]
	}
	return isSeen, nil
}

// loadOptions returns the options that the model's traces were taken under.
func (m *Model) loadOptions() load.Options { return load.Options{Align: m.Align, Crop: m.Crop} }

// encodeTraces writes each trace's person as a little-endian uint64, and then its fingerprint and its detail after their lengths.
func encodeTraces(traces []load.Trace) (data []byte) {
	for _, t := range traces {
		data = binary.LittleEndian.AppendUint64(data, t.Person)
		data = wire.AppendBytes(wire.AppendBytes(data, t.Fingerprint), t.Detail)
	}
	return data
}

func decodeTraces(data []byte) (traces []load.Trace) {
	for r := wire.NewReader(bytes.Clone(data)); r.More(); { // a copy, so that the rest of the file can be let go
		var person [8]byte
		r.Fill(person[:])
		traces = append(traces, load.Trace{Person: binary.LittleEndian.Uint64(person[:]), Fingerprint: r.Bytes(), Detail: r.Bytes()})
	}
	return traces
}

// digestsOf returns a digest of each listed row of x, which holds images before their prep, or a table's rows.
func digestsOf(ctx context.Context, x *stages.Features, rows []int) ([]uint64, error) {
	digests := make([]uint64, len(rows))
	return digests, parallel.Ranges(ctx, len(rows), 256, func(lo, hi int) error {
		if x.Images() == nil {
			return x.EachRow(ctx, rows[lo:hi], func(i int, row []float64) { digests[lo+i] = xxh3.Hash(raw.Bytes(row)) })
		}
		buf := new([]byte)
		for i := lo; i < hi; i++ {
			image, err := x.Images().Read(rows[i], buf)
			if err != nil {
				return err
			}
			digests[i] = xxh3.Hash(inEightBits(image))
		}
		return nil
	})
}

// inEightBits returns an image's pixels as bytes whose white is 255, so that a picture has one digest at any depth.
func inEightBits(g stages.Gray) []byte {
	if g.Max == 255 {
		return g.Pix[:g.Pixels()]
	}
	pixels := make([]byte, g.Pixels())
	for i := range pixels {
		pixels[i] = byte((255*g.Sample(i) + g.Max/2) / g.Max)
	}
	return pixels
}
