package spec

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"example.com/runpipe/internal/slice"
)

// Chain is a list of Specs written with plus signs, as in gamma+equalize.
type Chain []Spec

// String joins the links' [Spec.String].
func (c Chain) String() string { return strings.Join(slice.Map(c, Spec.String), "+") }

// Canonical joins the links' [Spec.Canonical].
func (c Chain) Canonical() string { return strings.Join(slice.Map(c, Spec.Canonical), "+") }

// ParseChains expands SPEC+SPEC+... into its grid of chains.
func ParseChains(text string, methods []Method) ([]Chain, error) {
	chains := []Chain{nil}
	for _, link := range splitLinks(text, methods) {
		specs, err := Parse(link, methods)
		if err != nil {
			return nil, err
		}
		if chains, err = product(chains, specs, func(c Chain, s Spec) Chain { return append(slices.Clip(c), s) }); err != nil {
			return nil, fmt.Errorf("%q: %w", text, err)
		}
	}
	return chains, nil
}

// splitLinks cuts a chain at its plus signs, except those inside a number (1e+3) or a path.
func splitLinks(text string, methods []Method) []string {
	var links []string
	for piece := range strings.SplitSeq(text, "+") {
		name, _, _ := strings.Cut(strings.TrimSpace(piece), ":")
		isMethod := slices.ContainsFunc(methods, func(m Method) bool { return m.Name == name })
		isNumber := name != "" && name[0] >= '0' && name[0] <= '9'
		if last := len(links) - 1; last >= 0 && !isMethod && (isNumber || givesText(links[last], methods)) {
			links[last] += "+" + piece
		} else {
			links = append(links, piece)
		}
	}
	return links
}

// givesText reports whether a SPEC gives a value to a Text key.
func givesText(link string, methods []Method) bool {
	fields := strings.Split(link, ":")
	method, err := findMethod(fields, methods)
	return err == nil && slices.ContainsFunc(fields[1:], func(field string) bool {
		key, _ := method.keySetBy(field)
		return key.Kind == Text
	})
}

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
