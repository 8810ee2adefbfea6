package table

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// spreadsheetText puts an apostrophe before text that a spreadsheet would run as a formula.
// A plain signed number, such as the label -1, is no formula and stays as it is. The CSV writer applies it to all text.
func spreadsheetText(text string) string {
	start := strings.TrimLeft(text, " \n")
	if start == "" || !strings.Contains("=+-@\t\r", start[:1]) {
		return text
	}
	if _, err := strconv.ParseFloat(text, 64); err == nil && strings.Trim(text[1:], "0123456789.") == "" {
		return text
	}
	return "'" + text
}

// validText spells each byte that is not UTF-8 as \xNN. Readers refuse a whole table over one such byte,
// and one replacement character for them all would give different files the same name.
func validText(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	var b strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if r == utf8.RuneError && size == 1 {
			fmt.Fprintf(&b, `\x%02x`, text[0])
		} else {
			b.WriteString(text[:size])
		}
		text = text[size:]
	}
	return b.String()
}

// plainText undoes [spreadsheetText].
func plainText(cell string) string {
	if text, ok := strings.CutPrefix(cell, "'"); ok && spreadsheetText(text) == cell {
		return text
	}
	return cell
}
