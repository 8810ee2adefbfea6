package main

import (
	"cmp"
	"slices"
	"strings"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/pipeline"
)

// cellSettings names the values of [settingsOf].
var cellSettings = []string{"size", "split", "prep", "project", "fit", "degrade"}

func settingsOf(c pipeline.Cell) []string {
	return []string{c.Size, c.Split, cmp.Or(c.Prep, "none"), c.Project, c.Fit, cmp.Or(c.Degrade, "none")}
}

// cellLayout lists the places of the settings by which some cells are shown: those that differ between them, or else the fit.
type cellLayout []int

func newCellLayout(cells []pipeline.Cell) (l cellLayout) {
	for i, name := range cellSettings {
		if slice.Varies(cells, func(c pipeline.Cell) string { return settingsOf(c)[i] }) || name == "fit" && l == nil {
			l = append(l, i)
		}
	}
	return l
}

func (l cellLayout) header() []string             { return slice.Pick(cellSettings, l) }
func (l cellLayout) row(c pipeline.Cell) []string { return slice.Pick(settingsOf(c), l) }
func (l cellLayout) name(c pipeline.Cell) string  { return strings.Join(l.row(c), " ") }

// others lists the settings that l leaves out, and that do anything to images of the given size.
func (l cellLayout) others(c pipeline.Cell, size string) string {
	var settings []string
	for i, value := range settingsOf(c) {
		if !slices.Contains(l, i) && value != "none" && value != "native" && value != size {
			settings = append(settings, cellSettings[i]+" "+value)
		}
	}
	return strings.Join(settings, ", ")
}
