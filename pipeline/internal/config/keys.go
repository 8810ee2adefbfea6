package config

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"example.com/runpipe/internal/spec"
)

// This file stores the values of a TOML file's keys in the fields that they name.

// fields returns, for each key of an experiment file, the field that takes its value. The others add keys, or override e's own.
func (e *Experiment) fields(others map[string]any) map[string]any {
	fields := map[string]any{"dataset": &e.Dataset, "format": new(int), "defaults": new([]string)}
	for _, s := range e.Settings() {
		fields[s.Name] = s.Field
	}
	maps.Copy(fields, others)
	return fields
}

// keyName returns the name of a key, which may be written with _ in place of -.
func keyName(key string) string { return strings.ReplaceAll(key, "_", "-") }

// assignAll stores each value of a file in the field that its key names.
func assignAll(fields, values map[string]any) error {
	spellings := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		name := keyName(key)
		if other, twice := spellings[name]; twice {
			return fmt.Errorf("%s and %s are one key, given twice; keep one", other, key)
		}
		spellings[name] = key
		field, ok := fields[name]
		if !ok {
			names := slices.Sorted(maps.Keys(fields))
			return fmt.Errorf("there is no key %q%s; the keys are %s", key, spec.Suggest(key, names), strings.Join(names, ", "))
		}
		if want := assign(field, values[key]); want != "" {
			return fmt.Errorf("%s must be %s, not %q", key, want, fmt.Sprint(values[key]))
		}
	}
	return nil
}

// assign stores a TOML value in a setting's field, or returns what the value should have been.
func assign(field, value any) (want string) {
	ok := true
	switch field := field.(type) {
	case *string:
		*field, ok = value.(string)
		want = `"text" in quotes`
	case *bool:
		*field, ok = value.(bool)
		want = "true or false"
	case *int:
		n, err := strconv.Atoi(fmt.Sprint(value))
		*field, ok, want = n, err == nil && n > 0, "a whole number from 1 up"
	case *[]string:
		items, isList := value.([]any)
		if !isList {
			items = []any{value}
		}
		*field, want = make([]string, len(items)), `"text" in quotes, or a list of it in [brackets]`
		for i, item := range items {
			if rate, isNumber := item.(float64); isNumber { // as in false-accept = [1e-3, 1e-6]
				item = fmt.Sprint(rate)
			}
			ok = ok && assign(&(*field)[i], item) == ""
		}
	}
	if ok {
		return ""
	}
	return want
}
