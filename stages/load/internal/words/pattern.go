package words

import (
	"regexp"
	"sync"
)

// Pattern is a regular expression for names in any letter case. It is compiled on first use, to keep the program's start quick.
type Pattern func() *regexp.Regexp

// Like returns the Pattern of an expression, which must be valid.
func Like(expression string) Pattern {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?i)" + expression) })
}

// MatchString reports whether the pattern occurs in a name.
func (p Pattern) MatchString(name string) bool { return p().MatchString(name) }
