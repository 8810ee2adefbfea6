package runs

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"example.com/runpipe/internal/slice"
)

var latex = style{text: latexText, bold: `\textbf{%s}`, plusMinus: `$\pm$`, dagger: `$^\dagger$`, star: `$^*$`}

// WriteLaTeX writes a tabular for a document to \input. It needs the package booktabs, and no other.
func (t *Table) WriteLaTeX(w io.Writer) error {
	var text strings.Builder
	line := func(fields ...string) { text.WriteString(strings.Join(fields, " & ") + ` \\` + "\n") }
	text.WriteString("% This table needs \\usepackage{booktabs}.\n")
	fmt.Fprintf(&text, "\\begin{tabular}{l%s}\n\\toprule\n", strings.Repeat("c", len(t.Columns)))

	// A dataset's name spans its splits.
	datasets, splits, rules := []string{""}, []string{"Method"}, ""
	for _, columns := range byDataset(t.Columns) {
		rules += fmt.Sprintf(`\cmidrule(lr){%d-%d}`, len(splits)+1, len(splits)+len(columns))
		datasets = append(datasets, fmt.Sprintf(`\multicolumn{%d}{c}{%s}`, len(columns), latexText(columns[0].Dataset)))
		splits = append(splits, slice.Map(columns, func(c Column) string { return latexText(c.Split) })...)
	}
	if slices.ContainsFunc(t.Columns, func(c Column) bool { return c.Split != "" }) {
		line(datasets...)
		text.WriteString(rules + "\n")
		line(splits...)
	} else {
		line(slices.Concat(splits[:1], datasets[1:])...)
	}

	text.WriteString("\\midrule\n")
	for _, row := range t.Rows {
		line(latex.row(t, row)...)
	}
	text.WriteString("\\bottomrule\n")
	for _, footnote := range latex.footnotes(t, t.Rows...) {
		line(fmt.Sprintf(`\multicolumn{%d}{l}{\footnotesize %s}`, 1+len(t.Columns), footnote))
	}
	text.WriteString("\\end{tabular}\n")
	_, err := io.WriteString(w, text.String())
	return err
}

// latexSigns spells the characters that LaTeX would obey, or that its default font would print as others.
var latexSigns = map[rune]string{
	'#': `\#`, '$': `\$`, '%': `\%`, '&': `\&`, '_': `\_`, '{': `\{`, '}': `\}`,
	'\\': `\textbackslash{}`, '^': `\textasciicircum{}`, '~': `\textasciitilde{}`,
	'<': `\textless{}`, '>': `\textgreater{}`, '|': `\textbar{}`, '"': `\texttt{"}`, '`': `\textasciigrave{}`,
	'[': `{[}`, '*': `{*}`, // at the start of a row, the \\ before it would take these for its own
}

// latexText returns LaTeX that prints text as it is.
func latexText(text string) string {
	var out strings.Builder
	var previous rune
	for _, r := range oneLine(text) {
		if r == previous && strings.ContainsRune("-',", r) {
			out.WriteString("{}") // or the two would join into a dash or a quotation mark
		}
		switch sign, isSign := latexSigns[r]; {
		case isSign:
			out.WriteString(sign)
		case pdflatexHas(r):
			out.WriteRune(r)
		default: // XeLaTeX and LuaLaTeX take any character. Pdflatex would stop, so it prints the character's number
			fmt.Fprintf(&out, `\ifdefined\Umathchar{%c}\else{[U+%04X]}\fi{}`, r, r)
		}
		previous = r
	}
	return out.String()
}

// pdflatexHas reports whether pdflatex can print a character with no package loaded. It has most accented Latin letters.
func pdflatexHas(r rune) bool {
	const lacking, punctuation = "ÐðÞþĄąĐđĘęĦħĮįĸĿŀŉŊŋŦŧŲų", "–—‘’“”…°±"
	return r < utf8.RuneSelf || 'À' <= r && r <= 'ž' && !strings.ContainsRune(lacking, r) || strings.ContainsRune(punctuation, r)
}
