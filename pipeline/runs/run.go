// Package runs reads finished runs: it lists them, compares two, and lays several out as one table.
//
// It needs only a run's folder, wherever that has been moved, and neither the dataset nor the cache.
// It reads the folders of every release, so a column that an older one lacks is never an error.
package runs

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/runfiles"
	"example.com/runpipe/pipeline/result"
)

// Run is what a run's folder says of it.
type Run struct {
	Name    string    `json:"name"` // from --name; it may be empty
	Dataset string    `json:"dataset"`
	Time    time.Time `json:"time"` // when it last finished
	Folder  string    `json:"folder"`
	// Heading, if the caller sets it, names the dataset in a table. Only runs with the same one share a column.
	Heading string `json:"-"`

	Results  []Result `json:"-"`
	Selected []Result `json:"-"` // what --select got on each split; their cells have only a split and a degradation

	record     *runfiles.Record
	settings   map[string][]string // the keys of its experiment file
	points     map[Cell][]Metric   // those of rates.csv that results.csv lacks
	dataDigest string              // of all that it read
}

// Cell is the settings that tell one of a run's results from the others. Here its Prep and Degrade are never empty.
type Cell = result.Cell

var (
	allAxes = []config.Axis{config.Size, config.Split, config.Prep, config.Project, config.Fit, config.Degrade}
	// methodAxes describe a method, and not its test.
	methodAxes = []config.Axis{config.Size, config.Prep, config.Project, config.Fit}
)

// axisValues is [result.Cell.Values] in a form that can be compared.
type axisValues [config.AxisCount]string

const (
	none   = result.None
	native = "native" // the setting that resizes nothing. In a result, it is the size of a table of features
)

func cellOf(v axisValues) Cell {
	return Cell{
		Size: v[config.Size], Split: v[config.Split], Prep: cmp.Or(v[config.Prep], none),
		Project: v[config.Project], Fit: v[config.Fit], Degrade: cmp.Or(v[config.Degrade], none),
	}
}

// Result is a row of results.csv.
type Result struct {
	Cell
	Accuracy float64 `json:"accuracy"`
	Spread   float64 `json:"spread"` // the standard deviation over the folds
	Failed   bool    `json:"-"`
	// Figures holds the columns that [ParseMetric] knows, where the row has a value.
	Figures map[string]float64 `json:"-"`
	Tested  int                `json:"-"`
	// Dims is the discriminants that the classifier used, and Features the columns that it was given. Each is 0 if the row does not say.
	Dims     int `json:"-"`
	Features int `json:"-"`
	// Chosen is, for what --select got, the cell that each fold chose.
	Chosen map[int32]Cell `json:"-"`
}

// ofPairs reports whether a finished cell was tested on pairs.
func (r Result) ofPairs() bool {
	_, has := r.Figures["auc"]
	return has
}

// Open reads the run in a folder.
func Open(folder string) (*Run, error) {
	r := &Run{Folder: folder, record: runfiles.Read(folder)}
	switch info, err := os.Stat(folder); {
	case err != nil:
		return nil, fmt.Errorf("there is no run %s; `runpipe runs` lists them", folder)
	case !info.IsDir():
		return nil, fmt.Errorf("%s is a file; name a run's folder, as `runpipe runs` lists them", folder)
	}
	if err := r.record.Check(runfiles.Results, runfiles.Selected, runfiles.Rates); err != nil {
		return nil, err
	}
	if !r.has(runfiles.Experiment) || !r.has(runfiles.Results) {
		return nil, fmt.Errorf("%s is not the folder of a finished run, which holds %s and %s; `runpipe runs` lists those",
			folder, runfiles.Results, runfiles.Experiment)
	}
	if err := r.read(); err != nil {
		return nil, fmt.Errorf("%w; repeat the run to write it again", err)
	}
	// A rerun leaves an unchanged results.csv alone, but always writes its predictions, and its record if its release has one.
	for _, name := range []string{runfiles.RecordFile, runfiles.Results, runfiles.Predictions, runfiles.Pairs} {
		if info, err := os.Stat(r.path(name)); err == nil && info.ModTime().After(r.Time) {
			r.Time = info.ModTime()
		}
	}
	return r, nil
}

// Files returns the paths of the files that runs have written in the folder.
func (r *Run) Files() []string { return slice.Map(r.record.Names(), r.path) }

func (r *Run) read() error {
	if err := r.readExperiment(); err != nil {
		return err
	}
	if err := r.readResults(runfiles.Results, &r.Results); err != nil {
		return err
	}
	if err := r.readRates(); err != nil {
		return err
	}
	return r.readResults(runfiles.Selected, &r.Selected)
}

func (r *Run) path(name string) string { return filepath.Join(r.Folder, name) }

// has reports whether the folder holds a file that is the run's, and not one of the user's with the same name.
func (r *Run) has(name string) bool {
	_, err := os.Stat(r.path(name))
	isOthers := name != runfiles.Experiment && r.record.Wrote(runfiles.Results) && !r.record.Wrote(name)
	return !errors.Is(err, fs.ErrNotExist) && !isOthers
}

