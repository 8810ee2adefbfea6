package table

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"example.com/runpipe/internal/slice"
)

// This file shows NumPy's and MATLAB's arrays, and the labels that go with them, as the columns of a table.

// Layout is what a file says about how a row's values form a picture.
type Layout struct {
	// Width and Height are known only if the rows came as a 3-D array.
	Width, Height int
	// ColumnMajor says that the values run down each column of the picture in turn, as they do in MATLAB.
	ColumnMajor bool
}

// wholeColumn is a column whose every row is at hand.
type wholeColumn struct {
	field  arrow.Field
	layout Layout
	width  int    // the values in a row
	axis   string // of a MATLAB array, the end that counts the images
	band   func(top, bottom int) arrow.Array
}

// section is rows that have some columns.
type section struct {
	rows    int
	columns []wholeColumn
}

// show makes p the table of some sections, one after another. They have the same columns.
func (p *part) show(sections ...section) {
	p.bare, p.untyped, p.layouts = true, true, map[string]Layout{}
	for _, c := range sections[0].columns {
		p.fields, p.layouts[c.field.Name] = append(p.fields, c.field), c.layout
	}
	for _, s := range sections {
		p.rows += s.rows
	}
	p.scan = func(_ context.Context, places []int, visit func([]arrow.Array) error) error {
		for _, s := range sections {
			columns, width := slice.Pick(s.columns, places), 1
			for _, c := range columns {
				width += c.width
			}
			if err := checkSize(int64(s.rows), int64(width-1)); err != nil {
				return err
			}
			step := max(1, bandBytes/4/width)
			for top := 0; top < s.rows; top += step {
				band := slice.Map(columns, func(c wholeColumn) arrow.Array { return c.band(top, min(top+step, s.rows)) })
				if err := visit(band); err != nil {
					return err
				}
				p.forget()
			}
		}
		return nil
	}
}

func textColumn(name string, texts []string) wholeColumn {
	return wholeColumn{field: arrow.Field{Name: name, Type: arrow.BinaryTypes.String}, band: func(top, bottom int) arrow.Array {
		b := array.NewStringBuilder(memory.DefaultAllocator)
		b.AppendValues(texts[top:bottom], nil)
		return b.NewArray()
	}}
}

// dense is an array of numbers, one of whose axes counts the images.
type dense struct {
	data      []byte
	element   arrow.FixedWidthDataType
	bigEndian bool
	rows      int
	// interleaved says that the images' axis runs fastest, so that no image's values lie together.
	interleaved bool
}

// column returns the array as a column of lists. It may lie in p's file.
func (d dense) column(name string, layout Layout, p *part) wholeColumn {
	size := d.element.Bytes()
	width := len(d.data) / size / d.rows
	lists := arrow.FixedSizeListOf(int32(min(width, maxWidth)), d.element)
	return wholeColumn{field: arrow.Field{Name: name, Type: lists}, layout: layout, width: width, band: func(top, bottom int) arrow.Array {
		rows, data := bottom-top, d.data[top*width*size:bottom*width*size]
		if d.interleaved {
			data = make([]byte, len(data))
			for j := range width {
				for i, column := 0, d.data[(j*d.rows+top)*size:]; i < rows; i++ {
					copy(data[(i*width+j)*size:][:size], column[i*size:])
				}
				if j%64 == 63 { // each column touches pages of its own
					p.forget()
				}
			}
		}
		if d.bigEndian {
			data = slices.Clone(data)
			for value := range slices.Chunk(data, size) {
				slices.Reverse(value)
			}
		}
		values := array.NewData(d.element, rows*width, []*memory.Buffer{nil, memory.NewBufferBytes(data)}, nil, 0, 0)
		return listsOf(lists, rows, values)
	}}
}

// layoutOf returns the layout of images whose axes have these lengths. Axes of length 1, such as a grey picture's channel, do not count.
func layoutOf(axes []int, columnMajor bool) Layout {
	axes = slice.Filter(axes, func(length int) bool { return length != 1 })
	if len(axes) == 2 {
		return Layout{axes[1], axes[0], columnMajor}
	}
	return Layout{ColumnMajor: columnMajor}
}
