// Package listfile reads a user's list of files, as a spreadsheet, a script or an editor saves it.
//
// The text is UTF-8, or UTF-16 with a byte-order mark. Cells are parted by commas, semicolons, tabs or bars, and
// may be quoted. The header is optional. Blank rows, title rows and "# " comments are passed over.
package listfile

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Row is a line of a list. Its cells have no space round them.
type Row struct {
	Line  int
	Cells []string
}

// Cell returns the cell in a column, or "" if the row is too short or the column is -1.
func (r Row) Cell(column int) string {
	if column < 0 || column >= len(r.Cells) {
		return ""
	}
	return r.Cells[column]
}

// List is a table with a column of paths.
type List struct {
	Header []string // nil if the file has none
	Paths  int      // the column of paths, whose backslashes have become slashes
	Rows   []Row
}

// Column returns the column that has the earliest of names, or -1. The names are in lower case, without
// spaces or punctuation: "filename" finds "File Name".
func (l *List) Column(names ...string) int { return column(l.Header, names) }

var pathNames = []string{
	"path", "filepath", "imagepath", "imgpath", "relativepath", "fullpath", "paths",
	"file", "filename", "imagefile", "imagename", "files", "image", "img", "photo", "picture",
}

// titleRows is how far down the header may be.
const titleRows = 20

// Parse reads a list from a file's bytes.
func Parse(data []byte) (*List, error) {
	text, _, err := transform.Bytes(textunicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, err
	}
	text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	for i, line := range bytes.Split(text, []byte("\n")) {
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return nil, fmt.Errorf("line %d is not UTF-8 text; save the list as \"CSV UTF-8\"", i+1)
		}
	}
	rows, err := split(text, separator(text), len(text))
	if err != nil {
		return nil, err
	}
	list := &List{}
	rows = rows[titles(rows):]
	if at := slices.IndexFunc(rows[:min(len(rows), titleRows)], isHeader); at >= 0 {
		list.Header, list.Paths = rows[at].Cells, column(rows[at].Cells, pathNames)
		// Lists joined end to end repeat their header.
		list.Rows = slices.DeleteFunc(rows[at+1:], func(r Row) bool { return slices.Equal(r.Cells, list.Header) })
	} else {
		list.Rows = rows
	}
	if len(list.Rows) == 0 {
		return nil, errors.New("the list has no rows")
	}
	for _, row := range list.Rows {
		if list.Paths < len(row.Cells) {
			row.Cells[list.Paths] = strings.ReplaceAll(row.Cells[list.Paths], `\`, "/")
		}
	}
	return list, nil
}

// isHeader reports whether a row names a column of paths. "1.png,photo" does not.
func isHeader(r Row) bool { return column(r.Cells, pathNames) >= 0 && !LooksLikePath(r.Cells[0]) }

// titles counts the rows of one cell above a wider table.
func titles(rows []Row) int {
	for i, r := range rows[:min(len(rows), titleRows)] {
		if len(r.Cells) > 1 {
			return i
		}
		if LooksLikePath(r.Cells[0]) {
			break
		}
	}
	return 0
}

// LooksLikePath reports whether a cell ends as a file's name does, in a dot and a word.
func LooksLikePath(cell string) bool {
	dot := strings.LastIndexByte(cell, '.')
	suffix := cell[dot+1:]
	return dot > 0 && strings.ContainsFunc(suffix, unicode.IsLetter) && !strings.Contains(suffix, " ")
}

func column(header, names []string) int {
	for _, name := range names {
		if at := slices.IndexFunc(header, func(cell string) bool { return bare(cell) == name }); at >= 0 {
			return at
		}
	}
	return -1
}

// bare drops what varies between spellings of a heading. Dots and slashes stay, so that no path becomes one.
func bare(cell string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || strings.ContainsRune("_-#:*", r) {
			return -1
		}
		return unicode.ToLower(r)
	}, cell)
}

// separator returns the character that parts the most of the first rows. In a tie the one less likely to be in a
// name wins, unless only the other reveals a header.
func separator(text []byte) rune {
	const sample = 200
	best, bestScore := ',', 0
	for _, candidate := range "\t;,|" {
		rows, _ := split(text, candidate, sample) // a fault shows when the whole text is read
		score := 0
		for i, row := range rows {
			if len(row.Cells) > 1 {
				score++
				if i < titleRows && isHeader(row) {
					score += sample
				}
			}
		}
		if score > bestScore {
			best, bestScore = candidate, score
		}
	}
	return best
}

// split returns up to limit rows, without blank rows, comments and empty last cells.
func split(text []byte, separator rune, limit int) ([]Row, error) {
	r := csv.NewReader(bytes.NewReader(text))
	r.Comma, r.FieldsPerRecord, r.LazyQuotes, r.TrimLeadingSpace = separator, -1, true, separator != '\t'
	var rows []Row
	for len(rows) < limit {
		start := r.InputOffset()
		cells, err := r.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return rows, err
		}
		line, _ := r.FieldPos(0)
		// A stray quote is harmless within a line, but one that is left open swallows the rows below.
		if record := bytes.TrimSpace(text[start:r.InputOffset()]); bytes.IndexByte(record, '\n') >= 0 {
			strict := csv.NewReader(bytes.NewReader(record))
			strict.Comma, strict.TrimLeadingSpace = r.Comma, r.TrimLeadingSpace
			if _, err := strict.Read(); err != nil {
				return rows, fmt.Errorf("line %d opens a quote that is not closed", line)
			}
		}
		width := 0
		for i := range cells {
			if cells[i] = strings.TrimSpace(cells[i]); cells[i] != "" {
				width = i + 1
			}
		}
		row := Row{line, cells[:width]}
		isRemark := strings.HasPrefix(cells[0], "# ") || strings.HasPrefix(cells[0], "```")
		if width > 0 && (!isRemark || width > 1 && isHeader(row)) {
			rows = append(rows, row)
		}
	}
	return rows, nil
}
