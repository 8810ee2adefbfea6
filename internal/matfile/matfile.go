// Package matfile reads the variables of a MATLAB level 5 file, which is what MATLAB's -v6 and -v7, Octave's -v7
// and SciPy's savemat write.
//
// The file is a header of 128 bytes and then elements. An element is a type, a length and that many bytes. A variable is
// an element of type matrix, perhaps inside a compressed one, and consists of further elements: flags, dimensions, a name, and values.
package matfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/dustin/go-humanize"
	"github.com/klauspost/compress/zlib"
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
	// Unread says what the variable is, if it is of a class that is not read.
	Unread string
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

var errDamaged = errors.New("the MATLAB file is damaged or cut short; save or copy it again")

// Read returns the variables in a file's bytes. It refuses a file whose compressed variables unpack to more than limit bytes.
func Read(data []byte, limit int64) ([]Variable, error) {
	const headerSize = 128
	if len(data) < headerSize {
		return nil, errDamaged
	}
	p := &parser{order: binary.LittleEndian, limit: min(limit, MaxBytes)}
	if data[headerSize-1] == 'I' {
		p.order = binary.BigEndian
	}
	var variables []Variable
	for data = data[headerSize:]; len(data) > 0 && p.err == nil; {
		kind, body := p.element(&data)
		if kind == compressedType {
			kind, body = p.unpack(body)
		}
		if p.require(kind == matrixType) {
			variables = append(variables, p.variable(body, "", 0)...)
		}
	}
	if p.err != nil {
		return nil, p.err
	}
	// MATLAB keeps the contents of its objects in a last variable without a name.
	return slices.DeleteFunc(variables, func(v Variable) bool { return v.Name == "" }), nil
}

// parser keeps its first error, after which its methods return nothing of use.
type parser struct {
	order           binary.ByteOrder
	limit, unpacked int64
	err             error
}

// require records damage unless sound is true, and reports whether all is still well.
func (p *parser) require(sound bool) bool {
	if !sound && p.err == nil {
		p.err = errDamaged
	}
	return p.err == nil
}

// element takes the next element from *data.
func (p *parser) element(data *[]byte) (Type, []byte) {
	if !p.require(len(*data) >= 8) {
		return 0, nil
	}
	tag, rest := *data, (*data)[8:]
	kind, size := Type(p.order.Uint32(tag)), int64(p.order.Uint32(tag[4:]))
	if short := int(kind >> 16); short != 0 { // up to 4 bytes lie in the tag itself
		*data = rest
		p.require(short <= 4)
		return kind & 0xffff, tag[4 : 4+min(short, 4)]
	}
	if !p.require(size <= int64(len(rest))) {
		return 0, nil
	}
	end := size
	if kind != compressedType {
		end = min((size+7)&^7, int64(len(rest)))
	}
	*data = rest[end:]
	return kind, rest[:size]
}

// unpack returns the element inside a compressed one.
func (p *parser) unpack(packed []byte) (Type, []byte) {
	const mostExpansion = 1032 // of the deflate format
	var tag [8]byte
	r, err := zlib.NewReader(bytes.NewReader(packed))
	if err == nil {
		_, err = io.ReadFull(r, tag[:])
	}
	size := int64(p.order.Uint32(tag[4:]))
	if !p.require(err == nil && size <= mostExpansion*int64(len(packed))) {
		return 0, nil
	}
	if !p.spend(size) {
		return 0, nil
	}
	body := make([]byte, size)
	if _, err = io.ReadFull(r, body); err == nil {
		_, err = io.CopyN(io.Discard, r, 8) // the checksum is tested at the end, after any padding
		p.require(errors.Is(err, io.EOF))
	} else {
		p.require(false)
	}
	return Type(p.order.Uint32(tag[:])), body
}

// spend counts bytes towards the limit, and reports whether all is still well.
func (p *parser) spend(size int64) bool {
	if p.unpacked += size; p.unpacked > p.limit && p.err == nil {
		p.err = fmt.Errorf("its variables unpack to more than the limit of %s; save a copy without compression (-v6), which is read piece by piece",
			humanize.IBytes(uint64(p.limit)))
	}
	return p.err == nil
}

// The bytes that a character, a text and a Variable take once they are read, which is many times what a file needs for them.
const charBytes, textBytes, variableBytes = 4, 16, 128

// hold is spend for what is made of unpacked bytes. A file that is not compressed has no limit.
func (p *parser) hold(size int64) bool { return p.unpacked == 0 || p.spend(size) }

// numbers takes the next element from *data as numbers or characters.
func (p *parser) numbers(data *[]byte) Variable {
	kind, values := p.element(data)
	size := kind.Size()
	if !p.require(size > 0 && len(values)%size == 0) {
		return Variable{}
	}
	if p.order == binary.BigEndian {
		values = bytes.Clone(values)
		for value := range slices.Chunk(values, size) {
			slices.Reverse(value)
		}
	}
	return Variable{Type: kind, Data: values}
}

