package main

import (
	"slices"
	"strings"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/pipeline"
	"example.com/runpipe/pipeline/result"
)

// cellLayout lists the places of the settings by which some cells are shown: those that differ between them, or else the fit.
type cellLayout []int

func newCellLayout(cells []pipeline.Cell) (l cellLayout) {
	for i, name := range result.Axes {
		if slice.Varies(cells, func(c pipeline.Cell) string { return c.Values()[i] }) || name == "fit" && l == nil {
			l = append(l, i)
		}
	}
	return l
}

func (l cellLayout) header() []string             { return slice.Pick(result.Axes, l) }
func (l cellLayout) row(c pipeline.Cell) []string { return slice.Pick(c.Values(), l) }
func (l cellLayout) name(c pipeline.Cell) string  { return strings.Join(l.row(c), " ") }

// others lists the settings that l leaves out, and that do anything to images of the given size.
func (l cellLayout) others(c pipeline.Cell, size string) string {
	var settings []string
	for i, value := range c.Values() {
		if !slices.Contains(l, i) && value != result.None && value != "native" && value != size {
			settings = append(settings, result.Axes[i]+" "+value)
		}
	}
	return strings.Join(settings, ", ")
}
