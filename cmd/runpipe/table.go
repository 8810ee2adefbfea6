package main

import (
	"math"
	"strings"

	"github.com/rivo/uniseg"
)

const (
	columnGap     = 2
	hangingIndent = 4
)

var oneLine = strings.NewReplacer("\t", " ", "\n", " ")

// table prints rows in aligned columns. A field that is too long for its column ends its line, and its row goes on under it.
func (c *console) table(rows [][]string) {
	for _, row := range rows {
		for i, field := range row {
			row[i] = printable(oneLine.Replace(field))
		}
	}
	widths := widthsWithin(c.width, rows)
	for _, row := range rows {
		for _, line := range linesOf(row, widths) {
			if uniseg.StringWidth(line) > c.width {
				line = wrapWithin(c.width, line, hangingIndent)
			}
			c.printf("%s\n", line)
		}
	}
}

// linesOf puts each field of a row at the start of its column.
func linesOf(row []string, widths []int) (lines []string) {
	line, start := "", 0
	for i, field := range row {
		if field != "" {
			if line != "" && uniseg.StringWidth(line)+columnGap > start {
				lines = append(lines, line)
				line = ""
			}
			line += strings.Repeat(" ", start-uniseg.StringWidth(line)) + field
		}
		start += widths[i] + columnGap
	}
	return append(lines, line)
}

// widthsWithin returns the columns' widths. If the headings would not fit in the room, they take no account of the longest fields.
func widthsWithin(room int, rows [][]string) (widths []int) {
	last := len(rows[0]) - 1
	for _, longest := range []int{math.MaxInt, room / 2, room / 4} {
		widths = columnWidths(rows, longest)
		widths[last] = uniseg.StringWidth(rows[0][last])
		if totalWidth(widths) <= room {
			break
		}
	}
	return widths
}

// columnWidths measures the fields that are at most so long.
// It measures as a terminal does, on which a Chinese character takes two columns and an accent none.
func columnWidths(rows [][]string, longest int) []int {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, field := range row {
			if width := uniseg.StringWidth(field); width <= longest {
				widths[i] = max(widths[i], width)
			}
		}
	}
	return widths
}

func totalWidth(widths []int) int {
	total := -columnGap
	for _, width := range widths {
		total += width + columnGap
	}
	return total
}

func tableWidth(rows [][]string) int { return totalWidth(columnWidths(rows, math.MaxInt)) }
