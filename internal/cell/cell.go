// Package cell tells what type the cells of a column have. Runpipe holds every fact about an image as text,
// by which it groups and compares them, and gives the cells their type back when it writes a table.
package cell

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// Type is what the text of a column's cells stands for.
type Type uint8

// The types. Only a column of Text or Real has empty cells, which are missing values.
const (
	Text Type = iota
	Integer
	Real
	Boolean
)

// Fit returns t if it holds all the cells without loss, and else the next wider type that does.
// As in pandas, whole numbers with gaps are Real.
func Fit(t Type, cells []string) Type {
	all := func(test func(string) bool) bool {
		return !slices.ContainsFunc(cells, func(cell string) bool { return !test(cell) })
	}
	switch {
	case t == Boolean && all(func(cell string) bool { return cell == "true" || cell == "false" }):
		return Boolean
	case t == Integer && all(isInteger):
		return Integer
	case t == Integer && all(isExactReal), t == Real && all(isReal):
		return Real
	}
	return Text
}

// isCode reports whether a cell is digits that a number would not give back, such as 007 or +44.
func isCode(cell string) bool {
	digits := strings.TrimPrefix(cell, "-")
	return strings.HasPrefix(cell, "+") || len(digits) > 1 && digits[0] == '0' && digits[1] != '.'
}

func isInteger(cell string) bool {
	_, err := strconv.ParseInt(cell, 10, 64)
	return err == nil && !isCode(cell)
}

func isReal(cell string) bool { return cell == "" || !math.IsNaN(Number(cell)) }

// isExactReal is isReal, without the codes and the whole numbers that are too long for a float64.
func isExactReal(cell string) bool {
	isLong := !strings.ContainsAny(cell, ".eEnN") && math.Abs(Number(cell)) >= 1<<53
	return isReal(cell) && !isCode(cell) && !isLong && !strings.ContainsAny(cell, "_xX")
}

// Number returns the number in a cell, or NaN if it holds none.
func Number(cell string) float64 {
	v, err := strconv.ParseFloat(cell, 64)
	if err != nil {
		return math.NaN()
	}
	return v
}

// OfNumber returns the shortest cell without an exponent that holds v. NaN is a missing value.
func OfNumber(v float64) string {
	if math.IsNaN(v) {
		return ""
	}
	return strconv.FormatFloat(v, 'f', -1, 64)
}
