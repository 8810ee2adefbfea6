package matfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/dustin/go-humanize"
	"github.com/klauspost/compress/zlib"
)

var errDamaged = errors.New("the MATLAB file is damaged or cut short; save or copy it again")

// Read returns the variables in a file's bytes. It refuses a file whose compressed variables unpack to more than limit bytes.
func Read(data []byte, limit int64) (variables []Variable, err error) {
	const headerSize = 128
	defer func() {
		cause := recover()
		if r, ok := cause.(refusal); ok {
			variables, err = nil, r.error
		} else if cause != nil {
			panic(cause)
		}
	}()
	require(len(data) >= headerSize)
	p := &parser{order: binary.LittleEndian, limit: min(limit, MaxBytes)}
	if data[headerSize-1] == 'I' {
		p.order = binary.BigEndian
	}
	for data = data[headerSize:]; len(data) > 0; {
		kind, body := p.element(&data)
		if kind == compressedType {
			kind, body = p.unpack(body)
		}
		require(kind == matrixType)
		variables = append(variables, p.variable(body, "", 0)...)
	}
	// MATLAB keeps the contents of its objects in a last variable without a name.
	return slices.DeleteFunc(variables, func(v Variable) bool { return v.Name == "" }), nil
}

// refusal is the panic with which a parser gives up, at any depth. [Read] returns its error.
type refusal struct{ error }

// require refuses a damaged file.
func require(sound bool) {
	if !sound {
		panic(refusal{errDamaged})
	}
}

type parser struct {
	order           binary.ByteOrder
	limit, unpacked int64
}

// element takes the next element from *data.
func (p *parser) element(data *[]byte) (Type, []byte) {
	require(len(*data) >= 8)
	tag, rest := *data, (*data)[8:]
	kind, size := Type(p.order.Uint32(tag)), int64(p.order.Uint32(tag[4:]))
	if short := int(kind >> 16); short != 0 { // up to 4 bytes lie in the tag itself
		*data = rest
		require(short <= 4)
		return kind & 0xffff, tag[4 : 4+short]
	}
	require(size <= int64(len(rest)))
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
	r, err := zlib.NewReader(bytes.NewReader(packed))
	require(err == nil)
	take := func(size int64) []byte {
		data := make([]byte, size)
		_, err := io.ReadFull(r, data)
		require(err == nil)
		return data
	}
	tag := take(8)
	size := int64(p.order.Uint32(tag[4:]))
	require(size <= mostExpansion*int64(len(packed)))
	p.spend(size)
	body := take(size)
	_, err = io.CopyN(io.Discard, r, 8) // the checksum is tested at the end, after any padding
	require(errors.Is(err, io.EOF))
	return Type(p.order.Uint32(tag)), body
}

// spend counts bytes towards the limit.
func (p *parser) spend(size int64) {
	if p.unpacked += size; p.unpacked > p.limit {
		panic(refusal{fmt.Errorf("its variables unpack to more than the limit of %s; save a copy without compression (-v6), which is read piece by piece",
			humanize.IBytes(uint64(p.limit)))})
	}
}

// The bytes that a character, a text and a Variable take once they are read, which is many times what a file needs for them.
const charBytes, textBytes, variableBytes = 4, 16, 128

// hold is spend for what is made of unpacked bytes. A file that is not compressed has no limit.
func (p *parser) hold(size int64) {
	if p.unpacked > 0 {
		p.spend(size)
	}
}

// numbers takes the next element from *data as numbers or characters.
func (p *parser) numbers(data *[]byte) Variable {
	kind, values := p.element(data)
	size := kind.Size()
	require(size > 0 && len(values)%size == 0)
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
	require(flags.Type == Uint32 && flags.Len() == 2)
	bits := uint32(flags.Number(0))
	v, class, count := Variable{Dims: []int{1, 1}}, bits&0xff, 1.0
	if class != opaqueClass {
		dims := p.numbers(&body)
		require((dims.Type == Int32 || dims.Type == Uint32) && dims.Len() >= 2 && dims.Len() <= maxDims)
		v.Dims = make([]int, dims.Len())
		for i := range v.Dims {
			v.Dims[i], count = int(dims.Number(i)), count*dims.Number(i)
			require(v.Dims[i] >= 0)
		}
	}
	_, own := p.element(&body)
	v.Name = name + string(own)
	switch {
	case count == 0:
		v.Unread = "empty"
	case bits&complexFlag != 0:
		v.Unread = "complex; save its real part"
	case class >= doubleClass && class <= uint64Class:
		values := p.numbers(&body)
		v.Type, v.Data = values.Type, values.Data
		require(v.Type < matrixType && float64(v.Len()) == count)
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
	p.hold(int64(stored.Len())*charBytes + int64(stored.Len()/v.Dims[len(v.Dims)-1])*textBytes)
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
	for float64(len(v.Texts)) < count {
		p.hold(textBytes)
		kind, inner := p.element(&body)
		require(kind == matrixType)
		switch cell := p.variable(inner, "", depth+1); {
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
	require(length.Type == Int32 && length.Len() == 1)
	if length.Number(0) < 1 {
		return nil
	}
	for field := range slices.Chunk(names, int(length.Number(0))) {
		field, _, _ = bytes.Cut(field, []byte{0})
		kind, inner := p.element(&body)
		require(kind == matrixType && len(name) < 1024)
		p.hold(variableBytes)
		variables = append(variables, p.variable(inner, name+"."+string(field), depth+1)...)
	}
	return variables
}