// setting returns a key of the experiment file as text, and "" if it is absent.
func (r *Run) setting(key string) string { return strings.Join(r.settings[key], " ") }

// readText returns a file of the run, less the byte order mark that an editor or a spreadsheet may have added.
func (r *Run) readText(name string) (string, error) {
	data, err := os.ReadFile(r.path(name))
	if err != nil {
		return "", err
	}
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(data))
	return text, err
}

// readExperiment takes the keys as text and checks none, so that the run of any release can be read.
func (r *Run) readExperiment() error {
	text, err := r.readText(runfiles.Experiment)
	if err != nil {
		return err
	}
	var keys map[string]any
	if err := toml.Unmarshal([]byte(text), &keys); err != nil {
		return fmt.Errorf("%s is damaged (%w)", r.path(runfiles.Experiment), err)
	}
	r.settings = map[string][]string{}
	for key, value := range keys {
		list, isList := value.([]any)
		if !isList {
			list = []any{value}
		}
		r.settings[key] = slice.Map(list, func(item any) string { return fmt.Sprint(item) })
	}
	r.Name, r.Dataset, r.dataDigest = r.setting("name"), baseName(r.setting("dataset")), runfiles.ReadStamp([]byte(text)).Data
	return nil
}

// baseName returns the last part of a path from any system, without the extension of an archive, a list or a table.
func baseName(file string) string {
	return datasetExtension.ReplaceAllString(path.Base(strings.ReplaceAll(file, `\`, "/")), "")
}

var datasetExtension = regexp.MustCompile(`(?i)\.(zip|tar|tar\.gz|tgz|csv|tsv|txt|arrow|feather|ipc)$`)

// spreadsheetGuard is the apostrophe that keeps a spreadsheet from running text as a formula.
var spreadsheetGuard = regexp.MustCompile(`^'(\s*[-=+@])`)

// readRows calls read for each row of a CSV file, if the run has it. field gives a row's text by the column's name.
func (r *Run) readRows(name string, read func(field func(column string) string) error) error {
	if !r.has(name) {
		return nil
	}
	text, err := r.readText(name)
	if err != nil {
		return err
	}
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	for i := 1; i < len(rows) && err == nil; i++ {
		err = read(func(column string) string {
			if place := slices.Index(rows[0], column); place >= 0 {
				return rows[i][place]
			}
			return ""
		})
	}
	hasResults := len(rows) > 1 && slices.Contains(rows[0], "split") && slices.Contains(rows[0], "accuracy")
	if err == nil && name != runfiles.Rates && !hasResults {
		err = errors.New("it has no splits and accuracies")
	}
	if err != nil {
		return fmt.Errorf("%s is not as runpipe wrote it (%w)", r.path(name), err)
	}
	return nil
}

// readResults appends the rows of a file, if the run has it.
func (r *Run) readResults(name string, results *[]Result) error {
	return r.readRows(name, func(field func(column string) string) error {
		parsed, err := parseResult(field)
		parsed.Chosen = r.parseChoices(field("chosen"))
		*results = append(*results, parsed)
		if field("dataset") != "" { // the experiment file may be older, since a run leaves an edited one alone
			r.Dataset = spreadsheetGuard.ReplaceAllString(field("dataset"), "$1")
			r.Name = spreadsheetGuard.ReplaceAllString(field("name"), "$1")
		}
		return err
	})
}

// parseResult reads a row of results.csv, whose fields it gets by their columns' names.
func parseResult(field func(column string) string) (Result, error) {
	r := Result{Cell: cellOf(axisValues(slice.Map(result.Axes, field))), Failed: field("accuracy") == "", Figures: map[string]float64{}}
	for _, m := range columnMetrics {
		text := field(m.column)
		if text == "" {
			continue
		}
		value, err := strconv.ParseFloat(text, 64)
		if err != nil || !(value >= 0 && value <= 1) {
			return r, fmt.Errorf("it has the %s %q", m.column, text)
		}
		r.Figures[m.column] = value
	}
	count := func(column string) int {
		value, _ := strconv.ParseFloat(field(column), 64) // 0 stands for a count that is not given
		return max(0, int(value))
	}
	r.Accuracy, r.Spread = r.Figures["accuracy"], r.Figures["spread"]
	r.Tested, r.Dims, r.Features = count("tested"), count("dims"), count("features")
	return r, nil
}

// Top returns the run's highest figure: that of --select if it has one, and else its best cell's. It is nil if every cell failed.
func (r *Run) Top() *Result {
	for _, results := range [][]Result{r.Selected, r.Results} {
		if finished := withoutFailures(results); len(finished) > 0 {
			return new(mostAccurate(finished))
		}
	}
	return nil
}

func withoutFailures(results []Result) []Result {
	return slice.Filter(results, func(r Result) bool { return !r.Failed })
}

// mostAccurate returns the first of the results with the highest accuracy.
func mostAccurate(results []Result) Result {
	return slices.MaxFunc(results, func(a, b Result) int { return cmp.Compare(a.Accuracy, b.Accuracy) })
}

// varies reports whether the results differ on an axis.
func varies(results []Result, axis config.Axis) bool {
	return slice.Varies(results, func(r Result) string { return r.Values()[axis] })
}
