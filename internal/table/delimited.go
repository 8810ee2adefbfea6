package table

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// This file is the one reader of delimited text, for feature tables, lists, split files and pairs alike.

const (
	// TitleLines is how far down a file its header may be.
	TitleLines   = 20
	maxLineBytes = 64 << 20 // an open quote would otherwise take in the whole file
)

var errLongLine = fmt.Errorf("a line is past the limit of %d MiB; perhaps a quote is not closed", maxLineBytes>>20)

// Line is a row of delimited text. Its cells have no space round them, and the empty ones at the end are dropped.
type Line struct {
	Number int // of its first line in the file, from 1
	Cells  []string
	Width  int32 // counts the empty cells at the end too
	// Marked says that it starts as a remark does, with "# " or a code fence outside quotes.
	// CSV has no remarks of its own, so it may yet be a row, or the header as NumPy writes it.
	Marked bool
}

// Cell returns the cell in a column, or "" if the line is too short or the column is -1.
func (l Line) Cell(column int) string {
	if column < 0 || column >= len(l.Cells) {
		return ""
	}
	return l.Cells[column]
}

// Repeats reports whether l is a header once more, as in files that were joined end to end. A row of numbers never is.
func (l Line) Repeats(header []string) bool {
	return slices.Equal(l.Cells, header) && slices.ContainsFunc(header, func(name string) bool { return !isNumberText(name) })
}

// TextLines returns a scanner of the lines of UTF-8 text, or of UTF-16 with a byte-order mark. A line ends in LF, CRLF or CR.
func TextLines(r io.Reader) *bufio.Scanner {
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, 2*maxLineBytes)
	number, searched := 0, 0
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		line, _, isWhole := bytes.Cut(data[searched:], []byte("\n"))
		line = data[:searched+len(line)]
		length := len(line) + 1
		if at := bytes.IndexByte(line[searched:], '\r'); at >= 0 {
			isLast := searched+at == len(line)-1 // then an LF follows, or may yet follow
			line = line[:searched+at]
			if !isLast {
				length, isWhole = len(line)+1, true
			}
		}
		searched = 0
		switch {
		case len(line) > maxLineBytes:
			return 0, nil, errLongLine
		case len(data) == 0, !isWhole && !atEOF:
			searched = len(line)
			return 0, nil, nil
		}
		number++
		switch {
		case utf8.Valid(line) && bytes.IndexByte(line, 0) < 0:
			return min(length, len(data)), line, nil
		case bytes.IndexByte(data, 0) >= 0:
			return 0, nil, fmt.Errorf("it is not UTF-8 text, nor any other kind of file that runpipe reads: line %d holds binary data",
				number)
		}
		return 0, nil, fmt.Errorf(`line %d is not UTF-8 text; save the file as "CSV UTF-8"`, number)
	})
	return lines
}

// EachLine calls visit with each row that has any cells. Visit may keep the cells' text, but not their slice.
func EachLine(r io.Reader, separator rune, visit func(Line) error) error {
	text := &feed{lines: TextLines(r), separator: separator}
	records := newRecordReader(text, separator)
	records.LazyQuotes = true
	for {
		text.record, text.recordLines = text.record[:0], 0
		cells, err := records.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		line := Line{Width: int32(len(cells))}
		line.Number, _ = records.FieldPos(0)
		// A stray quote is harmless within a line, but one that is left open swallows the rows below.
		if text.recordLines > 1 {
			if _, err := newRecordReader(bytes.NewReader(text.record), separator).Read(); err != nil {
				return fmt.Errorf("line %d opens a quote that is not closed", line.Number)
			}
		}
		if separator == ' ' && cells[0] == "#" && len(cells) > 1 {
			cells = slices.Replace(cells, 0, 2, "# "+cells[1])
		}
		for j := range cells {
			cells[j] = plainText(strings.TrimSpace(cells[j]))
			if cells[j] != "" {
				line.Cells = cells[:j+1]
			}
		}
		if line.Cells == nil {
			continue
		}
		if strings.HasPrefix(cells[0], "# ") || strings.HasPrefix(cells[0], "```") || separator == ' ' && cells[0] == "#" {
			// A spreadsheet quotes a whole remark that holds a comma.
			line.Marked = len(line.Cells) == 1 || bytes.TrimSpace(text.record)[0] != '"'
		}
		if err := visit(line); err != nil {
			return err
		}
	}
}

func newRecordReader(r io.Reader, separator rune) *csv.Reader {
	records := csv.NewReader(r)
	records.Comma, records.FieldsPerRecord, records.ReuseRecord, records.TrimLeadingSpace = separator, -1, true, separator != '\t'
	return records
}

// feed hands package csv one line at a time, so that it has just the text of the record that is being read.
type feed struct {
	lines     *bufio.Scanner
	separator rune
	spaced    *regexp.Regexp // matches the spaces outside a quoted cell

	record      []byte
	recordLines int    // that are not empty
	unread      []byte // the end of record
}

func (f *feed) Read(b []byte) (int, error) {
	if len(f.unread) == 0 {
		if !f.lines.Scan() {
			return 0, cmp.Or(f.lines.Err(), io.EOF)
		}
		start := len(f.record)
		if start > maxLineBytes {
			return 0, errLongLine
		}
		f.recordLines += min(len(f.lines.Bytes()), 1)
		f.record = append(append(f.record, f.tidy(f.lines.Bytes())...), '\n')
		f.unread = f.record[start:]
	}
	n := copy(b, f.unread)
	f.unread = f.unread[n:]
	return n, nil
}

// tidy removes the spaces outside a quoted cell, with which package csv would take its quotes for a part of it.
func (f *feed) tidy(line []byte) []byte {
	switch {
	case f.separator == ' ':
		return bytes.ReplaceAll(line, []byte("\t"), []byte(" "))
	case !hasSpaceBesideQuote(line, f.separator):
		return line
	case f.spaced != nil:
	case f.separator == '\t':
		f.spaced = regexp.MustCompile(`(")\pZ+(\t|$)(?:\pZ+("))?|(\t)\pZ+(")`)
	default:
		f.spaced = regexp.MustCompile(`(")[\t\pZ]+([` + string(f.separator) + `]|$)`)
	}
	return f.spaced.ReplaceAll(line, []byte("$1$2$3$4$5"))
}

// hasSpaceBesideQuote spares nearly all lines the cost of a regular expression.
func hasSpaceBesideQuote(line []byte, separator rune) bool {
	has := func(text string) bool { return bytes.Contains(line, []byte(text)) }
	return bytes.IndexByte(line, '"') >= 0 &&
		(has(`" `) || has("\"\u00a0") || separator == '\t' && has(` "`) || separator != '\t' && has("\"\t"))
}
