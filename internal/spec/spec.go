package spec

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"example.com/runpipe/internal/python"
)

// Spec is a method with one valid value for each key. Specs come from [Parse] and never change.
// The accessors panic on a key that the method does not declare.
type Spec struct {
	method *Method        // its Keys are sorted by name
	given  []string       // by key; empty where the user gave none
	model  bool           // whether the scoring keys are set aside
	script *python.Script // see [Spec.Script]
}

// Name returns the method's name.
func (s Spec) Name() string { return s.method.Name }

// Version returns the method's version.
func (s Spec) Version() int { return s.method.Version }

func (m *Method) keyIndex(name string) int {
	return slices.IndexFunc(m.Keys, func(k Key) bool { return k.Name == name })
}

func (s Spec) index(key string) int {
	i := s.method.keyIndex(key)
	if i < 0 {
		panic(fmt.Sprintf("spec: %s declares no key %q", s.Name(), key))
	}
	return i
}

// Text returns key's value or default, and "" if it has neither.
func (s Spec) Text(key string) string { return s.value(s.index(key)) }

func (s Spec) value(i int) string { return cmp.Or(s.given[i], s.method.Keys[i].Default) }

// Has reports whether key has a value or a default.
func (s Spec) Has(key string) bool { return s.Text(key) != "" }

// Float returns key's number, and 0 if it is unset or a word.
func (s Spec) Float(key string) float64 {
	v, _ := strconv.ParseFloat(s.Text(key), 64)
	return v
}

// Int returns key's whole number, and 0 if it is unset or a word.
func (s Spec) Int(key string) int { return int(s.Float(key)) }

// With returns a copy of s with key set to value, which is not checked. An empty value restores the default.
func (s Spec) With(key, value string) Spec {
	s.given = slices.Clone(s.given)
	s.given[s.index(key)] = value
	return s
}

// Setting is a key with its value.
type Setting struct{ Key, Value string }

// Settings returns every value that has an effect, defaults included, sorted by key.
func (s Spec) Settings() (settings []Setting) {
	for i, k := range s.method.Keys {
		if s.effective(i) {
			settings = append(settings, Setting{k.Name, s.value(i)})
		}
	}
	return settings
}

func (s Spec) effective(i int) bool {
	k := &s.method.Keys[i]
	return s.value(i) != "" && (!s.model || !k.Scoring) && (k.Applies == nil || k.Applies(s))
}

func (s Spec) format(keep func(i int) bool) string {
	text := append(make([]byte, 0, 128), s.Name()...) // on the stack: a grid formats a SPEC for each step
	for i := range s.method.Keys {
		if keep(i) {
			text = append(append(text, ':'), s.method.Keys[i].Name...)
			text = append(append(text, '='), s.value(i)...)
		}
	}
	return string(text)
}

// String returns the SPEC with the keys that were given, sorted. Results show this form.
func (s Spec) String() string { return s.format(func(i int) bool { return s.given[i] != "" }) }

// Canonical returns the SPEC with its [Spec.Settings]. Specs that mean the same have the same canonical form.
func (s Spec) Canonical() string { return s.format(s.effective) }

// Model returns s with its scoring keys at their defaults and out of its settings: what is left decides the fitted model.
func (s Spec) Model() Spec {
	s.given, s.model = slices.Clone(s.given), true
	for i, k := range s.method.Keys {
		if k.Scoring {
			s.given[i] = ""
		}
	}
	return s
}
