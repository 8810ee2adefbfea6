package runs

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"example.com/runpipe/pipeline/internal/config"
)

// Table lays runs out as a paper does: a row for each method, and a column for each dataset and split.
type Table struct {
	Columns []Column `json:"columns"`
	Rows    []Row    `json:"rows"`
	// BestOver is the settings whose best value some figures were given.
	BestOver []string `json:"best_over"`
}

// Column is one set of tests.
type Column struct {
	Dataset string `json:"dataset"`
	Split   string `json:"split"` // followed by the degradation, if there is one
}

// Row is one method. It has a figure for each column, which is nil where it was not run.
type Row struct {
	Label   string    `json:"label"`
	Figures []*Figure `json:"figures"`
}

// Figure is one result, as a table shows it.
type Figure struct {
	Accuracy float64 `json:"accuracy"`
	Spread   float64 `json:"spread"`
	Failed   bool    `json:"failed,omitempty"`
	// Chosen is the values that did best, if this is the best of several cells. Those were
	// chosen on the test images, so the figure flatters the method, and the table says so.
	Chosen string `json:"chosen_on_test,omitempty"`
	// Best is set for the highest figures of a column.
	Best bool `json:"best"`
}

// entry is a figure on its way to its place.
type entry struct {
	Figure
	run    *Run
	label  string
	column Column
}

// NewTable lays out the runs. Runs with one name share a row, and a run with several cells has a row for each.
// Cells that differ only in the settings bestOver, each a SPEC's key or a flag's name, give way to the best of them.
// Otherwise a run with --select shows the figure that it selected.
func NewTable(runs []*Run, bestOver []string) (*Table, error) {
	t := &Table{BestOver: []string{}}
	for _, key := range bestOver {
		if err := checkBestOver(runs, key); err != nil {
			return nil, err
		}
		if !slices.Contains(t.BestOver, key) {
			t.BestOver = append(t.BestOver, key)
		}
	}
	var entries []entry
	seen := map[string]bool{}
	for _, r := range runs {
		if folder, _ := filepath.Abs(r.Folder); !seen[folder] {
			entries, seen[folder] = append(entries, r.entries(t.BestOver, datasetHeading(r, runs))...), true
		}
	}
	tellApart(entries)
	for _, e := range entries {
		if !slices.Contains(t.Columns, e.column) {
			t.Columns = append(t.Columns, e.column)
		}
	}
	// A dataset's columns stand together, where its first one came.
	inOrder := slices.Clone(t.Columns)
	firstOf := func(c Column) int {
		return slices.IndexFunc(inOrder, func(o Column) bool { return o.Dataset == c.Dataset })
	}
	slices.SortStableFunc(t.Columns, func(a, b Column) int { return firstOf(a) - firstOf(b) })
	for _, e := range entries {
		row := slices.IndexFunc(t.Rows, func(r Row) bool { return r.Label == e.label })
		if row < 0 {
			row, t.Rows = len(t.Rows), append(t.Rows, Row{e.label, make([]*Figure, len(t.Columns))})
		}
		t.Rows[row].Figures[slices.Index(t.Columns, e.column)] = &e.Figure
	}
	t.markBest()
	return t, nil
}

func checkBestOver(runs []*Run, key string) error {
	if key == axisNames[splitAxis] || key == axisNames[degradeAxis] {
		return fmt.Errorf("--best-over %s: that decides what is tested, so each value has a column; name a setting of the method, such as dims", key)
	}
	var keys []string
	for _, r := range runs {
		for _, result := range r.Results {
			for _, s := range methodSettings(result.Cell) {
				keys = append(keys, s.key)
			}
		}
	}
	if keys = slices.Compact(slices.Sorted(slices.Values(keys))); !slices.Contains(keys, key) {
		return fmt.Errorf("--best-over %s: no run has that setting; they have %s", key, english.WordSeries(keys, "and"))
	}
	return nil
}

// methodAxes is the axes that describe a method, and not its test.
var methodAxes = []int{sizeAxis, prepAxis, projectAxis, fitAxis}

var specKey = regexp.MustCompile(`:(\w[\w-]*)=([^:+]*)`)

type setting struct{ key, value string }

// methodSettings lists all that --best-over can name in a cell: its axes, and the keys in their SPECs.
func methodSettings(c Cell) (settings []setting) {
	for _, axis := range methodAxes {
		settings = append(settings, setting{axisNames[axis], c.values()[axis]})
		for _, match := range specKey.FindAllStringSubmatch(c.values()[axis], -1) {
			settings = append(settings, setting{match[1], match[2]})
		}
	}
	return settings
}

// without returns the cell with the named settings left out.
func (c Cell) without(keys []string) Cell {
	values := c.values()
	for _, axis := range methodAxes {
		values[axis] = specKey.ReplaceAllStringFunc(values[axis], func(part string) string {
			if slices.Contains(keys, specKey.FindStringSubmatch(part)[1]) {
				return ""
			}
			return part
		})
		if slices.Contains(keys, axisNames[axis]) {
			values[axis] = ""
		}
	}
	return cellOf(values)
}

