package runs

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize/english"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/table"
)

// WriterFor returns the method that writes a table in the format that a file's extension names.
func WriterFor(path string) (func(*Table, io.Writer) error, error) {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".tex":
		return (*Table).WriteLaTeX, nil
	case ".md":
		return (*Table).WriteMarkdown, nil
	case ".csv":
		return (*Table).WriteCSV, nil
	}
	return nil, fmt.Errorf("%s does not end in .tex, .md or .csv, which are the formats of a table", path)
}

// A style is how one format spells a figure.
type style struct {
	text              func(string) string // escapes what users wrote
	bold              string              // a format with one %s
	plusMinus, dagger string
}

var plain = style{text: func(text string) string { return text }, bold: "%s", plusMinus: "±", dagger: "†"}

// figure returns, for example, "75.5 ± 3.4 (28)†". With a single fold there is no spread.
func (s style) figure(f *Figure) string {
	switch {
	case f == nil:
		return ""
	case f.Failed:
		return "failed"
	}
	text := percent(f.Accuracy)
	if f.Spread > 0 {
		text += " " + s.plusMinus + " " + percent(f.Spread)
	}
	if f.Chosen != "" {
		text += " (" + s.text(f.Chosen) + ")"
	}
	if f.Best {
		text = fmt.Sprintf(s.bold, text)
	}
	if f.Chosen != "" {
		text += s.dagger
	}
	return text
}

func (s style) row(r Row) []string {
	return append([]string{s.text(r.Label)}, slice.Map(r.Figures, s.figure)...)
}

// fields returns the table with one line of headings.
func (s style) fields(t *Table) [][]string {
	headings := slice.Map(t.Columns, func(c Column) string { return s.text(c.Dataset + ", " + c.Split) })
	return append([][]string{append([]string{"method"}, headings...)}, slice.Map(t.Rows, s.row)...)
}

func (r Row) hasChosen() bool {
	return slices.ContainsFunc(r.Figures, func(f *Figure) bool { return f != nil && f.Chosen != "" })
}

// footnote explains the dagger. It is empty if no figure has one.
func (s style) footnote(t *Table) string {
	if !slices.ContainsFunc(t.Rows, Row.hasChosen) {
		return ""
	}
	return fmt.Sprintf("%s At the best %s, in brackets, chosen on the test images.", s.dagger, s.text(english.WordSeries(t.BestOver, "and")))
}

// Text returns the table as plain text: the fields of each line, the headings first, and a footnote that may be empty.
func (t *Table) Text() (lines [][]string, footnote string) { return plain.fields(t), plain.footnote(t) }

// WriteCSV writes the table for a spreadsheet. The footnote is a last column, in the rows that it is about.
func (t *Table) WriteCSV(w io.Writer) error {
	lines, footnote := t.Text()
	if footnote != "" {
		lines[0] = append(lines[0], "note")
		for i, row := range t.Rows {
			if lines[1+i] = append(lines[1+i], ""); row.hasChosen() {
				lines[1+i][len(t.Columns)+1] = footnote
			}
		}
	}
	var schema table.Schema
	var batch []table.Values
	for column, heading := range lines[0] {
		texts := slice.Map(lines[1:], func(line []string) string { return line[column] })
		schema.Columns, batch = append(schema.Columns, table.Column{Name: heading, Type: table.Text}), append(batch, table.Texts(texts))
	}
	out, err := table.NewWriter(w, table.CSV, schema)
	if err != nil {
		return err
	}
	return cmp.Or(out.Write(batch...), out.Close())
}

// oneLine turns line ends and other control characters into spaces.
func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

var markdownSigns = regexp.MustCompile("[\\\\`*_\\[\\]<>|&~$]")

// WriteMarkdown writes the table as GitHub and Pandoc read it.
func (t *Table) WriteMarkdown(w io.Writer) error {
	markdown := plain
	markdown.bold, markdown.text = "**%s**", func(text string) string { return markdownSigns.ReplaceAllString(oneLine(text), `\$0`) }
	rule := append([]string{"---"}, slices.Repeat([]string{"---:"}, len(t.Columns))...)
	var text strings.Builder
	for _, fields := range slices.Insert(markdown.fields(t), 1, rule) {
		fmt.Fprintf(&text, "| %s |\n", strings.Join(fields, " | "))
	}
	if footnote := markdown.footnote(t); footnote != "" {
		fmt.Fprintf(&text, "\n%s\n", footnote)
	}
	_, err := io.WriteString(w, text.String())
	return err
}
