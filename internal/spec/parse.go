package spec

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/runpipe/internal/slice"
)

// MaxCells is the most cells that a grid may have.
const MaxCells = 1_000_000

// ErrTooManyCells refuses a grid beyond [MaxCells].
var ErrTooManyCells = errors.New("the grid has over a million cells; shorten its lists and ranges, or split it into several runs")

// axis is the values listed for one key.
type axis struct {
	key    int
	values []string
}

// Parse expands name:key=value:key=value into its grid. A value may be a list (0,0.1,1), a range
// of whole numbers (3..12), or a range with a step (10..70..10). The last key varies fastest.
func Parse(text string, methods []Method) ([]Spec, error) {
	specs, err := parse(strings.TrimSpace(text), methods)
	if err != nil {
		return nil, fmt.Errorf("%q: %w", text, err)
	}
	return specs, nil
}

func parse(text string, methods []Method) ([]Spec, error) {
	fields := strings.Split(text, ":")
	method, err := findMethod(fields, methods)
	if err != nil {
		return nil, err
	}
	axes, err := method.parseAxes(fields[1:])
	if err != nil {
		return nil, err
	}
	specs := []Spec{{method: method, given: make([]string, len(method.Keys))}}
	for _, a := range axes {
		key := method.Keys[a.key].Name
		if specs, err = product(specs, a.values, func(s Spec, v string) Spec { return s.With(key, v) }); err != nil {
			return nil, err
		}
	}
	return specs, method.checkGrid(specs, axes)
}

// findMethod returns the method of a SPEC that has been cut at its colons.
func findMethod(fields []string, methods []Method) (*Method, error) {
	name := strings.TrimSpace(fields[0])
	for _, m := range methods {
		if m.Name == name {
			m.Keys = slices.Clone(m.Keys)
			if m.Scripted {
				m.addArguments(fields[1:])
			}
			slices.SortFunc(m.Keys, func(a, b Key) int { return strings.Compare(a.Name, b.Name) })
			return &m, nil
		}
	}
	return nil, unknownMethod(name, slice.Map(methods, func(m Method) string { return m.Name }))
}

func (m *Method) parseAxes(fields []string) ([]axis, error) {
	var axes []axis
	for _, field := range m.rejoinText(fields) {
		name, value, ok := strings.Cut(field, "=")
		name = strings.TrimSpace(name)
		i := m.keyIndex(name)
		switch {
		case i < 0:
			return nil, m.unknownKey(name)
		case !ok:
			return nil, fmt.Errorf("%s has no value; write %[1]s=VALUE with %s", name, m.Keys[i].Accepts())
		case slices.ContainsFunc(axes, func(a axis) bool { return a.key == i }):
			return nil, fmt.Errorf("%s is given twice; list its values once, as in %[1]s=1,2", name)
		}
		values, err := m.Keys[i].expand(value)
		if err != nil {
			return nil, err
		}
		axes = append(axes, axis{i, values})
	}
	return axes, nil
}

// rejoinText mends fields that were cut at every colon. Text may hold colons, as in C:\folds.csv, so it runs on to the next key.
func (m *Method) rejoinText(fields []string) (whole []string) {
	inText := false
	for _, field := range fields {
		key, isKey := m.keySetBy(field)
		if inText && !isKey {
			whole[len(whole)-1] += ":" + field
			continue
		}
		whole, inText = append(whole, field), key.takesText()
	}
	return whole
}

// keySetBy returns the key to which a field such as dims=3 gives a value, if there is one.
func (m *Method) keySetBy(field string) (Key, bool) {
	name, _, hasValue := strings.Cut(field, "=")
	if i := m.keyIndex(strings.TrimSpace(name)); hasValue && i >= 0 {
		return m.Keys[i], true
	}
	return Key{}, false
}

func (m *Method) unknownKey(name string) error {
	if len(m.Keys) == 0 {
		return fmt.Errorf("%s takes no keys; write it alone", m.Name)
	}
	names := slice.Map(m.Keys, func(k Key) string { return k.Name })
	return fmt.Errorf("%s has no key %q%s; its keys are %s", m.Name, name, Suggest(name, names), strings.Join(names, ", "))
}

// checkGrid refuses a missing key, a key that no cell uses, and whatever the method's own check refuses.
func (m *Method) checkGrid(specs []Spec, axes []axis) error {
	for _, k := range m.Keys {
		if k.Required && !specs[0].Has(k.Name) {
			return fmt.Errorf("%s needs %s=VALUE: %s", m.Name, k.Name, k.Help)
		}
	}
	for _, a := range axes {
		k := m.Keys[a.key]
		changesDefault := slices.ContainsFunc(a.values, func(v string) bool { return v != k.Default })
		if changesDefault && !slices.ContainsFunc(specs, func(s Spec) bool { return s.effective(a.key) }) {
			return fmt.Errorf("%s has no effect with these settings (%s); leave it out", k.Name, k.Help)
		}
	}
	if m.Check != nil {
		for _, s := range specs {
			if err := m.Check(s); err != nil {
				return err
			}
		}
	}
	return nil
}

// product combines each of outer with each of inner, the inner varying fastest.
func product[A, B any](outer []A, inner []B, combine func(A, B) A) ([]A, error) {
	if len(outer)*len(inner) > MaxCells {
		return nil, ErrTooManyCells
	}
	all := make([]A, 0, len(outer)*len(inner))
	for _, a := range outer {
		for _, b := range inner {
			all = append(all, combine(a, b))
		}
	}
	return all, nil
}

// ParseOne parses a SPEC that must not hold a list or a range.
func ParseOne(text string, methods []Method) (Spec, error) {
	specs, err := Parse(text, methods)
	if err != nil {
		return Spec{}, err
	}
	if len(specs) != 1 {
		return Spec{}, fmt.Errorf("%q stands for %d settings; give one value for each key", text, len(specs))
	}
	return specs[0], nil
}
