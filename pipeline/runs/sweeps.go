package runs

import (
	"cmp"
	"slices"
	"strconv"

	"example.com/runpipe/internal/group"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/spec"
	"example.com/runpipe/pipeline/internal/config"
)

// Sweep is a run's accuracy along one setting to which it gives several values.
type Sweep struct {
	Key string // such as dims; that of a split or a degradation follows its method's name, as in "noise sigma"
	// Test says what all its cells were tested on, apart from the setting.
	Test   string
	Values []string
	// Accuracies has, for each value, that of the best cell with it. Dimensions that the data lacks count as those that were used.
	Accuracies []float64
}

// Sweeps returns the run's sweeps. Where two stages both sweep a key, such as dims, it is the later one's.
func (r *Run) Sweeps() (sweeps []Sweep) {
	type line struct {
		axis      config.Axis
		key, test string
	}
	type point struct {
		line
		value    string
		accuracy float64
	}
	var points []point
	for _, result := range withoutFailures(r.Results) {
		points = append(points, point{line{config.Size, "size", r.TestOf(result.Cell)}, result.Size, result.Accuracy})
		for _, axis := range allAxes {
			for _, s := range keysOf(result.Cell, axis) {
				held := axisValues(result.Values())
				if !slices.Contains(methodAxes, axis) {
					s.key, held[axis] = spec.Names(held[axis])+" "+s.key, ""
				}
				if fewer := result.fewerDims(s); fewer > 0 {
					s.value = strconv.Itoa(fewer)
				}
				if s.axis == config.Split && s.key == "file path" {
					s.value = baseName(s.value)
				}
				points = append(points, point{line{axis, s.key, r.TestOf(cellOf(held))}, s.value, result.Accuracy})
			}
		}
	}
	for _, along := range group.Items(points, func(p point) line { return p.line }) {
		sweep := Sweep{Key: along[0].key, Test: along[0].test}
		for _, same := range group.Items(along, func(p point) string { return p.value }) {
			best := slices.MaxFunc(same, func(a, b point) int { return cmp.Compare(a.accuracy, b.accuracy) })
			sweep.Values = append(sweep.Values, best.value)
			sweep.Accuracies = append(sweep.Accuracies, best.accuracy)
		}
		if len(sweep.Values) > 1 {
			sweeps = slices.DeleteFunc(sweeps, func(earlier Sweep) bool { return earlier.Key == sweep.Key && earlier.Test == sweep.Test })
			sweeps = append(sweeps, sweep)
		}
	}
	return sweeps
}

// CellOf returns the cell with the given size, split, prep, project, fit and degrade.
func CellOf(values [config.AxisCount]string) Cell { return cellOf(values) }

// Leaders returns the run's most accurate cell on each split and degradation.
func (r *Run) Leaders() []Result {
	return slice.Map(group.Items(withoutFailures(r.Results), Result.Test), mostAccurate)
}
