package config

import (
	"bytes"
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

// Read reads a TOML file whose keys are "dataset" and the flags' names. Paths in it are relative to the file.
func Read(path string) (Experiment, error) { return ReadOn(path, "") }

// ReadOn is [Read] with another dataset in place of the file's, unless that is empty.
func ReadOn(path, dataset string) (Experiment, error) {
	text, err := readText(path)
	if err != nil {
		return Experiment{}, fmt.Errorf("cannot read the experiment: %w; check the path", err)
	}
	e, err := Decode(bytes.NewReader(text))
	if err != nil {
		return Experiment{}, Usagef("%s: %w", path, err)
	}
	e = e.relativeTo(path).onDataset(dataset)
	if e.Dataset == "" {
		return Experiment{}, Usagef("%s: %w", path, errNoDataset)
	}
	return e, nil
}

var errNoDataset = errors.New(`it names no dataset; add a line such as dataset = "faces", or give --dataset`)

// readText returns a file as UTF-8, without a byte order mark.
func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(transform.NewReader(io.LimitReader(file, maxExperimentBytes), unicode.BOMOverride(transform.Nop)))
}

// relativeTo returns e with its paths taken to start from the folder of a file.
func (e Experiment) relativeTo(file string) Experiment {
	return e.mapPaths(func(path string) string {
		if filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(filepath.Dir(file), filepath.FromSlash(path))
	})
}

// onDataset returns e on another copy of its dataset, unless that is empty. The inputs that lie inside the dataset go along,
// and so do those that should lie beside it and are not there, such as the splits that came with a .mat file.
func (e Experiment) onDataset(dataset string) Experiment {
	if dataset == "" {
		return e
	}
	moved := e.mapPaths(func(path string) string {
		if inside, err := filepath.Rel(e.Dataset, path); e.Dataset != "" && err == nil && filepath.IsLocal(inside) {
			return filepath.Join(dataset, inside)
		}
		_, missing := os.Stat(path)
		if beside, err := filepath.Rel(filepath.Dir(e.Dataset), path); missing != nil && err == nil && filepath.IsLocal(beside) {
			return filepath.Join(dataset, "..", beside)
		}
		return path
	})
	moved.Dataset, moved.Artifacts, moved.Out = dataset, e.Artifacts, e.Out
	return moved
}

// ReplacedBy lists the settings that take the place of one from further out, besides itself:
// flags take that of a file's keys, and a study's entry that of its top level.
var ReplacedBy = map[string][]string{
	"split": {"train", "gallery", "test"},
	"train": {"split"}, "gallery": {"split"}, "test": {"split"},
	"size": {"recipe"}, "prep": {"recipe"}, "project": {"recipe"}, "fit": {"recipe"},
}

// Decode reads the text of an experiment file, and leaves its paths as they are.
func Decode(r io.Reader) (Experiment, error) {
	text, err := io.ReadAll(r)
	if err != nil {
		return Experiment{}, err
	}
	values, err := decodeKeys(text)
	if err != nil {
		return Experiment{}, err
	}
	if values["methods"] != nil {
		return Experiment{}, errors.New("it is a study, since it has [[methods]]; give it to `runpipe study`")
	}
	return fromKeys(values, commentedDefaults(string(text)))
}

// decodeKeys parses the text of an experiment or a study.
func decodeKeys(text []byte) (values map[string]any, err error) {
	if err := toml.Unmarshal(text, &values); err != nil {
		if at, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := at.Position()
			return nil, fmt.Errorf(`line %d: %w; write key = "value", with 'single quotes' round text that holds backslashes`, line, err)
		}
		return nil, err
	}
	if format, ok := values["format"].(int64); ok && format > experimentFormat {
		return nil, fmt.Errorf("it has format %d and this runpipe reads up to %d; upgrade runpipe", format, experimentFormat)
	}
	return values, nil
}

// fromKeys returns the experiment that some keys describe. The defaults hold unless the keys have their own.
func fromKeys(values map[string]any, defaults []string) (e Experiment, err error) {
	encoded := false
	if err := assignAll(e.fields(map[string]any{"defaults": &defaults, encodedKey: &encoded}), values); err != nil {
		return e, err
	}
	if encoded {
		if e, err = e.percentDecoded(); err != nil {
			return e, err
		}
	}
	err = e.pinDefaults(defaults)
	return e, err
}

// fields returns the field that each key of an experiment file goes to, with some that replace or join e's own.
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
