// Package matfile reads the variables of a MATLAB level 5 file, which is what MATLAB's -v6 and -v7, Octave's -v7
// and SciPy's savemat write.
//
// The file is a header of 128 bytes and then elements. An element is a type, a length and that many bytes. A variable is
// an element of type matrix, perhaps inside a compressed one, and consists of further elements: flags, dimensions, a name, and values.
package matfile

import (
	"encoding/binary"
	"math"
	"strconv"
)

// MaxBytes is the most that a file's compressed variables may unpack to. MATLAB has the same limit for one variable.
const MaxBytes = 2 << 30

// Variable is one array. Exactly one of Data, Texts and Unread is set.
type Variable struct {
	// Name is the variable's, or struct.field for a field of a struct.
	Name string
	// Dims has at least two lengths. The first index runs fastest through the values.
	Dims []int
	// Data holds numbers of type Type, little-endian. It may be a view of the file's bytes.
	Data []byte
	Type Type
	// Texts holds the rows of a char matrix, or the cells of a cell array of strings or numbers.
	Texts []string
	// Unread says what the variable is, if it is not read.
	Unread string
	// TooLarge says that it is Unread only because of the limit on memory.
	TooLarge bool
}

// Type is how an element is stored. It need not be the variable's class: MATLAB stores small whole doubles as bytes.
type Type uint32

// The types of numbers.
const (
	Int8, Uint8, Int16, Uint16, Int32, Uint32 Type = 1, 2, 3, 4, 5, 6
	Float32, Float64, Int64, Uint64           Type = 7, 9, 12, 13
)

const matrixType, compressedType, utf8Type, utf16Type, utf32Type Type = 14, 15, 16, 17, 18

// The classes of variables. Those from doubleClass to uint64Class are numeric.
const cellClass, structClass, charClass, sparseClass, doubleClass, uint64Class, opaqueClass = 1, 2, 4, 5, 6, 15, 17

// Size returns the bytes in one value, or 0 if t is not a type of numbers or characters.
func (t Type) Size() int {
	switch t {
	case Int8, Uint8, utf8Type:
		return 1
	case Int16, Uint16, utf16Type:
		return 2
	case Int32, Uint32, Float32, utf32Type:
		return 4
	case Int64, Uint64, Float64:
		return 8
	}
	return 0
}

// Len returns how many numbers or texts v holds.
func (v *Variable) Len() int { return len(v.Texts) + len(v.Data)/max(v.Type.Size(), 1) }

// Number returns the ith number.
func (v *Variable) Number(i int) float64 {
	var bits [8]byte
	size := v.Type.Size()
	copy(bits[:], v.Data[i*size:(i+1)*size])
	unsigned, unused := binary.LittleEndian.Uint64(bits[:]), 64-8*size
	switch v.Type {
	case Float64:
		return math.Float64frombits(unsigned)
	case Float32:
		return float64(math.Float32frombits(uint32(unsigned)))
	case Int8, Int16, Int32, Int64:
		return float64(int64(unsigned<<unused) >> unused)
	}
	return float64(unsigned)
}

// Text spells the ith number, and gives "" for NaN. It keeps every digit of a 64-bit integer, which a float64 would round.
func (v *Variable) Text(i int) string {
	switch number := v.Number(i); {
	case v.Type == Int64:
		return strconv.FormatInt(int64(binary.LittleEndian.Uint64(v.Data[8*i:])), 10)
	case v.Type == Uint64:
		return strconv.FormatUint(binary.LittleEndian.Uint64(v.Data[8*i:]), 10)
	case math.IsNaN(number):
		return ""
	default:
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
}
