// Package listfile reads a user's list of files, as a spreadsheet, a script or an editor saves it.
//
// The text is UTF-8, or UTF-16 with a byte-order mark. Cells are parted by commas, semicolons, tabs, bars or
// spaces, and may be quoted. The header is optional. Blank rows, title rows and remarks are passed over.
// A list may also be JSON Lines, with an object for each row.
package listfile

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.com/runpipe/internal/slice"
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

// List is a table with a column of paths. It has at least one row.
type List struct {
	Titles []Row    // the lines of one cell above the table
	Header []string // nil if the file has none
	Paths  int      // the column of paths
	Rows   []Row
	Spaced bool // the cells are parted by spaces, so a name of two words may have become two cells
}

// Column is the function [Column] for the list's header.
func (l *List) Column(names ...string) int { return Column(l.Header, names...) }

// Cells returns one column's cell of every row.
func (l *List) Cells(column int) []string {
	return slice.Map(l.Rows, func(row Row) string { return row.Cell(column) })
}

// Width returns the number of columns: the header's, or else the longest row's.
func (l *List) Width() int {
	if l.Header != nil {
		return len(l.Header)
	}
	return len(slices.MaxFunc(l.Rows, func(a, b Row) int { return len(a.Cells) - len(b.Cells) }).Cells)
}

// IsOneOf reports whether a heading is a spelling of one of names, which are written as for [Column].
func IsOneOf(heading string, names ...string) bool { return slices.Contains(names, bare(heading)) }

var pathNames = []string{
	"path", "filepath", "imagepath", "imgpath", "relativepath", "fullpath", "paths",
	"file", "filename", "imagefile", "imagename", "files", "image", "img", "photo", "picture",
	"imgname", "fname", "imageid", "imgid", "fileid",
}

// titleRows is how far down the header may be.
const titleRows = 20

var errNoRows = errors.New("the list has no rows")

// Parse reads a list from a file's bytes. A line that starts with "# " is a remark,
// unless its first cell is quoted, or is a path that isImage accepts.
func Parse(data []byte, isImage func(path string) bool) (*List, error) {
	text, _, err := transform.Bytes(textunicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, err
	}
	text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	if at := bytes.IndexByte(text, 0); at >= 0 {
		line := 1 + bytes.Count(text[:at], []byte("\n"))
		return nil, fmt.Errorf("it is not UTF-8 text, nor any other kind of file that runpipe reads: line %d holds binary data", line)
	}
	number := 0
	for line := range bytes.Lines(text) {
		if number++; !utf8.Valid(line) {
			return nil, fmt.Errorf("line %d is not UTF-8 text; save the list as \"CSV UTF-8\"", number)
		}
	}
	if jsonStart.Match(text) {
		return parseJSONLines(text)
	}
	comma := separator(text, isImage)
	rows, err := split(text, comma, isImage)
	if err != nil {
		return nil, err
	}
	list := &List{Titles: rows[:titles(rows)], Rows: rows[titles(rows):], Spaced: comma == ' '}
	if list.takeHeader(); len(list.Rows) == 0 {
		return nil, errNoRows
	}
	return list, nil
}

// FromCells returns the list that a table's header and rows make. Its lines count the rows from 1.
func FromCells(header []string, cells [][]string) (*List, error) {
	list := &List{Header: header, Paths: Column(header, append(slices.Clip(pathNames), "id")...)}
	for i, row := range cells {
		list.Rows = append(list.Rows, Row{i + 1, row})
	}
	switch {
	case list.Paths < 0:
		return nil, fmt.Errorf("none of its columns (%s) is called path", strings.Join(header, ", "))
	case len(cells) == 0:
		return nil, errNoRows
	}
	return list, nil
}

// takeHeader finds the header among the first rows, if there is one, and drops it and the rows above it.
func (l *List) takeHeader() {
	top := slice.First(l.Rows, titleRows)
	at := slices.IndexFunc(top, isHeader)
	if at >= 0 {
		l.Header, l.Paths = top[at].Cells, Column(top[at].Cells, pathNames...)
	} else if at = slices.IndexFunc(top, startsWithID); at >= 0 {
		l.Header, l.Paths = top[at].Cells, Column(top[at].Cells, "id")
	} else if l.Spaced && len(top) > 1 && len(top[0].Cells) == len(top[1].Cells)-1 && !LooksLikePath(top[0].Cells[0]) && LooksLikePath(top[1].Cells[0]) {
		at, l.Header = 0, append([]string{"path"}, top[0].Cells...) // CelebA's attributes and R's tables give the paths no heading
	}
	if l.Header != nil { // lists that were joined end to end repeat their header
		l.Rows = slices.DeleteFunc(l.Rows[at+1:], func(r Row) bool { return slices.Equal(r.Cells, l.Header) })
	}
}

// isHeader reports whether a row names a column of paths. "1.png,photo" does not.
func isHeader(r Row) bool { return Column(r.Cells, pathNames...) >= 0 && !LooksLikePath(r.Cells[0]) }

// startsWithID reports whether a row is a header such as Kaggle's id,label, perhaps after a column of row numbers.
func startsWithID(r Row) bool {
	return bare(r.Cell(0)) == "id" || r.Cell(0) == "" && bare(r.Cell(1)) == "id"
}

// titles counts the rows of one cell above a wider table.
func titles(rows []Row) int {
	for i, r := range slice.First(rows, titleRows) {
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

// Column returns the column that has the earliest of names, or -1. The names are in lower case, without
// spaces or punctuation: "filename" finds "File Name".
func Column(header []string, names ...string) int {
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
