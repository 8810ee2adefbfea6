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

	genuine []level  // the evidence for the true class, where Rank is not 0
	pairs   []level  // the evidence for every probe and class, the true ones too; in a large fold, its bins
	counts  []uint64 // in a large fold, the pairs in each bin
}

// An encoded outcome is three lengths (probes, pairs, counts) and then its arrays, all little-endian.
const headerSize = 3 * 4

func (o *Outcome) arrays() [6][]byte {
	return [...][]byte{
		raw.Bytes(o.Predicted), raw.Bytes(o.Rank), raw.Bytes(o.Score), raw.Bytes(o.genuine), raw.Bytes(o.pairs), raw.Bytes(o.counts),
	}
}

func encodedSize(probes, pairs, counts int64) int64 {
	return headerSize + (4+4+8+4)*probes + 4*pairs + 8*counts
}

// BinarySize returns how many bytes [Outcome.AppendBinary] adds.
func (o *Outcome) BinarySize() int {
	return int(encodedSize(int64(len(o.Rank)), int64(len(o.pairs)), int64(len(o.counts))))
}

// AppendBinary appends o's encoding to b. It never fails.
func (o *Outcome) AppendBinary(b []byte) ([]byte, error) {
	b = slices.Grow(b, o.BinarySize())
	for _, n := range [...]int{len(o.Rank), len(o.pairs), len(o.counts)} {
		b = binary.LittleEndian.AppendUint32(b, uint32(n))
	}
	for _, array := range o.arrays() {
		b = append(b, array...)
	}
	return b, nil
}

var errNotOutcome = errors.New("the bytes are not an encoded outcome")

// UnmarshalBinary reads exactly what [Outcome.AppendBinary] wrote. It does not keep data.
func (o *Outcome) UnmarshalBinary(data []byte) error {
	if len(data) < headerSize {
		return errNotOutcome
	}
	length := func(i int) int64 { return int64(binary.LittleEndian.Uint32(data[4*i:])) }
	probes, pairs, counts := length(0), length(1), length(2)
	if int64(len(data)) != encodedSize(probes, pairs, counts) || counts != 0 && counts != pairs {
		return errNotOutcome
	}
	*o = Outcome{
		Predicted: make([]int32, probes), Rank: make([]int32, probes), Score: make([]float64, probes),
		genuine: make([]level, probes), pairs: make([]level, pairs), counts: make([]uint64, counts),
	}
	data = data[headerSize:]
	for _, array := range o.arrays() {
		data = data[copy(array, data):]
	}
	return nil
}
