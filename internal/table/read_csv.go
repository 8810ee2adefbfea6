package table

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.com/runpipe/internal/slice"
)

const (
	titleLines   = 20       // how far down the header may be
	sampledRows  = 50       // from which a column's type is told
	maxLineBytes = 64 << 20 // an open quote would otherwise take in the whole file
)

// openCSV reads text as a spreadsheet or a script saves it: UTF-8, or UTF-16 with a byte-order mark, parted by
// commas, semicolons, tabs or bars. It has a header. Titles above that, blank rows and remarks are passed over.
func openCSV(p *part, _ ReadOptions) error {
	c := findHeader(p)
	if promised := extensionOf(p.path); (len(c.header) < 2 || bytes.Contains(p.data[:min(len(p.data), 1024)], []byte{0, 0})) && slices.Contains(binaryExtensions, promised) {
		if promised == ".mat" {
			return errors.New("it is not a MATLAB file of level 5; if MATLAB opens it, save it anew with s = load('FILE.mat'); save('NEW.mat', '-struct', 's', '-v7')")
		}
		return damaged(fmt.Errorf("it does not start as a %s file does", promised))
	}
	if len(c.header) == 0 {
		return errNoRows
	}
	numbers := slice.Filter(c.header, c.isNumber)
	counts := func(from int) bool {
		return len(numbers) > 1 && numbers[0] == strconv.Itoa(from) && numbers[len(numbers)-1] == strconv.Itoa(from+len(numbers)-1)
	}
	p.headerless = 2*len(numbers) > len(c.header) && !counts(0) && !counts(1)
	samples := make([][]string, len(c.header))
	err := c.eachRow(func(cells []string) error {
		for j, cell := range cells {
			samples[j] = append(samples[j], cell)
		}
		if len(samples[0]) == sampledRows {
			return errEnough
		}
		return nil
	})
	if err != nil && !errors.Is(err, errEnough) && len(slices.Concat(samples...)) == 0 {
		return err // the scan reports a fault in a later row
	}
	for j, name := range c.header {
		p.fields = append(p.fields, arrow.Field{Name: strings.TrimPrefix(name, "# "), Type: c.typeOf(name, samples[j])}) // as NumPy's savetxt starts a header
	}
	if p.metadata = recordedSettings(p.path); p.metadata == nil && bytes.HasPrefix(p.data, []byte(learnedHeader)) {
		p.metadata = map[string]string{LearnedKey: FromLabels}
	}
	p.scan = func(_ context.Context, columns []int, visit func([]arrow.Array) error) error {
		return c.scan(slice.Pick(p.fields, columns), columns, visit)
	}
	return nil
}

type csvFile struct {
	part       *part
	separator  rune
	header     []string
	headerLine int
}

// findHeader takes the separator that parts the first lines into the most cells, and the first line that has over half as many.
func findHeader(p *part) csvFile {
	best, mostCells := csvFile{part: p, separator: ','}, 0
	for _, separator := range ",\t;|" {
		c := csvFile{part: p, separator: separator}
		var lines []csvFile
		width := 0
		_ = c.eachLine(func(line int, cells []string) error { // a fault shows when the rows are read
			lines, width = append(lines, csvFile{p, separator, slices.Clone(cells), line}), max(width, len(cells))
			if len(lines) == titleLines || len(lines) > 2 && width > 100 && len(lines[len(lines)-2].header) == width {
				return errEnough
			}
			return nil
		})
		// Decimal commas part rows into many cells too, but no line of names.
		at := slices.IndexFunc(lines, func(c csvFile) bool { return 2*filled(c.header) > width || len(c.header) == width && width <= 2 })
		if at < 0 {
			continue
		}
		if c = lines[at]; len(c.header) > mostCells && !strings.ContainsAny(strings.Join(c.header, ""), "\t;") || mostCells == 0 ||
			len(c.header) > 1 && strings.ContainsRune(strings.Join(best.header, ""), separator) && separator != '|' {
			best, mostCells = c, len(c.header)
		}
	}
	return best
}

func filled(cells []string) int {
	return len(slice.Where(cells, func(cell string) bool { return cell != "" }))
}

// eachLine calls visit with the cells of each line that has any, without the spaces round them and the empty ones at the end.
func (c csvFile) eachLine(visit func(line int, cells []string) error) error {
	if _, err := c.part.file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	text := &lineReader{r: transform.NewReader(c.part.file, unicode.BOMOverride(transform.Nop))}
	r := csv.NewReader(text)
	r.Comma, r.FieldsPerRecord, r.ReuseRecord, r.LazyQuotes, r.TrimLeadingSpace = c.separator, -1, true, true, c.separator != '\t'
	for {
		text.lineBytes = 0
		cells, err := r.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		line, _ := r.FieldPos(0)
		width := 0
		for j, cell := range cells {
			if cells[j] = strings.TrimSpace(cell); cells[j] != "" {
				width = j + 1
			}
		}
		if width == 0 || c.isRemark(line, cells, width) {
			continue
		}
		if err := visit(line, cells[:width]); err != nil {
			return err
		}
	}
}

