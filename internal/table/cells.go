package table

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"example.com/runpipe/internal/linalg"
)

func isNumber(t arrow.DataType) bool {
	return arrow.IsInteger(t.ID()) || arrow.IsFloating(t.ID()) || t.ID() == arrow.BOOL
}

func isList(t arrow.DataType) bool {
	list, ok := t.(arrow.ListLikeType)
	return ok && isNumber(list.Elem())
}

// numbers returns a reader for the cells of an array that isNumber accepts. A null reads as NaN.
func numbers(a arrow.Array) func(i int) float64 {
	var at func(i int) float64
	switch a := a.(type) {
	case *array.Float64:
		at = a.Value
	case *array.Float32:
		at = widen(a.Float32Values())
	case *array.Float16:
		at = func(i int) float64 { return halfValue(a.Value(i).Uint16()) }
	case *array.Int8:
		at = widen(a.Int8Values())
	case *array.Int16:
		at = widen(a.Int16Values())
	case *array.Int32:
		at = widen(a.Int32Values())
	case *array.Int64:
		at = widen(a.Int64Values())
	case *array.Uint8:
		at = widen(a.Uint8Values())
	case *array.Uint16:
		at = widen(a.Uint16Values())
	case *array.Uint32:
		at = widen(a.Uint32Values())
	case *array.Uint64:
		at = widen(a.Uint64Values())
	case *array.Boolean:
		at = func(i int) float64 {
			if a.Value(i) {
				return 1
			}
			return 0
		}
	}
	if a.NullN() == 0 {
		return at
	}
	return func(i int) float64 {
		if a.IsNull(i) {
			return math.NaN()
		}
		return at(i)
	}
}

func widen[T float32 | int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64](values []T) func(int) float64 {
	return func(i int) float64 { return float64(values[i]) }
}

// halfValue decodes a float16, or gives NaN if it is not finite. The library's own conversion misreads subnormal numbers.
func halfValue(bits uint16) float64 {
	sign, exponent, fraction := 1-2*float64(bits>>15), int(bits>>10&31), float64(bits&1023)
	switch exponent {
	case 0:
		return sign * math.Ldexp(fraction, -24)
	case 31:
		return math.NaN()
	}
	return sign * math.Ldexp(1024+fraction, exponent-25)
}

func fillFromColumns(dst linalg.Matrix, batch arrow.RecordBatch, columns []int) {
	cells := make([]func(int) float64, len(columns))
	for j, column := range columns {
		cells[j] = numbers(batch.Column(column))
	}
	const band = 64 // rows filled together, so that they stay in the cache
	for top := 0; top < dst.Rows; top += band {
		for j, at := range cells {
			for i := top; i < min(top+band, dst.Rows); i++ {
				dst.Set(i, j, at(i))
			}
		}
	}
}

func fillFromLists(dst linalg.Matrix, batch arrow.RecordBatch, columns []int) {
	lists := batch.Column(columns[0]).(array.ListLike)
	at := numbers(lists.ListValues())
	for i := range dst.Rows {
		start, _ := lists.ValueOffsets(i)
		for j := range dst.Cols {
			dst.Set(i, j, at(int(start)+j))
		}
	}
}

// listLength returns the one length that all the lists of a column have.
func listLength(batches []arrow.RecordBatch, column int) (int, error) {
	row, length := 0, int64(0)
	for _, batch := range batches {
		lists, name := batch.Column(column).(array.ListLike), batch.ColumnName(column)
		for i := range int(batch.NumRows()) {
			start, end := lists.ValueOffsets(i)
			switch {
			case start < 0 || end < start || end > int64(lists.ListValues().Len()):
				return 0, errDamaged
			case lists.IsNull(i) || end == start:
				return 0, fmt.Errorf("row %d, column %q: the list is null or empty; drop the row", row, name)
			case row > 0 && end-start != length:
				return 0, fmt.Errorf("row %d, column %q: the list has %d numbers and those before it %d; all need one length",
					row, name, end-start, length)
			}
			row, length = row+1, end-start
		}
	}
	return int(length), nil
}

func firstNotFinite(m linalg.Matrix) (row, col int, found bool) {
	for i := range m.Rows {
		for j, v := range m.Row(i) {
			if math.IsNaN(v) || math.IsInf(v, 0) {
				return i, j, true
			}
		}
	}
	return 0, 0, false
}

func isText(t arrow.DataType) bool {
	if dictionary, ok := t.(*arrow.DictionaryType); ok {
		return isText(dictionary.ValueType)
	}
	return isNumber(t) || t.ID() == arrow.STRING || t.ID() == arrow.LARGE_STRING || t.ID() == arrow.STRING_VIEW
}

// textAt returns a cell of an array that isText accepts. A null or a NaN reads as "".
func textAt(a arrow.Array, i int) string {
	if a.IsNull(i) {
		return ""
	}
	if dictionary, ok := a.(*array.Dictionary); ok {
		return textAt(dictionary.Dictionary(), dictionary.GetValueIndex(i))
	}
	if !arrow.IsFloating(a.DataType().ID()) {
		return strings.Clone(a.ValueStr(i)) // or it would keep the whole buffer alive
	}
	if v := numbers(a)(i); !math.IsNaN(v) {
		return strconv.FormatFloat(v, 'f', -1, 64)
	}
	return ""
}

func readTexts(batches []arrow.RecordBatch, column int) ([]string, error) {
	var texts []string
	for _, batch := range batches {
		for i := range int(batch.NumRows()) {
			text := textAt(batch.Column(column), i)
			if text == "" {
				return nil, fmt.Errorf("row %d, column %q: the value is null or empty; drop the row or fill it in",
					len(texts), batch.ColumnName(column))
			}
			texts = append(texts, text)
		}
	}
	return texts, nil
}
