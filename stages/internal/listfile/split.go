package listfile

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"example.com/runpipe/stages/internal/imagefile"
)

// separator returns the character that parts the most of the first rows. In a tie the one less likely to be in a
// name wins, unless only the other reveals a header. Spaces are the last resort, because so many names hold them.
func separator(text []byte) rune {
	const sampleBytes = 32 << 10
	text = text[:min(len(text), sampleBytes)]
	best, bestScore, bestParted := ',', 0, 0
	for _, candidate := range "\t;,| " {
		rows, _ := split(text, candidate) // a fault shows when the whole text is read
		parted, score := 0, 0
		for i, row := range rows {
			if len(row.Cells) > 1 {
				if parted++; i < titleRows && isHeader(row) {
					score = sampleBytes
				}
			}
		}
		switch score += parted; {
		case candidate != ' ' && score > bestScore:
			best, bestScore, bestParted = candidate, score, parted
		case candidate == ' ' && parted > 2*bestParted && 2*parted > len(rows):
			best = candidate
		}
	}
	return best
}

// split returns the rows, without blank rows, comments and empty last cells.
func split(text []byte, separator rune) ([]Row, error) {
	text = tidy(text, separator)
	r := csv.NewReader(bytes.NewReader(text))
	r.Comma, r.FieldsPerRecord, r.LazyQuotes, r.TrimLeadingSpace = separator, -1, true, separator != '\t'
	var rows []Row
	pathIsFirst := true
	for {
		start := r.InputOffset()
		cells, err := r.Read()
		if errors.Is(err, io.EOF) {
			return rows, nil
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
		row := Row{line, trimmed(cells)}
		if separator == ' ' {
			if row.Cell(0) == "#" { // the mark of a remark, or of NumPy's header
				if row.Cells = row.Cells[1:]; !IsOneOf(row.Cell(0), pathNames...) {
					continue
				}
			}
			if len(rows) < titleRows && isHeader(row) && !slices.ContainsFunc(row.Cells, imagefile.Named) {
				pathIsFirst = column(row.Cells, pathNames) == 0
			} else if pathIsFirst {
				row.Cells = rejoinPath(row.Cells)
			}
		}
		isRemark := strings.HasPrefix(row.Cell(0), "# ") || strings.HasPrefix(row.Cell(0), "```")
		if len(row.Cells) > 0 && (!isRemark || len(row.Cells) > 1 && isHeader(row)) {
			rows = append(rows, row)
		}
	}
}

// tidy removes the spaces outside a quoted cell, with which package csv would take its quotes for a part of it.
func tidy(text []byte, separator rune) []byte {
	switch {
	case separator == ' ':
		return bytes.ReplaceAll(text, []byte("\t"), []byte(" "))
	case bytes.IndexByte(text, '"') < 0:
		return text
	}
	blanks := `[\t\pZ]+`
	if separator == '\t' {
		blanks = `\pZ+`
		text = regexp.MustCompile(`\t\pZ+"`).ReplaceAll(text, []byte("\t\""))
	}
	return regexp.MustCompile(`(?m)"`+blanks+`([`+string(separator)+`]|$)`).ReplaceAll(text, []byte(`"$1`))
}

// trimmed removes the space round each cell, and the empty cells at the end.
func trimmed(cells []string) []string {
	width := 0
	for i := range cells {
		if cells[i] = strings.TrimSpace(cells[i]); cells[i] != "" {
			width = i + 1
		}
	}
	return cells[:width]
}

// rejoinPath makes one cell of the words up to the first that ends as an image's name does: "My Photos/1.jpg 7" has two cells.
func rejoinPath(words []string) []string {
	if last := slices.IndexFunc(words, imagefile.Named); last > 0 {
		return slices.Replace(words, 0, last+1, strings.Join(words[:last+1], " "))
	}
	return words
}
