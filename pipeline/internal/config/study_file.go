package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
)

// StudyFile is what the file of a study says.
type StudyFile struct {
	Name, Out       string
	Metric, Against string
	BestOver        []string
	// Runs has every method on the first dataset, then on the second, and so on.
	Runs []StudyRun
}

// StudyRun is one of a study's methods on one of its datasets, with the names of both.
type StudyRun struct {
	Dataset, Method string
	Experiment      Experiment
}

// ReadStudy reads the file of a study, in which paths are relative to the file.
// Each of the copies is NAME=PATH, which puts another dataset in the place of one, or a PATH for all of them.
func ReadStudy(path string, copies []string) (*StudyFile, error) {
	text, err := readText(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the study: %w; check the path", err)
	}
	s, err := DecodeStudy(text)
	if err != nil {
		return nil, Usagef("%s: %w", path, err)
	}
	s.Name = cmp.Or(s.Name, strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)))
	s.Out = Experiment{Out: s.Out}.relativeTo(path).Out
	for i, r := range s.Runs {
		s.Runs[i].Experiment = r.Experiment.relativeTo(path)
	}
	if err := s.useCopies(copies); err != nil {
		return nil, err
	}
	for i, r := range s.Runs {
		if r.Experiment.Dataset == "" {
			return nil, Usagef("%s: %w", path, errNoDataset)
		}
		s.Runs[i].Dataset = cmp.Or(r.Dataset, filepath.Base(r.Experiment.Dataset))
	}
	return s, nil
}

// useCopies puts each of the copies, which are values of --dataset, in the place of the dataset that it names.
func (s *StudyFile) useCopies(copies []string) error {
	names := slice.Distinct(slice.Map(s.Runs, func(r StudyRun) string { return r.Dataset }))
	for _, text := range copies {
		places := slice.Where(s.Runs, func(r StudyRun) bool { return strings.HasPrefix(text, r.Dataset+"=") })
		path := text
		if places != nil {
			path = strings.TrimPrefix(text, s.Runs[places[0]].Dataset+"=")
		} else {
			places = stages.Span(0, len(s.Runs))
		}
		if slice.Varies(places, func(i int) string { return s.Runs[i].Experiment.Dataset }) {
			return Usagef("--dataset %s would replace several different datasets; write NAME=PATH, where NAME is %s",
				text, english.WordSeries(names, "or"))
		}
		for _, i := range places {
			s.Runs[i].Experiment = s.Runs[i].Experiment.onDataset(path)
		}
	}
	return nil
}

// DecodeStudy reads the text of a study, and leaves its paths as they are.
// A method's keys win over a dataset's, and those over the top level's.
func DecodeStudy(text []byte) (*StudyFile, error) {
	top, err := decodeKeys(text)
	if err != nil {
		return nil, err
	}
	datasets, err := takeEntries(top, "datasets")
	if err != nil {
		return nil, err
	}
	methods, err := takeEntries(top, "methods")
	if err != nil {
		return nil, err
	}
	if len(methods) == 0 {
		return nil, errors.New("it has no [[methods]]; add one for each row of the table, or give an experiment to `runpipe run`")
	}
	if len(datasets) == 0 {
		datasets = []studyEntry{{}}
	}
	s := new(StudyFile)
	fields := map[string]any{"name": &s.Name, "out": &s.Out, "metric": &s.Metric, "against": &s.Against, "best-over": &s.BestOver}
	if err := assignAll(new(Experiment).fields(fields), top); err != nil {
		return nil, err
	}
	maps.DeleteFunc(top, func(key string, _ any) bool { return fields[keyName(key)] != nil })
	s.BestOver = strings.FieldsFunc(strings.Join(s.BestOver, ","), func(r rune) bool { return r == ',' || r == ' ' })
	for _, d := range datasets {
		for _, m := range methods {
			e, err := fromKeys(layOver(layOver(top, d.keys), m.keys), nil)
			if err != nil {
				return nil, err
			}
			s.Runs = append(s.Runs, StudyRun{d.name, m.name, e})
		}
	}
	return s, nil
}

// A studyEntry is one of the [[datasets]] or the [[methods]].
type studyEntry struct {
	name string
	keys map[string]any // all but the name
}

// takeEntries takes a list of entries out of the top level, and checks each.
func takeEntries(top map[string]any, list string) (entries []studyEntry, err error) {
	malformed := fmt.Errorf("%s is a list of entries; start each with the line [[%[1]s]]", list)
	items, isList := top[list].([]any)
	if !isList && top[list] != nil {
		return nil, malformed
	}
	delete(top, list)
	for i, item := range items {
		keys, isTable := item.(map[string]any)
		if !isTable {
			return nil, malformed
		}
		e, err := fromKeys(keys, nil)
		switch {
		case err != nil:
			return nil, fmt.Errorf("entry %d of [[%s]]: %w", i+1, list, err)
		case strings.TrimSpace(e.Name) == "":
			return nil, fmt.Errorf(`entry %d of [[%s]] has no name; add a line name = "...", for the table to show`, i+1, list)
		case slices.ContainsFunc(entries, func(other studyEntry) bool { return other.name == e.Name }):
			return nil, fmt.Errorf("two of the [[%s]] are named %q; rename one", list, e.Name)
		}
		delete(keys, "name")
		entries = append(entries, studyEntry{e.Name, keys})
	}
	return entries, nil
}

// layOver returns all the keys of over, and those keys of under that none of them overrides.
func layOver(under, over map[string]any) map[string]any {
	keys := map[string]any{}
	for key, value := range under {
		if !slices.ContainsFunc(Setting{Name: key}.ReplacedBy(), func(other string) bool { return over[other] != nil }) {
			keys[keyName(key)] = value
		}
	}
	for key, value := range over {
		keys[keyName(key)] = value
	}
	return keys
}
