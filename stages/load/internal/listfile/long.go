package listfile

import (
	"bytes"
	"strings"
	"unsafe"

	"example.com/runpipe/internal/table"
)

// Parser is [Parse] or [ParseStart].
type Parser func(data []byte, isImage func(path string) bool) (*List, error)

// unread is the lines that [ParseStart] has left for [List.Each].
type unread struct {
	text        string
	linesBefore int
	isImage     func(path string) bool
}

// ParseStart is [Parse] for a list that may be too long to hold as rows. The Rows are only the first, and [List.Each] gives them all.
// The list refers to data, which must not change.
func ParseStart(data []byte, isImage func(path string) bool) (*List, error) {
	const startBytes = 64 << 10
	start := data[:bytes.LastIndexByte(data[:min(len(data), startBytes)], '\n')+1]
	isUTF16, endsInQuotes := bytes.Contains(start, []byte{0}), bytes.Count(start, []byte(`"`))%2 == 1
	if len(start) < startBytes/2 || isJSON(data) || isUTF16 || endsInQuotes {
		return Parse(data, isImage)
	}
	list, err := Parse(start, isImage)
	if err == nil {
		rest := data[len(start):]
		list.unread = unread{unsafe.String(unsafe.SliceData(rest), len(rest)), bytes.Count(start, []byte("\n")), isImage}
	}
	return list, err
}

// MostRows bounds the number of rows that [List.Each] gives, where lines end in LF.
func (l *List) MostRows() int {
	const shortestRow = len("1,2,0\n") // so that blank lines take no room
	return len(l.Rows) + min(strings.Count(l.text, "\n"), len(l.text)/shortestRow) + 1
}

// Each calls visit with the Rows, and then with those that are still unread. Visit may keep the cells' text, but not their slice.
func (l *List) Each(visit func(Row) error) error {
	for _, row := range l.Rows {
		if err := visit(row); err != nil {
			return err
		}
	}
	if l.text == "" {
		return nil
	}
	text, width, row := l.text, l.Width(), Row{Number: l.linesBefore}
	for {
		var length int
		row.Cells, length = cutPlainLine(text, byte(l.Separator), row.Cells[:0])
		if length == 0 || len(row.Cells) != width {
			break
		}
		text = text[length:]
		row.Number++
		if err := visit(row); err != nil {
			return err
		}
	}
	if text == "" {
		return nil
	}
	// Blank lines stand for those that have been read, so that the rest keep their numbers.
	return table.EachLine(strings.NewReader(strings.Repeat("\n", row.Number)+text), l.Separator, func(row Row) error {
		if row.Marked && !l.isImage(row.Cells[0]) {
			return nil
		}
		if l.Separator == ' ' && len(row.Cells) > width {
			row.Cells = rejoinPath(row.Cells)
		}
		return visit(row)
	})
}

// isPlain marks the bytes that mean nothing to [table.EachLine], whatever the separator.
var isPlain = func() (plain [256]bool) {
	for b := '!'; b <= '~'; b++ {
		plain[b] = !strings.ContainsRune("\"'#`,;|", b)
	}
	return plain
}()

// cutPlainLine is a quick [table.EachLine] for the first line of text, if each of its cells is plain bytes, perhaps in quotes.
// It returns the line's length with its end, which is 0 for any other line.
func cutPlainLine(text string, separator byte, cells []string) (_ []string, length int) {
	for at := 0; at < len(text); at++ {
		quoted := text[at] == '"'
		if quoted {
			at++
		}
		start := at
		for at < len(text) && isPlain[text[at]] {
			at++
		}
		cells = append(cells, text[start:at])
		if at == start || at == len(text) || quoted != (text[at] == '"') {
			break
		}
		if quoted {
			at++
		}
		switch rest := text[at:]; {
		case rest != "" && rest[0] == separator:
		case strings.HasPrefix(rest, "\n"):
			return cells, at + 1
		case strings.HasPrefix(rest, "\r\n"):
			return cells, at + 2
		default:
			return cells, 0
		}
	}
	return cells, 0
}
