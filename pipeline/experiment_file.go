package pipeline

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
	"example.com/runpipe/stages/fit"
	"example.com/runpipe/stages/project"
	"example.com/runpipe/stages/score"
)

const (
	experimentFormat   = 1
	maxExperimentBytes = 16 << 20
)

// ReadExperiment reads a TOML file whose keys are "dataset" and the flags' names.
// Paths in it are relative to the file.
func ReadExperiment(path string) (Experiment, error) {
	file, err := os.Open(path)
	if err != nil {
		return Experiment{}, fmt.Errorf("cannot read the experiment: %w; check the path", err)
	}
	defer file.Close()
	text := transform.NewReader(io.LimitReader(file, maxExperimentBytes), unicode.BOMOverride(transform.Nop))
	e, err := DecodeExperiment(text)
	if err != nil {
		return Experiment{}, usagef("%s: %w", path, err)
	}
	return e.mapPaths(func(p string) string {
		if filepath.IsAbs(p) {
			return p
		}
		return filepath.Join(filepath.Dir(path), filepath.FromSlash(p))
	}), nil
}

// DecodeExperiment reads the text of an experiment file, and leaves its paths as they are.
func DecodeExperiment(r io.Reader) (e Experiment, err error) {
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
	defaults := commentedDefaults(string(text))
	fields := map[string]any{"dataset": &e.Dataset, "format": new(int), "defaults": &defaults}
	for _, s := range e.Settings() {
		fields[s.Name] = s.Field
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		field, ok := fields[strings.ReplaceAll(key, "_", "-")]
		if !ok {
			names := slices.Sorted(maps.Keys(fields))
			return e, fmt.Errorf("there is no key %q%s; the keys are %s", key, spec.Suggest(key, names), strings.Join(names, ", "))
		}
		if want := assign(field, values[key]); want != "" {
			return e, fmt.Errorf("%s must be %s, not %q", key, want, fmt.Sprint(values[key]))
		}
	}
	if e.Dataset == "" {
		return e, errors.New(`it names no dataset; add a line such as dataset = "faces"`)
	}
	pin := func(texts []string, methods []spec.Method) {
		for i, text := range texts {
			texts[i] = spec.Pin(text, defaults, methods)
		}
	}
	pin(e.Split, score.Methods())
	pin(e.Prep, project.PrepMethods())
	pin(e.Project, project.Methods())
	pin(e.Fit, fit.Methods())
	return e, nil
}

// commentedDefaults reads the defaults from the comment in which the first release recorded them.
// They end with the indented lines: a remark below them may name SPECs too.
func commentedDefaults(text string) []string {
	_, rest, _ := strings.Cut(text, "# The keys that the SPECs leave out had these defaults:")
	comment := regexp.MustCompile(`^(\r?\n#   \S+)*`).FindString(rest)
	return strings.Fields(strings.ReplaceAll(comment, "#", ""))
}

// writeDefaults ends an experiment file with the values that its SPECs leave out, so that a later change of a default cannot alter it.
func writeDefaults(w io.Writer, specs []spec.Spec) error {
	return toml.NewEncoder(w).Encode(struct {
		Defaults []string `toml:"defaults,multiline" comment:"The values of the keys that the SPECs above leave out."`
	}{spec.Defaults(specs)})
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
		*field, ok, want = n, err == nil, "a whole number"
	case *[]string:
		items, isList := value.([]any)
		if !isList {
			items = []any{value}
		}
		*field, want = make([]string, len(items)), `"text" in quotes, or a list of it in [brackets]`
		for i, item := range items {
			ok = ok && assign(&(*field)[i], item) == ""
		}
	}
	if ok {
		return ""
	}
	return want
}

// pathKey matches the value of path= in a SPEC, up to the next key or link.
var pathKey = regexp.MustCompile(`(:\s*path\s*=\s*)(.+?)(:\s*weight\s*=|\+\s*[a-z]+\s*(?::|\+|$)|$)`)

// mapPaths returns e with change applied to every path in it, those inside SPECs too.
func (e Experiment) mapPaths(change func(string) string) Experiment {
	for _, path := range []*string{&e.Dataset, &e.Root, &e.Artifacts, &e.Out} {
		if *path != "" {
			*path = change(*path)
		}
	}
	for _, specs := range []*[]string{&e.Project, &e.Split} {
		*specs = slices.Clone(*specs)
		for i, text := range *specs {
			(*specs)[i] = pathKey.ReplaceAllStringFunc(text, func(match string) string {
				parts := pathKey.FindStringSubmatch(match)
				return parts[1] + change(parts[2]) + parts[3]
			})
		}
	}
	return e
}

// Absolute returns e with all its paths made absolute, so that it means the same from any folder.
func (e Experiment) Absolute() Experiment {
	return e.mapPaths(func(path string) string {
		if abs, err := filepath.Abs(path); err == nil {
			return abs
		}
		return path
	})
}

// WriteTOML writes the dataset and every setting that decides the results, as [ReadExperiment] reads them.
func (e Experiment) WriteTOML(w io.Writer) error {
	e = e.Absolute()
	var text bytes.Buffer
	lines := []Setting{{"format", "", "", new(experimentFormat)}, {"dataset", "", "", &e.Dataset}}
	for _, s := range e.Settings() {
		if _, isSwitch := s.Field.(*bool); s.Stage != "" && (isSwitch || s.Flags() != nil) {
			lines = append(lines, s)
		}
	}
	for _, line := range lines { // one at a time, to keep the stages' order
		if err := toml.NewEncoder(&text).Encode(map[string]any{line.Name: line.Field}); err != nil {
			return err
		}
	}
	_, err := text.WriteTo(w)
	return err
}

// inputPaths lists the files and folders that e reads.
func (e Experiment) inputPaths() (paths []string) {
	e.Artifacts, e.Out = "", ""
	e.mapPaths(func(path string) string {
		paths = append(paths, path)
		return path
	})
	return paths
}
