package table

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"example.com/runpipe/internal/cell"
	"example.com/runpipe/internal/slice"
)

// sampledRows is how many rows a column's type is told from.
const sampledRows = 50

// csvFile is delimited text that has a header.
type csvFile struct {
	part      *part
	separator rune
	header    Line
}

// openCSV shows delimited text as columns. Titles above the header, blank rows and remarks are passed over.
func openCSV(p *part, o ReadOptions) error {
	c := csvFile{part: p}
	c.separator = Separator(c.text(), o.IsHeader)
	if c.separator == ' ' && strings.HasSuffix(p.path, labelsSuffix) { // it may be one column of names such as Ann Lee
		c.separator = ','
	}
	var top []Line
	err := EachLine(c.text(), c.separator, func(line Line) error {
		line.Cells = slices.Clone(line.Cells)
		top = append(top, line)
		if len(top) == TitleLines+sampledRows {
			return errEnough
		}
		return nil
	})
	c.header = findHeader(slice.First(top, TitleLines), o.IsHeader)
	switch suffix := extensionOf(p.path); {
	case len(c.header.Cells) < 2 && suffix == ".mat":
		return errors.New("it is not a MATLAB file of level 5; if MATLAB opens it, save it anew with " +
			"s = load('FILE.mat'); save('NEW.mat', '-struct', 's', '-v7')")
	case len(c.header.Cells) < 2 && NamedBinary(p.path):
		return damaged(fmt.Errorf("it does not start as a %s file does", suffix))
	case err != nil && !errors.Is(err, errEnough):
		return err
	case c.header.Cells == nil:
		return errNoRows
	}
	rows := slice.Filter(top, c.isRow)
	for j, name := range c.header.Cells {
		samples := slice.Map(rows, func(row Line) string { return row.Cell(j) })
		p.fields = append(p.fields, arrow.Field{Name: strings.TrimPrefix(name, "# "), Type: c.typeOf(name, samples)})
	}
	p.untyped, p.headerless = true, isRowOfNumbers(c.header.Cells)
	p.metadata = recordedSettings(p.path)
	if p.metadata == nil && bytes.HasPrefix(p.data, []byte(learnedHeader)) {
		p.metadata = map[string]string{LearnedKey: FromLabels}
	}
	p.scan = c.scan
	return nil
}

func (c csvFile) text() *io.SectionReader {
	return io.NewSectionReader(c.part.file, 0, int64(len(c.part.data)))
}

// findHeader returns the first line that has a known heading and no number, or else the first that is over half as wide as any.
func findHeader(top []Line, isHeader func([]string) bool) Line {
	// NumPy's savetxt marks its header as a remark.
	top = slice.Filter(top, func(l Line) bool { return !l.Marked || len(l.Cells) > 2 || isHeader(l.Cells) })
	width := 0
	for _, line := range top {
		width = max(width, len(line.Cells))
	}
	top = slice.Filter(top, func(l Line) bool { return 2*filled(l.Cells) > width || len(l.Cells) == width && width <= 2 })
	if len(top) == 0 {
		return Line{}
	}
	// In a single column, a person's name could be mistaken for a heading.
	known := slices.IndexFunc(top, func(l Line) bool {
		return width > 1 && isHeader(l.Cells) && !slices.ContainsFunc(l.Cells, isNumberText)
	})
	return top[max(known, 0)]
}

// isRowOfNumbers reports whether most cells are numbers that do not just count the columns from 0 or 1.
func isRowOfNumbers(cells []string) bool {
	numbers := slice.Filter(cells, isNumberText)
	counts := func(from int) bool {
		return len(numbers) > 1 && numbers[0] == strconv.Itoa(from) && numbers[len(numbers)-1] == strconv.Itoa(from+len(numbers)-1)
	}
	return 2*len(numbers) > len(cells) && !counts(0) && !counts(1)
}

func isNumberText(text string) bool {
	return !math.IsNaN(cell.Number(strings.Replace(text, ",", ".", 1)))
}

func filled(cells []string) int {
	return len(slice.Where(cells, func(text string) bool { return text != "" }))
}

// isRow reports whether a line is one of the table's rows. A marked line is, if it fills the columns.
func (c csvFile) isRow(line Line) bool {
	columns := len(c.header.Cells)
	fills := int(line.Width) >= columns && len(line.Cells) <= columns && 2*len(line.Cells) > columns
	isRemark := line.Marked && (!fills || line.Cells[0][0] != '#')
	return line.Number > c.header.Number && !isRemark && !line.Repeats(c.header.Cells)
}

