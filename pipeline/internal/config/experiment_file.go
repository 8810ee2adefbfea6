package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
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

// fromKeys returns the experiment that some keys describe. It pins the given defaults, unless the key "defaults" lists others.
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

// pinDefaults writes the defaults that a file recorded into e's SPECs, wherever today's defaults differ.
func (e *Experiment) pinDefaults(defaults []string) error {
	if _, err := spec.DefaultValues(defaults); err != nil {
		return err
	}
	var tables [][]spec.Method
	for _, s := range e.Settings() {
		if methods := s.Methods(); methods != nil {
			mapText(s, func(text string) string { return spec.Pin(text, defaults, methods) })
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
