package runs

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"example.com/runpipe/pipeline/result"
	"github.com/dustin/go-humanize/english"
)

// This file is --best-over: of the cells that differ only in some settings, a [Table] shows the most accurate.

func checkBestOver(runs []*Run, key string) error {
	if key == "split" || key == "degrade" {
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

var specKey = regexp.MustCompile(`:(\w[\w-]*)=([^:+]*)`)

type setting struct{ key, value string }

// methodSettings lists all that --best-over can name in a cell: its axes, and the keys in their SPECs.
func methodSettings(c Cell) (settings []setting) {
	for _, axis := range methodAxes {
		settings = append(settings, setting{result.Axes[axis], c.Values()[axis]})
		for _, match := range specKey.FindAllStringSubmatch(c.Values()[axis], -1) {
			settings = append(settings, setting{match[1], match[2]})
		}
	}
	return settings
}

// without returns the cell with the named settings left out.
func without(c Cell, keys []string) Cell {
	values := axisValues(c.Values())
	for _, axis := range methodAxes {
		values[axis] = specKey.ReplaceAllStringFunc(values[axis], func(part string) string {
			if slices.Contains(keys, specKey.FindStringSubmatch(part)[1]) {
				return ""
			}
			return part
		})
		if slices.Contains(keys, result.Axes[axis]) {
			values[axis] = ""
		}
	}
	return cellOf(values)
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
