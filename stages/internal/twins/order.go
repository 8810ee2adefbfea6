package twins

import (
	"math/bits"
	"math/rand/v2"
)

// entry is an image's sketch in one round's order.
type entry struct {
	sketch
	image int32
	key   uint32
}

// A sorter is one worker's space for a radix sort.
type sorter struct{ order, spare []entry }

// sort orders the sketches by a key of even bits, which each round draws afresh. The result lasts until the next call.
func (s *sorter) sort(sketches []sketch, round int) []entry {
	const digitBits = 8
	// The key is long enough to leave only a few images with each value.
	digits := min(bits.Len(uint(len(sketches)))/digitBits+1, 4)
	var keyParts [8][256]uint32 // what each byte of the even bits adds to the key
	for keyBit, bit := range rand.New(rand.NewPCG(uint64(round), 0)).Perm(64)[:digits*digitBits] {
		for value := range 256 {
			keyParts[bit/8][value] |= uint32(value>>(bit%8)&1) << keyBit
		}
	}
	if s.order == nil {
		s.order, s.spare = make([]entry, len(sketches)), make([]entry, len(sketches))
	}
	for i, sketch := range sketches {
		var key uint32
		for part := range keyParts {
			key |= keyParts[part][byte(sketch.even>>(8*part))]
		}
		s.order[i] = entry{sketch, int32(i), key}
	}
	for shift := 0; shift < digits*digitBits; shift += digitBits {
		var places [1 << digitBits]int
		for i := range s.order {
			places[byte(s.order[i].key>>shift)]++
		}
		start := 0
		for digit, count := range places {
			places[digit], start = start, start+count
		}
		for _, e := range s.order {
			digit := byte(e.key >> shift)
			s.spare[places[digit]] = e
			places[digit]++
		}
		s.order, s.spare = s.spare, s.order
	}
	return s.order
}
