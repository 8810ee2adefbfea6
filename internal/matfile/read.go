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

// Read returns the variables in a file's bytes. One that cannot be made sense of is Unread, and so is a compressed one
// that would take the total past limit bytes. So only damage to the file itself is an error.
func Read(data []byte, limit int64) (variables []Variable, err error) {
	const headerSize = 128
	defer func() {
		if isRefusal(recover()) {
			variables, err = nil, errDamaged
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
			variables = append(variables, p.compressed(body)...)
			continue
		}
		require(kind == matrixType)
		variables = append(variables, p.variable(body, "", 0)...)
	}
	// MATLAB keeps the contents of its objects in a last variable without a name.
	return slices.DeleteFunc(variables, func(v Variable) bool { return v.Name == "" }), nil
}

// refusal is the panic with which a parser gives up on the variable that it is in or, outside any, on the file.
type refusal struct{}

// isRefusal reports whether a recovered value is a refusal. It passes on any other panic.
func isRefusal(recovered any) bool {
	if recovered != nil && recovered != (refusal{}) {
		panic(recovered)
	}
	return recovered != nil
}

// require gives up on what is not sound.
func require(sound bool) {
	if !sound {
		panic(refusal{})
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

// compressed parses the variable inside a compressed element.
func (p *parser) compressed(packed []byte) []Variable {
	const mostExpansion, nameBytes = 1032, 1024 // the first is the deflate format's; the second reaches past any variable's name
	r, err := zlib.NewReader(bytes.NewReader(packed))
	require(err == nil)
	tag := make([]byte, 8)
	_, err = io.ReadFull(r, tag)
	require(err == nil && Type(p.order.Uint32(tag)) == matrixType)
	size := min(int64(p.order.Uint32(tag[4:])), mostExpansion*int64(len(packed)))
	if size > max(p.limit-p.unpacked, nameBytes) {
		start, _ := io.ReadAll(io.LimitReader(r, nameBytes)) // without a name, the next step refuses the file
		v, _ := p.header(&start)
		return p.tooLarge(v)
	}
	p.unpacked += size
	// Octave overstates the length of some small char matrices, so the checksum alone says whether the bytes are whole.
	body := make([]byte, size)
	n, _ := io.ReadFull(r, body)
	_, err = io.Copy(io.Discard, r) // which repeats any error of the stream
	require(err == nil)
	return p.variable(body[:n], "", 0)
}

// tooLarge stands for a variable that would pass the limit.
func (p *parser) tooLarge(v Variable) []Variable {
	why := fmt.Sprintf("more than the limit of %s once it is unpacked; save a copy without compression (-v6), which is read piece by piece",
		humanize.IBytes(uint64(p.limit)))
	return []Variable{{Name: v.Name, Dims: v.Dims, Unread: why, TooLarge: true}}
}

// The bytes that a character, a text and a Variable take once they are read, which is many times what a file needs for them.
const charBytes, textBytes, variableBytes = 4, 16, 128

// hold counts what is made of unpacked bytes towards the limit. A file that is not compressed has none.
func (p *parser) hold(size int64) {
	if p.unpacked > 0 {
		p.unpacked += size
		require(p.unpacked <= p.limit)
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

// header takes the flags, the dimensions and the name from the body of a matrix element. The flags' low byte is the class.
func (p *parser) header(body *[]byte) (v Variable, flags uint32) {
	const maxDims = 32
	stored := p.numbers(body)
	require(stored.Type == Uint32 && stored.Len() == 2)
	flags, v.Dims = uint32(stored.Number(0)), []int{1, 1}
	if flags&0xff != opaqueClass {
		dims := p.numbers(body)
		require((dims.Type == Int32 || dims.Type == Uint32) && dims.Len() >= 2 && dims.Len() <= maxDims)
		v.Dims = make([]int, dims.Len())
		for i := range v.Dims {
			v.Dims[i] = int(dims.Number(i))
			require(v.Dims[i] >= 0)
		}
	}
	_, name := p.element(body)
	v.Name = string(name)
	return v, flags
}

// variable parses the body of a matrix element. A struct gives a variable for each field. A field or a cell gets its name from outside.
func (p *parser) variable(body []byte, name string, depth int) (variables []Variable) {
	const maxDepth, complexFlag = 8, 0x800
	if len(body) == 0 { // how MATLAB writes an empty cell or field
		return []Variable{{Name: name, Dims: []int{0, 0}, Unread: "empty"}}
	}
	v, flags := p.header(&body)
	v.Name = name + v.Name
	class, count := flags&0xff, 1.0
	for _, length := range v.Dims {
		count *= float64(length)
	}
	defer func() {
		if isRefusal(recover()) {
			const why = "stored in a form that cannot be read; save it anew as a plain array"
			variables = []Variable{{Name: v.Name, Dims: v.Dims, Unread: why}}
			if p.unpacked > p.limit {
				variables = p.tooLarge(v)
			}
		}
	}()
	switch {
	case count == 0:
		v.Unread = "empty"
	case flags&complexFlag != 0:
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
		if count == float64(slices.Max(v.Dims)) {
			v.Texts = []string{string(chars)}
		} else {
			v.Unread = "a char matrix with rows of unclear length; save it as a cell array with cellstr"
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
			require(p.unpacked <= p.limit)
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
