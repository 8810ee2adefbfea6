package vocab

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"example.com/runpipe/internal/cell"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load/internal/words"
)

// isMissing reports whether a cell is what pandas or a spreadsheet, in any language, writes where it has no value:
// NaN, #NAME?, #DIV/0!, #N/A, #NV, Err:502, or the #### of a narrow column. #12 is a label, and so is NA.
func isMissing(text string) bool {
	if rest, ok := strings.CutPrefix(text, "#"); ok {
		letters := []rune(rest)
		return strings.HasSuffix(rest, "!") || strings.HasSuffix(rest, "?") || len(letters) == 3 && letters[1] == '/' ||
			len(rest) > 1 && strings.Trim(rest, "#") == "" || slices.Contains([]string{"NV", "GETTING_DATA", "SAKNAS", "BRAK", "YOK"}, rest)
	}
	code, ok := strings.CutPrefix(text, "Err:")
	return ok && cell.Number(code) >= 0 || text == "NaN" || text == "<NA>" || strings.EqualFold(text, "n/a")
}

// Value returns the label or the value in a cell, with plain single spaces and composed accents. A missing
// value is "", and a number that NumPy has written as 1.200000000000000000e+01 is 12.
func Value(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' }) {
		text = words.Normal(strings.Join(strings.Fields(text), " "))
	}
	switch {
	case isMissing(text):
		return ""
	case strings.Contains(text, "e+") && strings.Contains(text, ".") && !math.IsNaN(cell.Number(text)):
		return cell.OfNumber(cell.Number(text))
	}
	return text
}

// FoldName returns the fold in a cell. Pandas writes whole numbers as 1.0 in a column that ever had a gap, and -1.0 must still mean -1.
func FoldName(text string) string {
	text = Value(norm.NFKC.String(text))
	if !strings.ContainsAny(text, ".,") {
		return text
	}
	if n := cell.Number(strings.Replace(text, ",0", ".0", 1)); n == float64(int32(n)) {
		return strconv.Itoa(int(n))
	}
	return text
}

// Same reads a pair's verdict, and reports whether the cell is one.
func Same(text string) (same, ok bool) {
	switch strings.ToLower(text) {
	case "1", "true", "yes", "y", "same", "match", "genuine":
		return true, true
	case "0", "false", "no", "n", "different", "mismatch", "impostor":
		return false, true
	}
	number := cell.Number(text)
	return number == 1, number == 1 || number == 0 || number == -1
}

// IsRole reports whether a word names a side of a split.
func IsRole(word string) bool { return stages.ParseRole(word) != stages.NoRole }

// RoleWords spells out CelebA's roles, in which 0 is train, 1 is validation and 2 is test. It takes cells for
// those only if their column or file has the word partition in its name, and returns any others as they are.
func RoleWords(name string, cells []string) []string {
	roles := map[string]string{"0": "train", "1": "validation", "2": "test"}
	if !strings.Contains(strings.ToLower(name), "partition") || !slices.Contains(cells, "0") || !slices.Contains(cells, "2") ||
		slices.ContainsFunc(cells, func(text string) bool { return roles[text] == "" && text != "" }) {
		return cells
	}
	return slice.Map(cells, func(text string) string { return roles[text] })
}
