package spec

import (
	"strings"
	"unicode"
)

// Names drops the settings from the text of a SPEC, or of a chain of them: gabor:pool=4+lbp becomes gabor+lbp.
func Names(chain string) string {
	var names []string
	for link := range strings.SplitSeq(chain, "+") {
		name, _, _ := strings.Cut(link, ":")
		if strings.ContainsFunc(name, unicode.IsLetter) { // 2dpca is a name, but the rest of 1e+06 is not
			names = append(names, name)
		}
	}
	return strings.Join(names, "+")
}