// eachRow calls visit with each row below the header.
func (c csvFile) eachRow(text io.Reader, visit func(row Line) error) error {
	return EachLine(text, c.separator, func(line Line) error {
		switch {
		case !c.isRow(line):
			return nil
		case len(line.Cells) > len(c.header.Cells):
			return fmt.Errorf("line %d has %d cells, and the header %d; put quotes round text that holds the separator",
				line.Number, len(line.Cells), len(c.header.Cells))
		}
		return visit(line)
	})
}

// typeOf returns the type that most of a column's first cells have. The rest are refused if the column is used as numbers.
func (c csvFile) typeOf(name string, cells []string) arrow.DataType {
	var whole, fractions, lists int
	for _, text := range cells {
		switch _, err := strconv.ParseInt(text, 10, 64); {
		case err == nil:
			whole++
		case !math.IsNaN(cell.Number(c.withPoint(text))):
			fractions++
		case listWidth(text) > 0:
			lists++
		}
	}
	switch most := filled(cells)/2 + 1; {
	case lists >= most:
		return arrow.ListOf(arrow.PrimitiveTypes.Float64)
	case whole+fractions < most && (whole+fractions == 0 || !IsNumbered(name)):
		return arrow.BinaryTypes.String
	case fractions == 0:
		return arrow.PrimitiveTypes.Int64
	}
	return arrow.PrimitiveTypes.Float64
}

// withPoint turns a decimal comma into a point, where commas do not part the cells.
func (c csvFile) withPoint(text string) string {
	if c.separator == ',' {
		return text
	}
	return strings.Replace(text, ",", ".", 1)
}

// listItems parts a cell such as "[0.5, 0.25]" or "70 80 82".
func listItems(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune("[](), \n", r) })
}

// listWidth returns how many numbers a cell lists, or 0 if it is no such list.
func listWidth(text string) int {
	items := listItems(text)
	if (len(items) > 4 || len(items) > 1 && text[0] == '[') && isNumberText(items[0]) && isNumberText(items[1]) {
		return len(items)
	}
	return 0
}

// scan gives the cells as text, which keeps a label such as 007 and lets many workers parse the numbers.
func (c csvFile) scan(_ context.Context, columns []int, visit func([]arrow.Array) error) error {
	fields := slice.Pick(c.part.fields, columns)
	builders := slice.Map(fields, func(field arrow.Field) array.Builder {
		if isList(field.Type) {
			return array.NewBuilder(memory.DefaultAllocator, field.Type)
		}
		return array.NewStringBuilder(memory.DefaultAllocator)
	})
	text, size, rows := c.text(), 0, int64(0)
	countOnce := sync.OnceValue(c.checkCount)
	flush := func() error {
		band := slice.Map(builders, array.Builder.NewArray)
		passed, _ := text.Seek(0, io.SeekCurrent) // which cannot fail
		size = 0
		rows += int64(band[0].Len())
		c.part.rows = int(rows * text.Size() / passed)
		if c.part.rows > maxRows*9/10 { // it is only an estimate
			if err := countOnce(); err != nil {
				return err
			}
		}
		return visit(band)
	}
	err := c.eachRow(text, func(row Line) error {
		for i, column := range columns {
			value := row.Cell(column)
			size += len(value) + 8
			switch b := builders[i].(type) {
			case *array.ListBuilder:
				b.Append(true)
				if items := listItems(value); len(items) > 1 || isNumberText(value) || strings.HasPrefix(value, "[") { // None is no list
					for _, item := range items {
						b.ValueBuilder().(*array.Float64Builder).Append(cell.Number(item))
					}
				}
			case *array.StringBuilder:
				if fields[i].Type.ID() != arrow.STRING {
					value = c.withPoint(value)
				}
				b.Append(value)
			}
		}
		if size < bandBytes {
			return nil
		}
		return flush()
	})
	if err != nil || size == 0 {
		return err
	}
	return flush()
}

// checkCount refuses too many rows without keeping any.
func (c csvFile) checkCount() error {
	var rows int64
	return c.eachRow(c.text(), func(Line) error {
		rows++
		return checkSize(rows, 0)
	})
}
