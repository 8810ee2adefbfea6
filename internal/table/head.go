package table

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"example.com/runpipe/internal/filekind"
	"example.com/runpipe/internal/slice"
)

// Kind is what a column holds.
type Kind int

// The kinds of column. The first three hold one value in each row.
const (
	OfText         Kind = iota // dates and times too
	OfWholeNumbers             // booleans too
	OfFractions
	OfLists // of numbers
	OfBytes
	OfOther
)

// IsNumber reports whether each cell is one number.
func (k Kind) IsNumber() bool { return k == OfWholeNumbers || k == OfFractions }

// IsPlain reports whether each cell is a number or text.
func (k Kind) IsPlain() bool { return k <= OfFractions }

// Field describes a column. Each member of a struct is a column, called struct.member.
type Field struct {
	Name     string
	Kind     Kind
	TypeName string // as Arrow calls it
	Layout   Layout // of a column that was an array
	IsIndex  bool   // pandas wrote it to number the rows
}

// Head is what an open file shows of its columns before its rows are read.
type Head struct {
	Path     string
	Fields   []Field
	Names    []string // of the Fields
	Metadata map[string]string
	// Bare says that the file is only arrays and what goes with them, as NumPy's and MATLAB's are.
	Bare bool
	// Headerless says that a text file starts with a row of numbers, which the fields are then named after.
	Headerless bool

	part *part
}

// Inspect opens the file at path for the length of a call to look.
func Inspect(path string, o ReadOptions, look func(*Head) error) error {
	return withPart(path, o, func(p *part) error { return look(p.head()) })
}

func (p *part) head() *Head {
	var pandas struct {
		Indexes []string `json:"index_columns"`
	}
	_ = json.Unmarshal([]byte(p.metadata["pandas"]), &pandas) // a range index is an object, not a name, and has no column
	fields := slice.Map(p.fields, func(f arrow.Field) Field {
		isIndex := f.Name == "" || strings.HasPrefix(f.Name, "__index_level_") || strings.HasPrefix(f.Name, "Unnamed: ") ||
			slices.Contains(pandas.Indexes, f.Name) && isNumber(f.Type)
		return Field{f.Name, kindOf(f.Type), f.Type.Name(), p.layouts[f.Name], isIndex}
	})
	return &Head{p.path, fields, p.names(), p.metadata, p.bare, p.headerless, p}
}

func kindOf(t arrow.DataType) Kind {
	switch {
	case arrow.IsFloating(t.ID()):
		return OfFractions
	case isNumber(t):
		return OfWholeNumbers
	case isPlain(t):
		return OfText
	case isList(t):
		return OfLists
	case isBinary(t):
		return OfBytes
	}
	return OfOther
}

// Sample is what the first rows show of a column.
type Sample struct {
	First    string // the first cell of a plain column
	Width    int    // of the first list, even if that is written as text
	Pictures bool   // most of the first cells are image files, and not hashes or packed numbers
}

// Sample looks at the first rows of some columns.
func (h *Head) Sample(ctx context.Context, columns []int) (samples []Sample, err error) {
	if len(columns) == 0 {
		return nil, nil
	}
	err = h.part.scan(ctx, columns, func(band []arrow.Array) error {
		samples = slice.Map(band, sampleOf)
		return errEnough
	})
	switch {
	case samples != nil:
		return samples, nil
	case err == nil:
		return nil, errNoRows
	}
	return nil, err
}

func sampleOf(column arrow.Array) (s Sample) {
	rows := min(column.Len(), 8)
	switch kindOf(column.DataType()) {
	case OfLists:
		for row := 0; row < rows && s.Width == 0; row++ {
			_, start, end := listAt(column, row)
			s.Width = end - start
		}
	case OfBytes:
		pictures := 0
		for row := range rows {
			if filekind.ImageFormat(bytesAt(column, row)) != "" {
				pictures++
			}
		}
		s.Pictures = 2*pictures >= rows
	default:
		s.First = textAt(column, 0)
		s.Width = listWidth(s.First)
	}
	return s
}
