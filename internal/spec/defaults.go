package spec

import (
	"fmt"
	"slices"
	"strings"
)

// Defaults records the values that specs have without having been given them, each distinct set as a SPEC.
func Defaults(specs []Spec) (recorded []string) {
	for _, s := range specs {
		text := s.format(func(i int) bool { return s.given[i] == "" && s.effective(i) })
		if text != s.Name() && !slices.Contains(recorded, text) {
			recorded = append(recorded, text)
		}
	}
	return recorded
}

// DefaultValues returns the values that [Defaults] recorded, by method:key.
// It refuses records that give one key two values, of which only the first would count.
func DefaultValues(recorded []string) (map[string]string, error) {
	values := map[string]string{}
	for _, record := range recorded {
		fields := strings.Split(record, ":")
		for _, field := range fields[1:] {
			key, value, _ := strings.Cut(field, "=")
			if earlier, twice := values[fields[0]+":"+key]; twice && earlier != value {
				return values, fmt.Errorf("defaults gives %s both %s=%s and %s; keep one", fields[0], key, earlier, field)
			}
			values[fields[0]+":"+key] = value
		}
	}
	return values, nil
}

// CheckDefaults refuses a record that [Pin] would pass over, because no stage's table has its method, a key or a value.
func CheckDefaults(recorded []string, tables ...[]Method) error {
	all := slices.Concat(tables...)
	for _, record := range recorded {
		fields := strings.Split(record, ":")
		_, err := findMethod(fields, all)
		for _, m := range all {
			if m.Name != fields[0] {
				continue
			}
			if _, err = m.parseAxes(fields[1:]); err == nil {
				break
			}
		}
		if err != nil {
			return fmt.Errorf("%q: %w", record, err)
		}
	}
	return nil
}

// Pin makes a chain of SPECs mean what it did when its [Defaults] were recorded.
// It spells out each value that is no longer the default, and leaves the rest of the text alone.
func Pin(text string, recorded []string, methods []Method) string {
	links := splitLinks(text, methods)
	for _, record := range recorded {
		fields := strings.Split(record, ":")
		method, err := findMethod(fields[:1], methods) // a script's own keys have no defaults here
		if err != nil {
			continue // it is another stage's
		}
		for _, field := range fields[1:] {
			if key, ok := method.keySetBy(field); !ok || field == key.Name+"="+key.Default {
				continue
			}
			for i, link := range links {
				// Parsing fails where the link gives the key itself, or has no use for it.
				if specs, err := Parse(link+":"+field, methods); err == nil && specs[0].Name() == method.Name {
					links[i] += ":" + field
				}
			}
		}
	}
	return strings.Join(links, "+")
}
