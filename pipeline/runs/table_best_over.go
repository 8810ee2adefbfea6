package runs

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/result"
	"github.com/dustin/go-humanize/english"
)

// This file is --best-over: of the cells that differ only in some settings, a [Table] shows the best.

// CheckBestOver refuses a setting whose best value a table of the runs cannot show.
func CheckBestOver(runs []*Run, keys []string) error {
	for _, key := range keys {
		if err := checkBestOver(runs, key); err != nil {
			return err
		}
	}
	return nil
}

func checkBestOver(runs []*Run, key string) error {
	if key == "split" || key == "degrade" {
		return fmt.Errorf("--best-over %s: that decides what is tested, so each value has a column; "+
			"name a setting of the method, such as dims", key)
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

type setting struct {
	axis       config.Axis
	key, value string
}

// methodSettings lists all that --best-over can name in a cell: its axes, and the keys in their SPECs.
func methodSettings(c Cell) (settings []setting) {
	for _, axis := range methodAxes {
		settings = append(settings, setting{axis, result.Axes[axis], c.Values()[axis]})
		settings = append(settings, keysOf(c, axis)...)
	}
	return settings
}

// keysOf lists the keys in the SPEC that a cell has on one axis.
func keysOf(c Cell, axis config.Axis) []setting {
	return slice.Map(specKey.FindAllStringSubmatch(c.Values()[axis], -1), func(match []string) setting {
		return setting{axis, match[1], match[2]}
	})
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

// bestOf returns the best of some cells that differ only in the given settings, and its figure.
func (m Metric) bestOf(rivals []Result, keys []string, log *testLog) (Result, Figure) {
	finished := withoutFailures(rivals)
	if len(finished) == 0 {
		return rivals[0], Figure{Failed: true}
	}
	figures := slice.Map(finished, func(r Result) *Figure { return new(m.figureOf(r, log)) })
	figure := slices.MaxFunc(figures, m.order)
	best := finished[slices.Index(figures, figure)]
	if figure.Missing {
		return best, *figure
	}
	var chosen []string
	for _, s := range methodSettings(best.Cell) {
		differs := func(r Result) bool { return !slices.Contains(methodSettings(r.Cell), s) }
		fewer := best.fewerDims(s)
		switch {
		case !slices.Contains(keys, s.key) || !slices.ContainsFunc(rivals, differs):
			figure.FewerDims = cmp.Or(fewer, figure.FewerDims)
		case fewer > 0:
			chosen = append(chosen, strconv.Itoa(fewer))
		default:
			chosen = append(chosen, s.value)
		}
	}
	if len(rivals) > 1 {
		figure.Chosen = cmp.Or(strings.Join(chosen, ", "), "default")
	}
	return best, *figure
}

// fewerDims returns the dimensions that were used, if the setting asks for more than the data had. Otherwise it is 0.
func (r Result) fewerDims(s setting) int {
	used := r.Dims
	if s.axis == config.Project {
		used = r.Features
	}
	if asked, err := strconv.Atoi(s.value); s.key == "dims" && err == nil && used < asked {
		return used
	}
	return 0
}
