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
	if recipe := recipeOf(cell); recipe != "" && r.Name == "" && !varies(cells, config.Size) {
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

// recipeOf returns the name of the recipe that has all a cell's methods, or "".
func recipeOf(cell Cell) string {
	for name, e := range config.Recipes() {
		own := Cell{Size: e.Size[0], Prep: e.Prep[0], Project: e.Project[0], Fit: e.Fit[0]}
		differs := func(axis config.Axis) bool {
			return axis.Canonical(own.Values()[axis]) != axis.Canonical(cell.Values()[axis])
		}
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