// isRemark reports whether a line, whose first width cells are in use, is marked as a remark and has not
// the shape of a row. CSV has no remarks of its own, so a writer does not quote a label or a path such as "# 1".
func (c csvFile) isRemark(line int, cells []string, width int) bool {
	switch {
	case !strings.HasPrefix(cells[0], "# "):
		return strings.HasPrefix(cells[0], "```")
	case c.header == nil || line <= c.headerLine: // NumPy's savetxt marks the header so
		return width < 3
	}
	return len(cells) < len(c.header) || width > len(c.header) || 2*width <= len(c.header)
}

// lineReader ends lines with \n where old Macs end them with \r, and refuses an endless line.
type lineReader struct {
	r         io.Reader
	lineBytes int // read since the line began
	afterCR   bool
}

func (l *lineReader) Read(b []byte) (int, error) {
	n, err := l.r.Read(b)
	if l.lineBytes += n; l.lineBytes > maxLineBytes {
		return 0, fmt.Errorf("a line is past the limit of %d MiB; perhaps a quote is not closed", maxLineBytes>>20)
	}
	if !l.afterCR && bytes.IndexByte(b[:n], '\r') < 0 {
		return n, err
	}
	kept := b[:0]
	for _, char := range b[:n] {
		if char == '\r' {
			kept = append(kept, '\n')
		} else if char != '\n' || !l.afterCR {
			kept = append(kept, char)
		}
		l.afterCR = char == '\r'
	}
	return len(kept), err
}

// eachRow calls visit with each row below the header, which has a cell for every column.
func (c csvFile) eachRow(visit func(cells []string) error) error {
	return c.eachLine(func(line int, cells []string) error {
		switch {
		case line <= c.headerLine, slices.Equal(cells, c.header): // tables joined end to end repeat their header
			return nil
		case len(cells) > len(c.header):
			return fmt.Errorf("line %d has %d cells, and the header %d; put quotes round text that holds the separator", line, len(cells), len(c.header))
		}
		for len(cells) < len(c.header) {
			cells = append(cells, "")
		}
		for _, cell := range cells {
			if !utf8.ValidString(cell) {
				return fmt.Errorf(`line %d is not UTF-8 text; save the table as "CSV UTF-8"`, line)
			}
			if strings.Contains(cell, "\n") && strings.Count(cell, string(c.separator)) >= len(cells)-1 && cell[0] != '[' {
				return fmt.Errorf("line %d opens a quote that is not closed", line)
			}
		}
		return visit(cells)
	})
}

// typeOf returns the type that most of a column's first cells have. The rest are refused if the column is used as numbers.
func (c csvFile) typeOf(name string, cells []string) arrow.DataType {
	var whole, fractions, lists int
	for _, cell := range cells {
		if _, err := strconv.ParseInt(cell, 10, 64); err == nil {
			whole++
		} else if c.isNumber(cell) {
			fractions++
		} else if items := listItems(cell); (len(items) > 4 || len(items) > 1 && cell[0] == '[') && !math.IsNaN(parseNumber(items[0])+parseNumber(items[1])) {
			lists++
		}
	}
	switch most := filled(cells)/2 + 1; {
	case lists >= most:
		return arrow.ListOf(arrow.PrimitiveTypes.Float64)
	case whole+fractions < most && (whole+fractions == 0 || !isNumbered(name)):
		return arrow.BinaryTypes.String
	case fractions == 0:
		return arrow.PrimitiveTypes.Int64
	}
	return arrow.PrimitiveTypes.Float64
}

func (c csvFile) isNumber(cell string) bool { return !math.IsNaN(parseNumber(c.withPoint(cell))) }

// withPoint turns a decimal comma into a point, where commas do not part the cells.
func (c csvFile) withPoint(cell string) string {
	if c.separator == ',' {
		return cell
	}
	return strings.Replace(cell, ",", ".", 1)
}

// listItems parts a cell such as "[0.5, 0.25]" or "70 80 82".
func listItems(cell string) []string {
	return strings.FieldsFunc(cell, func(r rune) bool { return strings.ContainsRune("[](), \n", r) })
}

// scan gives the cells as text, which keeps a label such as 007 and lets many workers parse the numbers.
func (c csvFile) scan(fields []arrow.Field, columns []int, visit func([]arrow.Array) error) error {
	builders, size, rows := make([]array.Builder, len(columns)), 0, int64(0)
	for i, field := range fields {
		if builders[i] = array.NewStringBuilder(memory.DefaultAllocator); isList(field.Type) {
			builders[i] = array.NewBuilder(memory.DefaultAllocator, field.Type)
		}
	}
	flush := func() error {
		band := slice.Map(builders, array.Builder.NewArray)
		passed, err := c.part.file.Seek(0, io.SeekCurrent)
		if err != nil {
			return err
		}
		size, rows = 0, rows+int64(band[0].Len())
		c.part.rows = int(rows * int64(len(c.part.data)) / passed)
		return visit(band)
	}
	err := c.eachRow(func(cells []string) error {
		for i, column := range columns {
			cell := cells[column]
			size += len(cell) + 8
			switch b := builders[i].(type) {
			case *array.ListBuilder:
				b.Append(true)
				for _, item := range listItems(cell) {
					b.ValueBuilder().(*array.Float64Builder).Append(parseNumber(item))
				}
			case *array.StringBuilder:
				if fields[i].Type.ID() != arrow.STRING {
					cell = c.withPoint(cell)
				}
				b.Append(plainText(cell))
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
