package score

import (
	"encoding/binary"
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

	// A large grid's outcomes are much of a run's memory, so they are never copied: the slices lie in their own encoding.
	encoded []byte
}

// An encoded outcome is three lengths (probes, pairs, counts) and then its arrays, all little-endian.
const headerSize = 3 * 4

func encodedSize(probes, pairs, counts int64) int64 {
	return headerSize + (4+4+8+4)*probes + 4*pairs + 8*counts
}

func newOutcome(probes, pairs, counts int) *Outcome {
	size := int(encodedSize(int64(probes), int64(pairs), int64(counts)))
	data := slices.Grow([]byte(nil), size) // the allocator's slack is left as room to append
	for _, n := range [...]int{probes, pairs, counts} {
		data = binary.LittleEndian.AppendUint32(data, uint32(n))
	}
	return layOut(data[:size], probes, pairs, counts)
}

func layOut(data []byte, probes, pairs, counts int) *Outcome {
	o, rest := &Outcome{encoded: data}, data[headerSize:]
	o.Predicted, rest = raw.Take[int32](rest, probes)
	o.Rank, rest = raw.Take[int32](rest, probes)
	o.Score, rest = raw.Take[float64](rest, probes)
	o.genuine, rest = raw.Take[level](rest, probes)
	o.pairs.levels, rest = raw.Take[level](rest, pairs)
	o.pairs.counts, _ = raw.Take[uint64](rest, counts)
	return o
}

// Bytes returns the encoding of an outcome that came from a [Tally] or from [ViewOutcome]. It shares o's memory.
func (o *Outcome) Bytes() []byte { return o.encoded }

var errNotOutcome = errors.New("the bytes are not an encoded outcome")

// ViewOutcome returns the outcome that data starts with, which shares its memory, and the bytes after it.
func ViewOutcome(data []byte) (o *Outcome, rest []byte, err error) {
	if len(data) < headerSize {
		return nil, nil, errNotOutcome
	}
	length := func(i int) int64 { return int64(binary.LittleEndian.Uint32(data[4*i:])) }
	probes, pairs, counts := length(0), length(1), length(2)
	size := encodedSize(probes, pairs, counts)
	if int64(len(data)) < size || counts != 0 && counts != pairs {
		return nil, nil, errNotOutcome
	}
	return layOut(data[:size:size], int(probes), int(pairs), int(counts)), data[size:], nil
}
