// Package spec parses SPECs, such as lda:dims=1..39:shrink=0, against a table of methods.
// The one table gives validation, help, grids and the text of cache keys.
package spec

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"example.com/runpipe/internal/slice"
)

// Method describes one entry of a stage's table.
type Method struct {
	Name string
	Help string // one line, lower case, no full stop
	Keys []Key
	// Version goes into cache keys. Raise it whenever the method's output changes.
	Version int
	// Check, if set, refuses combinations of values. Its error says what to change.
	Check func(Spec) error
	// Scripted says that a user's script defines the method, which therefore takes any other key too. See [Python].
	Scripted bool
}

// Describe returns m. It lets a stage's own method type, which embeds Method, serve as a table entry.
func (m Method) Describe() Method { return m }

// Entry is a row of a stage's table of methods.
type Entry interface{ Describe() Method }

// Kind is the type of a key's values.
type Kind int

// The kinds of value. A Word is one of the key's Words; Text, such as a path, is taken whole and never as a list.
const (
	Word Kind = iota
	Int
	Float
	Text
	argument // A script's key takes any text, like Text, but may list several values or give a range.
)

// Key describes one setting of a method.
type Key struct {
	Name string
	Help string
	Kind Kind
	// Default is the value when none is given. If it is empty, the key stays unset.
	Default  string
	Required bool
	// Min and Max bound a number, inclusively; a Max of zero is no bound. Positive refuses zero too.
	Min, Max float64
	Positive bool
	// Words are the values of a Word key, or those that a number key also takes, such as "auto".
	Words []string
	// Path marks a Text key whose value names a file.
	Path bool
	// Scoring marks a key that changes how a model is read but not the model, such as dims.
	Scoring bool
	// Applies, if set, says whether the other values give this key any effect.
	// A key without effect is left out of cache keys.
	Applies func(Spec) bool
}

// takesText reports whether k takes any text as a value.
func (k Key) takesText() bool { return k.Kind == Text || k.Kind == argument }

// Accepts describes the values that k takes.
func (k Key) Accepts() string {
	var number []string
	switch k.Kind {
	case Text, argument:
		return "text"
	case Int:
		number = []string{"a whole number" + k.bounds()}
	case Float:
		number = []string{"a number" + k.bounds()}
	}
	return strings.Join(append(number, k.Words...), " or ")
}

func (k Key) bounds() string {
	switch {
	case k.Positive && k.Max != 0:
		return fmt.Sprintf(" above 0 and up to %g", k.Max)
	case k.Positive:
		return " above 0"
	case k.Max != 0:
		return fmt.Sprintf(" from %g to %g", k.Min, k.Max)
	}
	return fmt.Sprintf(" from %g up", k.Min)
}

// normalize returns the one spelling of a value, so that 0.10 and 1e-1 share a cache entry.
func (k Key) normalize(text string) (string, error) {
	if k.takesText() && text != "" || slices.Contains(k.Words, text) {
		return text, nil
	}
	v, err := strconv.ParseFloat(text, 64)
	inRange := err == nil && v >= k.Min && !math.IsInf(v, 0) && (k.Max == 0 || v <= k.Max) && (!k.Positive || v > 0)
	switch {
	case inRange && k.Kind == Int && v == math.Trunc(v) && v < 1<<53:
		return strconv.FormatInt(int64(v), 10), nil
	case inRange && k.Kind == Float && v == 0:
		return "0", nil
	case inRange && k.Kind == Float:
		return strings.Replace(strconv.FormatFloat(v, 'g', -1, 64), "e+", "e", 1), nil
	}
	return "", fmt.Errorf("%s takes %s, not %q%s", k.Name, k.Accepts(), text, Suggest(text, k.Words))
}

// Find returns the entry of table that s names. It panics if s was parsed against another table.
func Find[E Entry](table []E, s Spec) E {
	for _, entry := range table {
		if entry.Describe().Name == s.Name() {
			return entry
		}
	}
	panic(fmt.Sprintf("spec: %q is not in this stage's table of methods", s.Name()))
}

// Describe lists the descriptions of a table's entries.
func Describe[E Entry](table []E) []Method { return slice.Map(table, E.Describe) }
