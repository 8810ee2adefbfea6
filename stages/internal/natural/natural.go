// Package natural orders names as people do: 2.pgm before 10.pgm.
package natural

import (
	"cmp"
	"strings"
)

// Compare returns -1, 0 or +1 as a sorts before, with or after b. Runs of digits compare as numbers of
// any length, and paths compare folder by folder. Only equal strings tie: 01 goes before 1.
func Compare(a, b string) int {
	i, j := 0, 0
	for i < len(a) && j < len(b) {
		if isDigit(a[i]) && isDigit(b[j]) {
			var x, y string
			x, i = number(a, i)
			y, j = number(b, j)
			if len(x) != len(y) {
				return cmp.Compare(len(x), len(y))
			}
			if x != y {
				return strings.Compare(x, y)
			}
			continue
		}
		if a[i] != b[j] {
			return cmp.Compare(rank(a[i]), rank(b[j]))
		}
		i, j = i+1, j+1
	}
	return cmp.Or(cmp.Compare(len(a)-i, len(b)-j), strings.Compare(a, b))
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// number returns the digits at s[start:] without their leading zeros, and where they end.
func number(s string, start int) (digits string, end int) {
	for start < len(s) && s[start] == '0' {
		start++
	}
	for end = start; end < len(s) && isDigit(s[end]); {
		end++
	}
	return s[start:end], end
}

// rank puts what ends a run of text, a slash or a number, before any more text.
func rank(c byte) int {
	switch {
	case c == '/':
		return -2
	case isDigit(c):
		return -1
	}
	return int(c)
}
