package table

import (
	"bytes"
	"io"
	"slices"

	"example.com/runpipe/internal/filekind"
)

// Separator returns the character that best parts the first rows of delimited text. One that reveals a header beats
// any other, and in a tie the one less likely to be in a name wins. Spaces are the last resort, because so many names hold them.
func Separator(r io.Reader, isHeader func(cells []string) bool) rune {
	const sampleBytes, fewestLines = 16 << 10, 4
	var sample []byte
	for lines, count := TextLines(r), 0; (len(sample) < sampleBytes || count < fewestLines) && lines.Scan(); count++ {
		sample = append(append(sample, lines.Bytes()...), '\n')
	}
	best := parting{separator: ','}
	for _, separator := range "\t;,|" {
		if p := partBy(separator, sample, isHeader); p.score() > best.score() {
			best = p
		}
	}
	if !best.hasHeader && 2*best.parted <= best.rows {
		if p := partBy(' ', sample, isHeader); p.parted > 2*best.parted && 2*p.parted > p.rows {
			return ' '
		}
	}
	return best.separator
}

// parting is what one separator makes of a sample.
type parting struct {
	separator    rune
	rows, parted int
	alike        int // the most rows that it parts into one number of cells
	hasHeader    bool
}

func (p parting) score() int {
	const aboveAnyCount = 1 << 20
	if p.hasHeader {
		return aboveAnyCount + p.parted + p.alike
	}
	return p.parted + p.alike
}

func partBy(separator rune, sample []byte, isHeader func([]string) bool) parting {
	p, widths := parting{separator: separator}, map[int32]int{}
	if !bytes.ContainsRune(sample, separator) {
		return p
	}
	_ = EachLine(bytes.NewReader(sample), separator, func(line Line) error { // a fault shows when the whole text is read
		heads := len(line.Cells) > 1 && p.rows < TitleLines && isHeader(line.Cells)
		if line.Marked && !heads {
			return nil
		}
		p.rows++
		p.hasHeader = p.hasHeader || heads
		isOnePath := separator == ' ' && !p.hasHeader && slices.IndexFunc(line.Cells, filekind.NamedImage) == len(line.Cells)-1
		if len(line.Cells) > 1 && !isOnePath {
			p.parted++
			widths[line.Width]++
			p.alike = max(p.alike, widths[line.Width])
		}
		return nil
	})
	return p
}