// entries returns the run's figures.
func (r *Run) entries(bestOver []string, dataset string) (entries []entry) {
	var families []Result // a cell without bestOver, for each set of rivals
	rivals := map[Cell][]Result{}
	for _, result := range r.Results {
		family := result.without(bestOver)
		if rivals[family] == nil {
			families = append(families, Result{Cell: family})
		}
		rivals[family] = append(rivals[family], result)
	}
	add := func(label string, cell Cell, figure Figure) {
		entries = append(entries, entry{figure, r, label, Column{dataset, r.testHeading(cell)}})
	}
	if len(families) == len(r.Results) && len(r.Selected) > 0 && len(withoutFailures(r.Selected)) == len(r.Selected) {
		for _, s := range r.Selected {
			add(cmp.Or(r.Name, r.setting("project")+" with "+r.setting("fit")), s.Cell, Figure{Accuracy: s.Accuracy, Spread: s.Spread})
		}
		return entries
	}
	for _, family := range families {
		add(r.label(family.Cell, families), family.Cell, bestOf(rivals[family.Cell], bestOver))
	}
	return entries
}

// bestOf returns the figure of the most accurate of some cells that differ only in the given settings.
func bestOf(rivals []Result, keys []string) Figure {
	finished := withoutFailures(rivals)
	if len(finished) == 0 {
		return Figure{Failed: true}
	}
	best := mostAccurate(finished)
	figure := Figure{Accuracy: best.Accuracy, Spread: best.Spread}
	if len(rivals) == 1 {
		return figure
	}
	var values []string
	for _, s := range methodSettings(best.Cell) {
		differs := func(r Result) bool { return !slices.Contains(methodSettings(r.Cell), s) }
		if slices.Contains(keys, s.key) && slices.ContainsFunc(rivals, differs) {
			values = append(values, s.value)
		}
	}
	figure.Chosen = cmp.Or(strings.Join(values, ", "), "default")
	return figure
}

// label names a row: by the run's name and what tells the cell from the run's others, or else by its methods.
func (r *Run) label(cell Cell, cells []Result) string {
	if recipe := recipeOf(cell); recipe != "" && r.Name == "" && !varies(cells, sizeAxis) {
		return "recipe " + recipe
	}
	var parts []string
	for _, axis := range methodAxes {
		value := cell.values()[axis]
		describes := r.Name == "" && value != "" && value != none && axis != sizeAxis
		if describes || varies(cells, axis) {
			parts = append(parts, shortPaths(value))
		}
	}
	switch {
	case r.Name == "":
		return cmp.Or(strings.Join(parts, ", "), filepath.Base(r.Folder))
	case len(parts) > 0:
		return r.Name + ": " + strings.Join(parts, ", ")
	}
	return r.Name
}

// recipeOf returns the name of the recipe that has all a cell's methods, or "".
func recipeOf(cell Cell) string {
	for name, e := range config.Recipes() {
		own := Cell{Size: e.Size[0], Prep: e.Prep[0], Project: e.Project[0], Fit: e.Fit[0]}
		differs := func(axis int) bool { return meaning(axis, own.values()[axis]) != meaning(axis, cell.values()[axis]) }
		if !slices.ContainsFunc(methodAxes, differs) {
			return name
		}
	}
	return ""
}

var pathFolders = regexp.MustCompile(`(:path=)(?:[A-Za-z]:)?[^:]*[/\\]([^:/\\])`)

// shortPaths cuts each path in a SPEC down to its last part, which is the same from whatever folder a run was started.
func shortPaths(spec string) string { return pathFolders.ReplaceAllString(spec, "$1$2") }

// testHeading says how a cell was tested. A file of splits goes by its name alone.
func (r *Run) testHeading(cell Cell) string {
	heading := shortPaths(cell.Split)
	sharesHeading := func(other Result) bool { return other.Split != cell.Split && shortPaths(other.Split) == heading }
	if slices.ContainsFunc(r.Results, sharesHeading) {
		heading = cell.Split
	}
	heading = strings.TrimPrefix(heading, "file:path=")
	if cell.Degrade != none {
		heading += ", " + cell.Degrade
	}
	return heading
}

// datasetHeading is the dataset's name, or its path if another run's dataset has that name and lies elsewhere.
func datasetHeading(r *Run, all []*Run) string {
	namesake := func(other *Run) bool {
		return other.Dataset == r.Dataset && other.setting("dataset") != r.setting("dataset")
	}
	if slices.ContainsFunc(all, namesake) {
		return r.setting("dataset")
	}
	return r.Dataset
}

// tellApart lengthens the labels of entries that would take one place, so that no figure hides another.
func tellApart(entries []entry) {
	type place struct {
		label  string
		column Column
	}
	suffixes := []func(i int) string{
		func(i int) string { return " [" + filepath.Base(entries[i].run.Folder) + "]" },
		func(i int) string { return fmt.Sprintf(" [%d]", i+1) },
	}
	for _, suffix := range suffixes {
		takers := map[place]int{}
		for _, e := range entries {
			takers[place{e.label, e.column}]++
		}
		for i, e := range entries {
			if takers[place{e.label, e.column}] > 1 {
				entries[i].label += suffix(i)
			}
		}
	}
}

// markBest marks each column's highest figure, and any that reads the same once it is rounded.
func (t *Table) markBest() {
	for column := range t.Columns {
		var figures []*Figure
		for _, row := range t.Rows {
			if f := row.Figures[column]; f != nil && !f.Failed {
				figures = append(figures, f)
			}
		}
		if len(figures) < 2 {
			continue
		}
		best := slices.MaxFunc(figures, func(a, b *Figure) int { return cmp.Compare(a.Accuracy, b.Accuracy) })
		for _, f := range figures {
			f.Best = percent(f.Accuracy) == percent(best.Accuracy)
		}
	}
}

func percent(share float64) string { return fmt.Sprintf("%.1f", 100*share) }
