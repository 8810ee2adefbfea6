package table

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"example.com/runpipe/internal/cell"
	"example.com/runpipe/internal/linalg"
)

func isNumber(t arrow.DataType) bool {
	return arrow.IsInteger(t.ID()) || arrow.IsFloating(t.ID()) || t.ID() == arrow.BOOL
}

// isList accepts lists of numbers, and lists of such lists.
func isList(t arrow.DataType) bool {
	if t.ID() != arrow.LIST && t.ID() != arrow.LARGE_LIST && t.ID() != arrow.FIXED_SIZE_LIST {
		return false
	}
	element := t.(arrow.ListLikeType).Elem()
	return isNumber(element) || isList(element)
}

func isBinary(t arrow.DataType) bool {
	return t.ID() == arrow.BINARY || t.ID() == arrow.LARGE_BINARY || t.ID() == arrow.BINARY_VIEW
}

// isPlain accepts the types whose cells can be spelled as text.
func isPlain(t arrow.DataType) bool {
	switch t.ID() {
	case arrow.DICTIONARY:
		return isPlain(t.(*arrow.DictionaryType).ValueType)
	case arrow.STRING, arrow.LARGE_STRING, arrow.STRING_VIEW, arrow.DATE32, arrow.DATE64, arrow.TIMESTAMP:
		return true
	}
	return isNumber(t)
}

// readNumbers fills dst with an array's cells from the given one on. A null, or text that is no number, reads as NaN.
func readNumbers(dst []float64, a arrow.Array, from int) {
	switch a := a.(type) {
	case *array.Float64:
		copy(dst, a.Float64Values()[from:][:len(dst)])
	case *array.Float32:
		linalg.Widen(dst, a.Float32Values()[from:][:len(dst)])
	case *array.Int8:
		convert(dst, a.Int8Values()[from:])
	case *array.Int16:
		convert(dst, a.Int16Values()[from:])
	case *array.Int32:
		convert(dst, a.Int32Values()[from:])
	case *array.Int64:
		convert(dst, a.Int64Values()[from:])
	case *array.Uint8:
		convert(dst, a.Uint8Values()[from:])
	case *array.Uint16:
		convert(dst, a.Uint16Values()[from:])
	case *array.Uint32:
		convert(dst, a.Uint32Values()[from:])
	case *array.Uint64:
		convert(dst, a.Uint64Values()[from:])
	case *array.Float16:
		for i := range dst {
			dst[i] = halfValue(a.Value(from + i).Uint16())
		}
	case *array.Boolean:
		for i := range dst {
			dst[i] = 0
			if a.Value(from + i) {
				dst[i] = 1
			}
		}
	default:
		for i := range dst {
			dst[i] = cell.Number(a.ValueStr(from + i))
		}
	}
	if a.NullN() > 0 {
		for i := range dst {
			if a.IsNull(from + i) {
				dst[i] = math.NaN()
			}
		}
	}
}

