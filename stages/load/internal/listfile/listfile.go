// Package listfile reads a user's list of files, as a spreadsheet, a script or an editor saves it.
//
// It is delimited text, which [table.EachLine] parts into cells, or JSON Lines. Unlike a table of features, a
// list may lack a header. Title rows and remarks are passed over.
package listfile

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"example.com/runpipe/internal/cell"
	"example.com/runpipe/internal/filekind"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/table"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load/internal/vocab"
)

// Row is a line of a list.
type Row = table.Line

// List is a table with a column of paths. It has at least one row.
type List struct {
	Titles    []Row    // the lines of one cell above the table
	Header    []string // nil if the file has none
	Paths     int      // the column of paths
	Rows      []Row
	Separator rune        // 0 unless it is delimited text
	types     []cell.Type // of the columns, if the file states them

	unread // see [ParseStart]
}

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

// Column returns a column under the given name, with the narrowest type that the file allows it.
func (l *List) Column(column int, name string) stages.Column {
	c := stages.Column{Name: name, Values: l.Cells(column), Type: cell.Integer}
	if l.types != nil {
		c.Type = l.types[column]
	}
	if l.Separator != 0 && l.Separator != ',' && slices.ContainsFunc(c.Values, hasDecimalComma) {
		pointed := slice.Map(c.Values, func(text string) string { return vocab.Value(strings.Replace(text, ",", ".", 1)) })
		if cell.Fit(cell.Real, pointed) == cell.Real {
			c.Values = pointed
		}
	}
	return c
}

// hasDecimalComma reports whether a cell is a number such as 1,5. The comma of 1,500 could mark the thousands.
func hasDecimalComma(text string) bool {
	whole, fraction, found := strings.Cut(text, ",")
	return found && (len(fraction) != 3 || strings.Trim(whole, "-0") == "") && !math.IsNaN(cell.Number(whole+"."+fraction))
}

var errNoRows = errors.New("the list has no rows")

// Parse reads a list from a file's bytes. A line that starts with "# " is a remark,
// unless its first cell is quoted, or is a path that isImage accepts.
func Parse(data []byte, isImage func(path string) bool) (*List, error) {
	if isJSON(data) {
		return parseJSONLines(data)
	}
	list := &List{Separator: table.Separator(bytes.NewReader(data), vocab.IsHeader)}
	const mostAtOnce = 1 << 24 // since the lines may be blank
	list.Rows = make([]Row, 0, min(bytes.Count(data, []byte("\n"))+1, mostAtOnce))
	pathIsFirst := true
	err := table.EachLine(bytes.NewReader(data), list.Separator, func(row Row) error {
		row.Cells = slices.Clone(row.Cells)
		heads := len(list.Rows) < table.TitleLines && isHeader(row)
		if heads && !slices.ContainsFunc(row.Cells, filekind.NamedImage) {
			pathIsFirst = vocab.Path.In(row.Cells) == 0
		} else if list.Separator == ' ' && pathIsFirst {
			row.Cells = rejoinPath(row.Cells)
		}
		switch {
		case !row.Marked, heads && len(row.Cells) > 1, isImage(row.Cells[0]):
			list.Rows = append(list.Rows, row)
		case slices.IndexFunc(row.Cells, filekind.NamedImage) > 0:
			return fmt.Errorf("line %d starts with %q, so it could be a row or a remark; put quotes round that cell, or delete the line",
				row.Number, row.Cells[0])
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	list.takeHeader()
	if len(list.Rows) == 0 {
		return nil, errNoRows
	}
	return list, nil
}

// rejoinPath makes one cell of the words up to the first that ends as an image's name does: "My Photos/1.jpg 7" has two cells.
func rejoinPath(words []string) []string {
	if last := slices.IndexFunc(words, filekind.NamedImage); last > 0 {
		return slices.Replace(words, 0, last+1, strings.Join(words[:last+1], " "))
	}
	return words
}

// Read reads a list that is an Arrow or Parquet file. Its lines count the rows from 1.
func Read(path string) (*List, error) {
	columns, err := table.ReadColumns(path)
	if err != nil {
		return nil, err
	}
	list := &List{Rows: make([]Row, len(columns[0].Values))}
	for _, c := range columns {
		list.Header = append(list.Header, strings.TrimSuffix(c.Name, ".path")) // Hugging Face's column image may only point to files
		list.types = append(list.types, c.Type)
	}
	for i := range list.Rows {
		list.Rows[i] = Row{Number: i + 1, Cells: slice.Map(columns, func(c table.TextColumn) string { return c.Values[i] })}
	}
	return list, list.findPaths()
}

// findPaths finishes a list whose format gives it a header.
func (l *List) findPaths() error {
	l.Paths = append(slices.Clip(vocab.Path), "id").In(l.Header)
	if first, second := vocab.PairImages(l.Header); l.Paths < 0 && second >= 0 {
		l.Paths = first
	}
	switch {
	case l.Paths < 0:
		return fmt.Errorf("none of its columns (%s) is called path", strings.Join(l.Header, ", "))
	case len(l.Rows) == 0:
		return errNoRows
	}
	return nil
}

// takeHeader takes the titles from the first rows, and then the header, if there is one, with the rows above it.
func (l *List) takeHeader() {
	titles := countTitles(l.Rows)
	l.Titles, l.Rows = l.Rows[:titles], l.Rows[titles:]
	top := slice.First(l.Rows, table.TitleLines)
	at := slices.IndexFunc(top, isHeader)
	if at < 0 {
		at = slices.IndexFunc(top, startsWithID)
	}
	switch {
	case at >= 0:
		l.Header = top[at].Cells
		l.Paths = append(slices.Clip(vocab.Path), "id").In(l.Header)
	case l.Separator == ' ' && len(top) > 1 && len(top[0].Cells) == len(top[1].Cells)-1 &&
		!vocab.LooksLikePath(top[0].Cells[0]) && vocab.LooksLikePath(top[1].Cells[0]):
		at, l.Header = 0, append([]string{"path"}, top[0].Cells...) // CelebA's attributes and R's tables give the paths no heading
	default:
		return
	}
	l.Rows = slices.DeleteFunc(l.Rows[at+1:], func(r Row) bool { return r.Repeats(l.Header) })
	l.Header[0] = strings.TrimPrefix(l.Header[0], "# ")
}

// isHeader reports whether a row names a column of paths.
func isHeader(r Row) bool { return vocab.IsHeader(r.Cells) && vocab.Path.In(r.Cells) >= 0 }

// startsWithID reports whether a row is a header such as Kaggle's id,label, perhaps after a column of row numbers.
func startsWithID(r Row) bool {
	id := vocab.Exactly("id")
	return id.Has(r.Cell(0)) || r.Cell(0) == "" && id.Has(r.Cell(1))
}

// countTitles counts the rows of one cell above a wider table.
func countTitles(rows []Row) int {
	for i, r := range slice.First(rows, table.TitleLines) {
		if len(r.Cells) > 1 {
			return i
		}
		if vocab.LooksLikePath(r.Cells[0]) {
			break
		}
	}
	return 0
}
