package spec

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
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
		whole, inText = append(whole, field), key.Kind >= Text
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

// expand turns a list of values and ranges into normalized values.
func (k Key) expand(list string) ([]string, error) {
	if k.Kind == Text {
		value, err := k.normalize(strings.TrimSpace(list))
		return []string{value}, err
	}
	spellOut := expandRange
	if k.Kind == argument {
		spellOut = expandArgument
	}
	var values []string
	for item := range strings.SplitSeq(list, ",") {
		texts, err := spellOut(strings.TrimSpace(item), MaxCells-len(values))
		if err != nil {
			return nil, err
		}
		for _, text := range texts {
			value, err := k.normalize(text)
			if err != nil {
				return nil, err
			}
			values = append(values, value)
		}
	}
	return values, nil
}

// expandRange spells out low..high or low..high..step, if it has at most room values. Anything else stands for itself.
func expandRange(item string, room int) ([]string, error) {
	parts := strings.Split(item, "..")
	if len(parts) == 1 {
		return parts, nil
	}
	numbers, valid := []float64{0, 0, 1}, len(parts) <= 3
	for i := 0; i < len(parts) && valid; i++ {
		v, err := strconv.ParseFloat(parts[i], 64)
		numbers[i], valid = v, err == nil && v >= 0 && v < 1e15 && (len(parts) == 3 || v == math.Trunc(v))
	}
	low, high, step := numbers[0], numbers[1], numbers[2]
	if !valid || low > high || step == 0 || strings.Contains(item, "...") {
		return nil, fmt.Errorf("%s is not a range; write whole numbers, the smaller first (3..12), "+
			"add a step (10..70..10 or 0..1..0.25), or write a list (0.1,1,10)", item)
	}
	steps := math.Floor((high-low)/step + 1e-9) // 0.3 / 0.1 falls just short of 3
	if steps >= float64(room) {
		return nil, ErrTooManyCells
	}
	texts := make([]string, int(steps)+1)
	for i := range texts {
		texts[i] = strconv.FormatFloat(low+float64(i)*step, 'g', 15, 64) // 15 digits hide the rounding of a step such as 0.1
	}
	return texts, nil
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
