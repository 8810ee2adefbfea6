package main

import (
	"math"
	"strings"

	"github.com/rivo/uniseg"

	"example.com/runpipe/internal/slice"
)

const columnGap = 2

var oneLine = strings.NewReplacer("\t", " ", "\n", " ")

// table prints rows in aligned columns. A field that is too long for the terminal gets lines of its own, and its row goes on under it.
func (c *console) table(rows [][]string) {
	for _, row := range rows {
		for i, field := range row {
			row[i] = printable(oneLine.Replace(field))
		}
	}
	widths := widthsWithin(c.width, rows)
	for _, row := range rows {
		c.printf("%s\n", strings.Join(linesOf(row, widths, c.width), "\n"))
	}
}

// linesOf lays out one row.
func linesOf(row []string, widths []int, room int) []string {
	const indent = "    "
	lines, start := []string{""}, 0
	for i, field := range row {
		switch last := len(lines) - 1; {
		case field == "":
		case start+uniseg.StringWidth(field) > room:
			narrower := max(room-len(indent), 1)
			folded := strings.ReplaceAll(fold(field, narrower, narrower), "\n", "\n"+indent)
			if i > 0 {
				folded = indent + folded
			}
			lines = append(lines, folded, "")
		case lines[last] != "" && uniseg.StringWidth(lines[last])+columnGap > start:
			lines = append(lines, strings.Repeat(" ", start)+field)
		default:
			lines[last] += strings.Repeat(" ", start-uniseg.StringWidth(lines[last])) + field
		}
		start += widths[i] + columnGap
	}
	return slice.Filter(lines, func(line string) bool { return line != "" })
}

// widthsWithin returns the columns' widths. If the headings would not fit in the room, they take no account of the longest fields.
func widthsWithin(room int, rows [][]string) (widths []int) {
	last := len(rows[0]) - 1
	for _, longest := range []int{math.MaxInt, room / 2, room / 4} {
		widths = columnWidths(rows, longest)
		if widths[last] = uniseg.StringWidth(rows[0][last]); totalWidth(widths) <= room {
			break
		}
	}
	return widths
}

// columnWidths measures the fields that are at most so long. It measures as a terminal does, on which a Chinese character takes two columns and an accent none.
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
