package main

import (
	"strings"

	"github.com/rivo/uniseg"
)

const columnGap = 2

var oneLine = strings.NewReplacer("\t", " ", "\n", " ")

// table prints rows in aligned columns. Where a row would pass the terminal's edge, its last field goes under it.
func (c *console) table(rows [][]string) {
	const indent = 4
	for _, row := range rows {
		for i, field := range row {
			row[i] = printable(oneLine.Replace(field))
		}
	}
	widths := columnWidths(rows)
	for _, row := range rows {
		start, last := "", row[len(row)-1]
		for i, field := range row[:len(row)-1] {
			start += field + strings.Repeat(" ", widths[i]+columnGap-uniseg.StringWidth(field))
		}
		if last != "" && uniseg.StringWidth(start+last) > c.width {
			start, last = strings.TrimRight(start, " ")+"\n"+strings.Repeat(" ", indent), wrap(last, indent)
		}
		c.printf("%s\n", strings.TrimRight(start+last, " "))
	}
}

// columnWidths measures as a terminal does, on which a Chinese character takes two columns and an accent none.
func columnWidths(rows [][]string) []int {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, field := range row {
			widths[i] = max(widths[i], uniseg.StringWidth(field))
		}
	}
	return widths
}

func tableWidth(rows [][]string) int {
	total := -columnGap
	for _, width := range columnWidths(rows) {
		total += width + columnGap
	}
	return total
}
