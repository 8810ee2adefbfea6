package runs

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"example.com/runpipe/pipeline/internal/config"
)

// This file names the rows and the columns of a [Table].

// label names a row: by the run's name and what tells the cell from the run's others, or else by its methods.
func (r *Run) label(cell Cell, cells []Result) string {
	methods := cell
	methods.Split = "" // A row holds the results of every split.
	if recipe := config.RecipeOf(methods); recipe != "" && r.Name == "" && !varies(cells, config.Size) {
		return "recipe " + recipe
	}
	var parts []string
	for _, axis := range methodAxes {
		value := cell.Values()[axis]
		describes := r.Name == "" && value != "" && value != none && axis != config.Size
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

var pathFolders = regexp.MustCompile(`(:path=)(?:[A-Za-z]:)?[^:]*[/\\]([^:/\\])`)

// shortPaths cuts each path in a SPEC down to its last part, which is the same from whatever folder a run was started.
func shortPaths(spec string) string { return pathFolders.ReplaceAllString(spec, "$1$2") }

// TestOf says how a cell was tested. A file of splits goes by its name alone.
func (r *Run) TestOf(cell Cell) string {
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
		return other.Dataset == r.Dataset && other.datasetPath() != r.datasetPath()
	}
	if slices.ContainsFunc(all, namesake) {
		return r.datasetPath()
	}
	return r.Dataset
}

// tellApart lengthens the labels of entries that would take one place, so that no figure hides another.
// Where tables of features share a column, it is the table that tells a run from the others, unless a name does.
func tellApart(entries []*entry, all []*Run) {
	for _, e := range entries {
		namesake := func(r *Run) bool { return r.Name == e.run.Name && r.datasetPath() != e.run.datasetPath() }
		isTable := e.run.ofFeatures() && e.run.Heading == ""
		if isTable && e.column.hasSeveralDatasets() && (e.run.Name == "" || slices.ContainsFunc(e.column.runs, namesake)) {
			e.label = datasetHeading(e.run, all) + ": " + strings.TrimPrefix(e.label, "table, ")
		}
	}
	type place struct {
		label  string
		column *sharedColumn
	}
	placeOf := func(e *entry) place { return place{e.label, e.column} }
	lengthenAlike(entries, placeOf, func(e *entry, _ int) { e.label += " [" + filepath.Base(e.run.Folder) + "]" })
	lengthenAlike(entries, placeOf, func(e *entry, nth int) { e.label += fmt.Sprintf(" [%d]", nth) })
}
