package spec

import (
	"regexp"
	"strings"

	"example.com/runpipe/internal/python"
)

// Python describes the method that a user's script defines.
func Python(help string) Method {
	path := Key{Name: "path", Help: "the script; any other key goes to its function", Kind: Text, Path: true, Required: true}
	return Method{Name: "python", Help: help, Version: 1, Keys: []Key{path}, Scripted: true}
}

var argumentName = regexp.MustCompile(`^\s*([\pL_][\pL\d_]*)\s*=`)

// addArguments gives a scripted method a new key for each field that names none of its own.
func (m *Method) addArguments(fields []string) {
	for _, field := range fields {
		if match := argumentName.FindStringSubmatch(field); match != nil && m.keyIndex(match[1]) < 0 {
			m.Keys = append(m.Keys, Key{Name: match[1], Kind: argument})
		}
	}
}

var numberRange = regexp.MustCompile(`^[-\d.]*\d\.\.[-\d.]+$`)

// expandArgument is [expandRange] for a script's key, whose value may also be a path such as ../weights.
// Python tells 1 from 1.0, so if a range has a fraction in it, all its values have a point.
func expandArgument(item string, room int) ([]string, error) {
	if !numberRange.MatchString(item) {
		return []string{item}, nil
	}
	texts, err := expandRange(item, room)
	if strings.Contains(strings.ReplaceAll(item, "..", ""), ".") {
		for i, text := range texts {
			if !strings.ContainsAny(text, ".e") {
				texts[i] += ".0"
			}
		}
	}
	return texts, err
}

// Scripted reports whether a user's script defines s's method.
func (s Spec) Scripted() bool { return s.method.Scripted }

// WithScript returns s with the loaded script that its path names.
func (s Spec) WithScript(script *python.Script) Spec {
	s.script = script
	return s
}

// Script returns what [Spec.WithScript] was given, or nil. Parsing runs no code, so it never gives a SPEC a script.
func (s Spec) Script() *python.Script { return s.script }

// Arguments returns the keys that go to a script's function.
func (s Spec) Arguments() map[string]string {
	arguments := map[string]string{}
	for i, k := range s.method.Keys {
		if k.Kind == argument {
			arguments[k.Name] = s.given[i]
		}
	}
	return arguments
}
