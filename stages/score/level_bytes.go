package score

import (
	"encoding/binary"
	"slices"

	"example.com/runpipe/internal/raw"
	"example.com/runpipe/internal/wire"
)

// Levels are most of what a large sweep stores. Those of one fold are mostly within 16 powers of two of the first, and then
// 28 bits hold each one's distance from a base. They are stored as the base, 7 bytes for each two, and a byte to spare.
// Any others take 4 bytes each. The field's length tells the two forms apart.
const (
	packedBits  = 28
	leastPacked = 64 // levels, so that the packed form is the shorter
)

func packedBytes(levels int) int { return 4 + 7*((levels+1)/2) + 1 }

func appendLevels(b []byte, levels []scoreBits) []byte {
	if len(levels) < leastPacked {
		return wire.AppendBytes(b, raw.Bytes(levels))
	}
	size, base := packedBytes(len(levels)), levels[0]-1<<(packedBits-1)
	packed := slices.Grow(wire.AppendInt(b, size), size)
	field := packed[len(packed) : len(packed)+size]
	binary.LittleEndian.PutUint32(field, uint32(base))
	if !pack(field[4:], levels, base) {
		return wire.AppendBytes(b, raw.Bytes(levels))
	}
	return packed[:len(packed)+size]
}

// pack writes the levels' distances from base, two at a time, and reports whether they all fit.
func pack(dst []byte, levels []scoreBits, base scoreBits) bool {
	var usedBits uint32
	for ; len(levels) >= 2 && len(dst) >= 8; levels, dst = levels[2:], dst[7:] {
		first, second := uint32(levels[0]-base), uint32(levels[1]-base)
		usedBits |= first | second
		binary.LittleEndian.PutUint64(dst, uint64(first)|uint64(second)<<packedBits)
	}
	if len(levels) > 0 {
		usedBits |= uint32(levels[0] - base)
		binary.LittleEndian.PutUint64(dst, uint64(uint32(levels[0]-base)))
	}
	return usedBits>>packedBits == 0
}

// fillLevels reads a field that [appendLevels] wrote, and reports whether it has as many levels as there is room for.
func fillLevels(levels []scoreBits, field []byte) bool {
	if len(field) == 4*len(levels) {
		copy(raw.Bytes(levels), field)
		return true
	}
	if len(field) != packedBytes(len(levels)) {
		return false
	}
	base := scoreBits(binary.LittleEndian.Uint32(field))
	for i := 0; i < len(levels); i += 2 {
		two := binary.LittleEndian.Uint64(field[4+i/2*7:])
		levels[min(i+1, len(levels)-1)] = base + scoreBits(two>>packedBits%(1<<packedBits))
		levels[i] = base + scoreBits(two%(1<<packedBits))
	}
	return true
}
