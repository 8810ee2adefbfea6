package listfile

import (
	"bytes"
	"cmp"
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
func separator(text []byte, isImage func(string) bool) rune {
	const sampleBytes = 32 << 10
	text = text[:min(len(text), sampleBytes)]
	best, bestScore, bestParted := ',', 0, 0
	for _, candidate := range "\t;,| " {
		rows, _ := split(text, candidate, isImage) // a fault shows when the whole text is read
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

// split returns the rows, without blank rows, remarks and empty last cells.
func split(text []byte, separator rune, isImage func(string) bool) ([]Row, error) {
	text = tidy(text, separator)
	r := csv.NewReader(bytes.NewReader(text))
	r.Comma, r.FieldsPerRecord, r.LazyQuotes, r.TrimLeadingSpace = separator, -1, true, separator != '\t'
	var rows []Row
	var doubt error // about the first line that could be a row or a remark
	pathIsFirst := true
	for {
		start := r.InputOffset()
		cells, err := r.Read()
		if errors.Is(err, io.EOF) {
			return rows, doubt
		}
		if err != nil {
			return rows, err
		}
		line, _ := r.FieldPos(0)
		// A stray quote is harmless within a line, but one that is left open swallows the rows below.
		record := bytes.TrimSpace(text[start:r.InputOffset()])
		if bytes.IndexByte(record, '\n') >= 0 {
			strict := csv.NewReader(bytes.NewReader(record))
			strict.Comma, strict.TrimLeadingSpace = r.Comma, r.TrimLeadingSpace
			if _, err := strict.Read(); err != nil {
				return rows, fmt.Errorf("line %d opens a quote that is not closed", line)
			}
		}
		row := Row{line, trimmed(cells)}
		if separator == ' ' {
			if row.Cell(0) == "#" && !isImage(rejoinPath(slices.Clone(row.Cells))[0]) { // the mark of a remark, or of NumPy's header
				if row.Cells = row.Cells[1:]; !IsOneOf(row.Cell(0), pathNames...) {
					continue
				}
			}
			if len(rows) < titleRows && isHeader(row) && !slices.ContainsFunc(row.Cells, imagefile.Named) {
				pathIsFirst = Column(row.Cells, pathNames...) == 0
			} else if pathIsFirst {
				row.Cells = rejoinPath(row.Cells)
			}
		}
		isMarked := strings.HasPrefix(row.Cell(0), "# ") || strings.HasPrefix(row.Cell(0), "```")
		switch {
		case len(row.Cells) == 0:
		case !isMarked, len(row.Cells) > 1 && (record[0] == '"' || isHeader(row)), isImage(row.Cells[0]):
			rows = append(rows, row)
		case slices.IndexFunc(row.Cells, imagefile.Named) > 0:
			err := fmt.Errorf("line %d starts with %q, so it could be a row or a remark; put quotes round that cell, or delete the line", line, row.Cells[0])
			doubt = cmp.Or(doubt, err)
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
