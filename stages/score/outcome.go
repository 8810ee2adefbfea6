package score

import (
	"errors"
	"slices"

	"example.com/runpipe/internal/raw"
)

// Outcome is how one model did on one fold. The exported slices have an element for each of the fold's test rows.
type Outcome struct {
	Predicted []int32   // the dataset's class that ranked first
	Rank      []int32   // the true class's place, from 1; 0 for a stranger
	Score     []float64 // the evidence for Predicted

	genuine []level // the evidence for the true class, where Rank is not 0
	pairs   bag     // the evidence for every probe and class, the true ones too; in a large fold, its bins
	layout

	// A large grid's outcomes are much of a run's memory, so storing one makes no copy: the slices lie in their own encoding.
	encoded []byte
}

// layout is the start of an encoded outcome. Its arrays follow, all little-endian.
type layout struct {
	probes, levels, counts uint32
	// An abridged outcome only counts the pairs that lie below its floor.
	dropped uint32
	floor   level
}

const headerSize = 5 * 4

// probesEnd returns where the arrays that have an element for each probe end.
func (l layout) probesEnd() int64 { return headerSize + (4+4+8+4)*int64(l.probes) }

func (l layout) size() int64 { return l.probesEnd() + 4*int64(l.levels) + 8*int64(l.counts) }

// start returns the outcome that lies in data, after writing its header there.
func (l layout) start(data []byte) *Outcome {
	copy(data, raw.Bytes([]uint32{l.probes, l.levels, l.counts, l.dropped, uint32(l.floor)}))
	return l.view(data)
}

func (l layout) view(data []byte) *Outcome {
	o, rest, probes := &Outcome{layout: l, encoded: data}, data[headerSize:], int(l.probes)
	o.Predicted, rest = raw.Take[int32](rest, probes)
	o.Rank, rest = raw.Take[int32](rest, probes)
	o.Score, rest = raw.Take[float64](rest, probes)
	o.genuine, rest = raw.Take[level](rest, probes)
	o.pairs.levels, rest = raw.Take[level](rest, int(l.levels))
	o.pairs.counts, _ = raw.Take[uint64](rest, int(l.counts))
	return o
}

// withPairs returns a copy of o that has other pairs.
func (o *Outcome) withPairs(pairs bag, dropped int, floor level) *Outcome {
	l := layout{o.probes, uint32(len(pairs.levels)), uint32(len(pairs.counts)), uint32(dropped), floor}
	// The allocator's slack is left as room to append.
	return l.start(slices.Concat(o.encoded[:l.probesEnd()], raw.Bytes(pairs.levels), raw.Bytes(pairs.counts)))
}

// Bytes returns the encoding of an outcome that came from a [Tally] or from [ViewOutcome]. It shares o's memory.
func (o *Outcome) Bytes() []byte { return o.encoded }

var errNotOutcome = errors.New("the bytes are not an encoded outcome")

// ViewOutcome returns the outcome that data starts with, which shares its memory, and the bytes after it.
func ViewOutcome(data []byte) (o *Outcome, rest []byte, err error) {
	if len(data) < headerSize {
		return nil, nil, errNotOutcome
	}
	header, _ := raw.Take[uint32](data, headerSize/4)
	l := layout{header[0], header[1], header[2], header[3], level(header[4])}
	size := l.size()
	if int64(len(data)) < size || l.counts != 0 && l.counts != l.levels {
		return nil, nil, errNotOutcome
	}
	return l.view(data[:size:size]), data[size:], nil
}
