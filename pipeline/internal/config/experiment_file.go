package config

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.com/runpipe/internal/spec"
)

// FileName is that of the experiment file in a run's folder.
const FileName = "experiment.toml"

const (
	experimentFormat   = 1
	maxExperimentBytes = 16 << 20
)

// Read reads a TOML file whose keys are "dataset" and the flags' names.
// Paths in it are relative to the file.
func Read(path string) (Experiment, error) {
	file, err := os.Open(path)
	if err != nil {
		return Experiment{}, fmt.Errorf("cannot read the experiment: %w; check the path", err)
	}
	defer file.Close()
	text := transform.NewReader(io.LimitReader(file, maxExperimentBytes), unicode.BOMOverride(transform.Nop))
	e, err := Decode(text)
	if err != nil {
		return Experiment{}, Usagef("%s: %w", path, err)
	}
	return e.mapPaths(func(p string) string {
		if filepath.IsAbs(p) {
			return p
		}
		return filepath.Join(filepath.Dir(path), filepath.FromSlash(p))
	}), nil
}

// Decode reads the text of an experiment file, and leaves its paths as they are.
func Decode(r io.Reader) (e Experiment, err error) {
	text, err := io.ReadAll(r)
	if err != nil {
		return e, err
	}
	var values map[string]any
	if err := toml.Unmarshal(text, &values); err != nil {
		if at, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := at.Position()
			return e, fmt.Errorf(`line %d: %w; write key = "value", with 'single quotes' round text that holds backslashes`, line, err)
		}
		return e, err
	}
	if format, ok := values["format"].(int64); ok && format > experimentFormat {
		return e, fmt.Errorf("it has format %d and this runpipe reads up to %d; upgrade runpipe", format, experimentFormat)
	}
	defaults, encoded := commentedDefaults(string(text)), false
	fields := map[string]any{"dataset": &e.Dataset, "format": new(int), "defaults": &defaults, encodedKey: &encoded}
	for _, s := range e.Settings() {
		fields[s.Name] = s.Field
	}
	if err := assignAll(fields, values); err != nil {
		return e, err
	}
	if encoded {
		if e, err = e.percentDecoded(); err != nil {
			return e, err
		}
	}
	if e.Dataset == "" {
		return e, errors.New(`it names no dataset; add a line such as dataset = "faces"`)
	}
	err = e.pinDefaults(defaults)
	return e, err
}

// assignAll stores each value of a file in the field that its key names. A key may have _ in place of -.
func assignAll(fields, values map[string]any) error {
	spellings := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		name := strings.ReplaceAll(key, "_", "-")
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

// pinDefaults writes the defaults that a file recorded into e's SPECs, wherever today's defaults differ.
func (e *Experiment) pinDefaults(defaults []string) error {
	if _, err := spec.DefaultValues(defaults); err != nil {
		return err
	}
	var tables [][]spec.Method
	for _, s := range e.Settings() {
		if methods := s.Methods(); methods != nil {
			s.mapText(func(text string) string { return spec.Pin(text, defaults, methods) })
			tables = append(tables, methods)
		}
	}
	if err := spec.CheckDefaults(defaults, tables...); err != nil {
		return fmt.Errorf("defaults has %w", err)
	}
	return nil
}

// commentedDefaults reads the defaults from the comment in which the first release recorded them.
// They end with the indented lines: a remark below them may name SPECs too.
func commentedDefaults(text string) []string {
	_, rest, _ := strings.Cut(text, "# The keys that the SPECs leave out had these defaults:")
	comment := regexp.MustCompile(`^(\r?\n#   \S+)*`).FindString(rest)
	return strings.Fields(strings.ReplaceAll(comment, "#", ""))
}

// WritePinned is [Experiment.WriteTOML] with the values that the SPECs leave out,
// so that a later change of a default cannot alter the file's meaning.
func (s *Setup) WritePinned(w io.Writer) error {
	if err := s.WriteTOML(w); err != nil {
		return err
	}
	return toml.NewEncoder(w).Encode(struct {
		Defaults []string `toml:"defaults,multiline" comment:"The values of the keys that the SPECs above leave out."`
	}{spec.Defaults(s.Grid.Specs(Split, Prep, Project, Fit, Degrade))})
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

// WriteTOML writes the dataset, the name and every setting that decides the results, as an experiment file.
func (e Experiment) WriteTOML(w io.Writer) error {
	e, encoded := Absolute(e).percentEncoded()
	lines := []Setting{
		{Name: "format", Field: new(experimentFormat)}, {Name: encodedKey, Field: &encoded},
		{Name: "dataset", Field: &e.Dataset}, {Name: "name", Field: &e.Name},
	}
	for _, s := range append(lines, decisive(&e)...) { // one at a time, to keep the stages' order
		if _, isSwitch := s.Field.(*bool); len(s.Values()) > 0 || isSwitch && s.Stage != "" {
			if err := toml.NewEncoder(w).Encode(map[string]any{s.Name: s.Field}); err != nil {
				return err
			}
		}
	}
	return nil
}