// variable parses the body of a matrix element. A struct gives a variable for each field. A field or a cell gets its name from outside.
func (p *parser) variable(body []byte, name string, depth int) []Variable {
	const maxDepth, maxDims, complexFlag = 8, 32, 0x800
	if len(body) == 0 { // how MATLAB writes an empty cell or field
		return []Variable{{Name: name, Dims: []int{0, 0}, Unread: "empty"}}
	}
	flags := p.numbers(&body)
	if !p.require(flags.Type == Uint32 && flags.Len() == 2) {
		return nil
	}
	bits := uint32(flags.Number(0))
	v, class, count := Variable{Dims: []int{1, 1}}, bits&0xff, 1.0
	if class != opaqueClass {
		dims := p.numbers(&body)
		if !p.require((dims.Type == Int32 || dims.Type == Uint32) && dims.Len() >= 2 && dims.Len() <= maxDims) {
			return nil
		}
		v.Dims = make([]int, dims.Len())
		for i := range v.Dims {
			v.Dims[i], count = int(dims.Number(i)), count*dims.Number(i)
			p.require(v.Dims[i] >= 0)
		}
	}
	_, own := p.element(&body)
	v.Name = name + string(own)
	switch {
	case p.err != nil:
	case count == 0:
		v.Unread = "empty"
	case bits&complexFlag != 0:
		v.Unread = "complex; save its real part"
	case class >= doubleClass && class <= uint64Class:
		values := p.numbers(&body)
		v.Type, v.Data = values.Type, values.Data
		p.require(v.Type < matrixType && float64(v.Len()) == count)
	case class == charClass:
		p.readChars(&v, p.numbers(&body), count)
	case class == cellClass && depth < maxDepth:
		p.readCells(&v, body, count, depth)
	case class == structClass && depth < maxDepth && count == 1:
		return p.fields(v.Name, body, depth)
	case class == sparseClass:
		v.Unread = "sparse; save full(" + v.Name + ")"
	default:
		v.Unread = "an object or an array of structs; save it as a plain array, or as a cell array with cellstr"
	}
	return []Variable{v}
}

// readChars makes a text of each row of a char matrix, without the spaces that pad it.
func (p *parser) readChars(v *Variable, stored Variable, count float64) {
	if p.err != nil || !p.hold(int64(stored.Len())*charBytes+int64(stored.Len()/v.Dims[len(v.Dims)-1])*textBytes) {
		return
	}
	var chars []rune
	if stored.Type == utf8Type {
		chars = []rune(string(stored.Data))
	} else {
		for i := range stored.Len() {
			chars = append(chars, rune(stored.Number(i)))
		}
	}
	if float64(len(chars)) != count { // writers disagree on how to count what lies beyond ASCII
		if v.Texts = []string{string(chars)}; count != float64(slices.Max(v.Dims)) {
			v.Texts, v.Unread = nil, "a char matrix with rows of unclear length; save it as a cell array with cellstr"
		}
		return
	}
	rows := len(chars) / v.Dims[len(v.Dims)-1]
	for row := range rows {
		var units []uint16
		for i := row; i < len(chars); i += rows {
			units = utf16.AppendRune(units, chars[i])
			if utf16.IsSurrogate(chars[i]) { // half of a pair, which Decode joins
				units[len(units)-1] = uint16(chars[i])
			}
		}
		v.Texts = append(v.Texts, strings.TrimRight(string(utf16.Decode(units)), " \x00"))
	}
}

func (p *parser) readCells(v *Variable, body []byte, count float64, depth int) {
	for float64(len(v.Texts)) < count && p.err == nil && p.hold(textBytes) {
		kind, inner := p.element(&body)
		p.require(kind == matrixType)
		switch cell := p.variable(inner, "", depth+1); {
		case p.err != nil:
		case len(cell) == 1 && cell[0].Unread == "empty":
			v.Texts = append(v.Texts, "")
		case len(cell) != 1 || cell[0].Len() != 1:
			v.Texts, v.Unread = nil, "a cell array of arrays; join them into one array with cat"
			return
		case cell[0].Texts != nil:
			v.Texts = append(v.Texts, cell[0].Texts[0])
		default:
			v.Texts = append(v.Texts, cell[0].Text(0))
		}
	}
}

// fields parses a struct: the length to which its fields' names are padded, those names, and a matrix for each.
func (p *parser) fields(name string, body []byte, depth int) (variables []Variable) {
	length := p.numbers(&body)
	_, names := p.element(&body)
	if !p.require(length.Type == Int32 && length.Len() == 1) || length.Number(0) < 1 {
		return nil
	}
	for field := range slices.Chunk(names, int(length.Number(0))) {
		field, _, _ = bytes.Cut(field, []byte{0})
		kind, inner := p.element(&body)
		if !p.require(kind == matrixType && len(name) < 1024) || !p.hold(variableBytes) {
			return nil
		}
		variables = append(variables, p.variable(inner, name+"."+string(field), depth+1)...)
	}
	return variables
}
