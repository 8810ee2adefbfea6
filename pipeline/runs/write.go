package runs

import (
	"cmp"
	"fmt"
	"html"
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
	text                    func(string) string // escapes what users wrote
	bold                    string              // a format with one %s
	plusMinus, dagger, star string
}

var plain = style{text: func(text string) string { return text }, bold: "%s", plusMinus: "±", dagger: "†", star: "*"}

// figure returns, for example, "75.5 ± 3.4 (28)†". With a single fold there is no spread.
func (s style) figure(t *Table, f *Figure) string {
	switch {
	case f == nil:
		return ""
	case f.Failed:
		return "failed"
	case f.Missing:
		return "n/a"
	}
	text := t.percent(f.Value)
	if t.ofAccuracy() && f.Spread > 0 {
		text += " " + s.plusMinus + " " + t.percent(cmp.Or(f.StandardError, f.Spread))
	}
	if f.Chosen != "" {
		text += " (" + s.text(f.Chosen) + ")"
	}
	if f.Chosen == "" && f.FewerDims > 0 {
		text += fmt.Sprintf(" (%d)", f.FewerDims)
	}
	if f.Best {
		text = fmt.Sprintf(s.bold, text)
	}
	if f.Chosen != "" {
		text += s.dagger
	}
	if f.Differs {
		text += s.star
	}
	return text
}

func (s style) row(t *Table, r Row) []string {
	return append([]string{s.text(r.Label)}, slice.Map(r.Figures, func(f *Figure) string { return s.figure(t, f) })...)
}

// fields returns the table with one line of headings.
func (s style) fields(t *Table) [][]string {
	headings := slice.Map(t.Columns, func(c Column) string { return s.text(c.Heading()) })
	rows := slice.Map(t.Rows, func(r Row) []string { return s.row(t, r) })
	return append([][]string{append([]string{"method"}, headings...)}, rows...)
}

// footnotes returns a sentence for each thing in some of the table's rows that needs explaining.
func (s style) footnotes(t *Table, rows ...Row) (notes []string) {
	var deviation, standardError, chosen, fewerDims bool
	for _, row := range rows {
		for _, f := range slice.Filter(row.Figures, (*Figure).hasValue) {
			deviation = deviation || f.Spread > 0 && f.StandardError == 0
			standardError = standardError || f.StandardError > 0
			chosen = chosen || f.Chosen != ""
			fewerDims = fewerDims || f.Chosen == "" && f.FewerDims > 0
		}
	}
	const ofDeviation, ofError = "the standard deviation over the folds", "the standard error of the folds' mean"
	accuracy := "Accuracy in per cent, " + s.plusMinus + " "
	switch {
	case !t.ofAccuracy():
		notes = append(notes, "The figures are "+s.text(t.Metric)+", in per cent.")
	case deviation && standardError:
		notes = append(notes, accuracy+ofDeviation+", or for pairs "+ofError+".")
	case deviation:
		notes = append(notes, accuracy+ofDeviation+".")
	case standardError:
		notes = append(notes, accuracy+ofError+".")
	}
	if chosen {
		settings := s.text(english.WordSeries(t.BestOver, "and"))
		notes = append(notes, s.dagger+" At the best "+settings+", in brackets, chosen on the test images.")
	}
	if fewerDims {
		notes = append(notes, "Where the data has fewer dimensions than were asked for, those used are in brackets.")
	}
	m, _ := ParseMetric(t.Metric)
	switch {
	case t.Comparisons > 0:
		notes = append(notes, fmt.Sprintf("%s The %s differs from that of %s (paired test, p below 0.05/%d).",
			s.star, s.text(t.Metric), s.text(t.Against), t.Comparisons))
	case t.Against != "" && m.testedRank() == 0:
		notes = append(notes, "None is tested against that of "+s.text(t.Against)+", since only accuracy and rank5 have a paired test.")
	}
	for _, heading := range t.Untested {
		notes = append(notes, "Under "+s.text(heading)+", not every figure could be tested against "+s.text(t.Against)+".")
	}
	return notes
}

// Text returns the table as plain text: the fields of each line, the headings first, and a footnote that may be empty.
func (t *Table) Text() (lines [][]string, footnote string) {
	return plain.fields(t), strings.Join(plain.footnotes(t, t.Rows...), " ")
}

// WriteCSV writes the table for a spreadsheet. The footnotes are a last column, in the rows that they are about.
func (t *Table) WriteCSV(w io.Writer) error {
	lines, footnote := t.Text()
	var layout table.RowLayout[Row]
	for column, heading := range lines[0] {
		layout.AddText(heading, func(r Row) string { return plain.row(t, r)[column] })
	}
	if footnote != "" {
		layout.AddText("note", func(r Row) string { return strings.Join(plain.footnotes(t, r), " ") })
	}
	return layout.WriteCSV(w, t.Rows)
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
	markdown.bold, markdown.star = "**%s**", `\*`
	markdown.text = func(text string) string { return markdownSigns.ReplaceAllString(oneLine(text), `\$0`) }
	rule := append([]string{"---"}, slices.Repeat([]string{"---:"}, len(t.Columns))...)
	var text strings.Builder
	for _, fields := range slices.Insert(markdown.fields(t), 1, rule) {
		fmt.Fprintf(&text, "| %s |\n", strings.Join(fields, " | "))
	}
	for _, footnote := range markdown.footnotes(t, t.Rows...) {
		fmt.Fprintf(&text, "\n%s\n", footnote)
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// WriteHTML writes the table as a part of a page. Each figure links to the address that link gives it, unless that is empty.
func (t *Table) WriteHTML(w io.Writer, link func(*Figure) string) error {
	page := plain
	page.bold, page.text = "<b>%s</b>", html.EscapeString
	var text strings.Builder
	fmt.Fprintf(&text, "<table>\n<tr><th>%s\n", strings.Join(page.fields(t)[0], `<th class="n">`))
	for _, row := range t.Rows {
		fields := page.row(t, row)
		for i, f := range row.Figures {
			if f != nil && link(f) != "" {
				fields[1+i] = fmt.Sprintf(`<a href="%s">%s</a>`, html.EscapeString(link(f)), fields[1+i])
			}
		}
		fmt.Fprintf(&text, "<tr><td>%s\n", strings.Join(fields, `<td class="n">`))
	}
	fmt.Fprintf(&text, "</table>\n<p class=\"dim\">%s</p>\n", strings.Join(page.footnotes(t, t.Rows...), "<br>"))
	_, err := io.WriteString(w, text.String())
	return err
}