type number interface {
	float32 | float64 | int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

// convert fills dst from the start of src.
func convert[To, From number](dst []To, src []From) {
	for i, v := range src[:len(dst)] {
		dst[i] = To(v)
	}
}

// halfValue decodes a float16, or gives NaN if it is not finite. The library's own conversion misreads subnormal numbers.
func halfValue(bits uint16) float64 {
	sign, exponent, fraction := 1-2*float64(bits>>15), uint64(bits>>10&31), float64(bits&1023)
	switch exponent {
	case 0:
		return sign * fraction * 0x1p-24
	case 31:
		return math.NaN()
	}
	return sign * (1024 + fraction) * math.Float64frombits((exponent-25+1023)<<52)
}

// listAt returns the array that holds the numbers of a column of lists, and where in it one row's are.
func listAt(a arrow.Array, row int) (values arrow.Array, start, end int) {
	start, end = row, row+1
	for lists, ok := a.(array.ListLike); ok && start < end; lists, ok = a.(array.ListLike) {
		if lists.IsNull(start) {
			return a, 0, 0
		}
		first, _ := lists.ValueOffsets(start)
		_, last := lists.ValueOffsets(end - 1)
		a, start, end = lists.ListValues(), int(first), int(last)
		if start < 0 || end < start || end > a.Len() {
			panic("a list lies outside its column")
		}
	}
	return a, start, end
}

// bytesAt returns a cell of an array that isBinary accepts.
func bytesAt(a arrow.Array, row int) []byte {
	if a.IsNull(row) {
		return nil
	}
	return a.(interface{ Value(int) []byte }).Value(row)
}

// textAt returns a cell of an array that isPlain or isBinary accepts. A null or a NaN reads as "".
func textAt(a arrow.Array, row int) string {
	switch t := a.DataType(); {
	case a.IsNull(row):
		return ""
	case t.ID() == arrow.DICTIONARY:
		dictionary := a.(*array.Dictionary)
		return textAt(dictionary.Dictionary(), dictionary.GetValueIndex(row))
	case isBinary(t):
		return string(bytesAt(a, row))
	case t.ID() == arrow.INT64: // as most labels are; ValueStr is several times slower
		return strconv.FormatInt(a.(*array.Int64).Value(row), 10)
	case t.ID() == arrow.TIMESTAMP: // in UTC, since the library would need a database of zones, which not every system has
		return a.(*array.Timestamp).Value(row).ToTime(t.(*arrow.TimestampType).Unit).Format(time.RFC3339Nano)
	case arrow.IsFloating(t.ID()):
		var v [1]float64
		readNumbers(v[:], a, row)
		if t.ID() == arrow.FLOAT32 && !math.IsNaN(v[0]) {
			return strconv.FormatFloat(v[0], 'f', -1, 32)
		}
		return cell.OfNumber(v[0])
	}
	return strings.Clone(a.ValueStr(row)) // the array may be a view of the mapped file
}

// cellPlace names a cell. Rows count from 0, as they do in pandas.
func cellPlace(row int, column string) string { return fmt.Sprintf("row %d, column %q", row, column) }

// emptyColumn returns one of p's columns without its cells. The Type is the narrowest that the file allows, for [cell.Fit].
func (p *part) emptyColumn(column int) TextColumn {
	c, t := TextColumn{Name: p.fields[column].Name}, p.fields[column].Type
	if dictionary, ok := t.(*arrow.DictionaryType); ok {
		t = dictionary.ValueType
	}
	switch {
	case p.untyped, arrow.IsInteger(t.ID()):
		c.Type = cell.Integer
	case arrow.IsFloating(t.ID()):
		c.Type = cell.Real
	case t.ID() == arrow.BOOL:
		c.Type = cell.Boolean
	}
	return c
}

// speller returns the function that gives a band of a column's cells as text.
// Where a Hugging Face table holds the numbers of classes, they get their names back.
func (p *part) speller(column int) func(a arrow.Array, rows int) []string {
	var hub struct {
		Info struct {
			Features map[string]struct{ Names []string }
		}
	}
	_ = json.Unmarshal([]byte(p.metadata["huggingface"]), &hub) // other features have other shapes, and are passed over
	classes := hub.Info.Features[p.fields[column].Name].Names
	return func(a arrow.Array, rows int) []string {
		texts := make([]string, rows) // a damaged file may claim any length for a itself
		for row := range texts {
			texts[row] = textAt(a, row)
			if classes != nil {
				texts[row] = className(classes, texts[row])
			}
			if row > 0 && texts[row] == texts[row-1] {
				texts[row] = texts[row-1] // so that a million labels are not a million strings to keep
			}
		}
		return texts
	}
}

// className returns the name of the class with the given number. Hugging Face gives an unlabelled row the number -1.
func className(names []string, number string) string {
	switch class, err := strconv.Atoi(number); {
	case err != nil || class >= len(names):
		return number
	case class < 0:
		return ""
	default:
		return names[class]
	}
}
