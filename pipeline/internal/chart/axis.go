package chart

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
)

// Scale is how an axis spaces its values.
type Scale int

// The scales. What a scale cannot show, such as 0 on a Log axis, lies beyond the figure's edge.
const (
	Linear Scale = iota
	Log
	Probit // standard normal deviates of a fraction, as on a DET curve
)

// Axis describes one axis of a figure.
type Axis struct {
	Label    string
	Scale    Scale
	Percent  bool     // the values are fractions, shown as percentages
	Min, Max float64  // if equal, the axis fits the data
	Names    []string // if set, the axis is categorical: value i stands for Names[i]
}

// AxisFor chooses an axis that spreads out the values, and gives each its place on it. Numbers that crowd
// at the low end get a log scale. Words, and crowded numbers that include 0, get equal steps.
func AxisFor(values []string) (axis Axis, positions map[string]float64) {
	positions = map[string]float64{}
	for _, v := range values {
		if number, err := strconv.ParseFloat(v, 64); err == nil && math.Abs(number) <= math.MaxFloat64 {
			positions[v] = number
		}
	}
	if n := len(values); len(positions) == n {
		slices.SortFunc(values, func(a, b string) int { return cmp.Compare(positions[a], positions[b]) })
		low, median, high := positions[values[0]], (positions[values[(n-1)/2]]+positions[values[n/2]])/2, positions[values[n-1]]
		if median-low >= 0.15*(high-low) {
			return Axis{}, positions
		}
		if low > 0 {
			return Axis{Scale: Log}, positions
		}
	}
	for i, v := range values {
		positions[v] = float64(i)
	}
	return Axis{Names: values}, positions
}

// position returns where v lies on the scale. gonum/plot sees positions only, on linear axes.
func (s Scale) position(v float64) float64 {
	switch s {
	case Log:
		return math.Log10(max(v, 0))
	case Probit:
		return math.Sqrt2 * math.Erfinv(2*min(max(v, 0), 1)-1)
	default:
		return v
	}
}

// A ruler is an axis fitted to its data.
type ruler struct {
	Axis
	lo, hi float64 // positions of the ends
	whole  bool    // every value is a whole number
}

func (a Axis) fit(data ...[]float64) ruler {
	r := ruler{Axis: a, lo: math.Inf(1), hi: math.Inf(-1), whole: !a.Percent}
	fixed := a.Min < a.Max
	if fixed {
		data = [][]float64{{a.Min, a.Max}}
	}
	for _, values := range data {
		for _, v := range values {
			if at := a.Scale.position(v); math.Abs(at) < 1e300 {
				r.lo, r.hi = min(r.lo, at), max(r.hi, at)
				r.whole = r.whole && v == math.Trunc(v)
			}
		}
	}
	if r.lo > r.hi {
		r.lo, r.hi = 0, 1
	}
	margin := (r.hi - r.lo) / 30
	size := max(-r.lo, r.hi)
	switch {
	case len(a.Names) > 0:
		r.lo, r.hi, margin = 0, float64(len(a.Names)-1), 0.5
	case margin <= 1e-9*size || margin < 1e-300:
		margin = max(size/20, 0.01)
	case fixed:
		margin /= 2
	}
	r.lo, r.hi = r.lo-margin, r.hi+margin
	if a.Percent && a.Scale == Linear && r.lo < 1 && r.hi-margin <= 1 { // a level line at 100% belongs at the top
		r.hi = min(r.hi, 1+(1-r.lo)/30)
	}
	return r
}

// place returns v's position, kept finite so that a line towards it can be clipped.
func (r ruler) place(v float64) float64 {
	far := 100 * (r.hi - r.lo)
	return min(max(r.Scale.position(v), r.lo-far), r.hi+far)
}

// ticks returns labelled ticks that do not touch on an axis of the given length. size measures a label along the axis.
func (r ruler) ticks(length vg.Length, size func(label string) vg.Length) plot.ConstantTicks {
	var ticks plot.ConstantTicks
	end := vg.Length(math.Inf(-1)) // of the last label
	for _, v := range r.roundValues() {
		at := r.Scale.position(v)
		if at < r.lo || at > r.hi || r.Percent && (v < 0 || v > 1+1e-9) {
			continue
		}
		label := r.format(v)
		middle, half := length*vg.Length((at-r.lo)/(r.hi-r.lo)), size(label)/2+fontSize/4
		if middle-half >= end {
			ticks = append(ticks, plot.Tick{Value: at, Label: label})
			end = middle + half
		}
	}
	return ticks
}

// roundValues returns the values that deserve a tick, rising. Some may lie outside the axis.
func (r ruler) roundValues() (values []float64) {
	switch {
	case len(r.Names) > 0:
		for i := range r.Names {
			values = append(values, float64(i))
		}
	case r.Scale == Probit:
		values = []float64{1e-10, 1e-8, 1e-6, 1e-5, 1e-4, 0.001, 0.01, 0.05, 0.2, 0.5, 0.8, 0.95, 0.99, 0.999}
	case r.Scale == Log:
		for power := int(math.Floor(r.lo)); float64(power) <= r.hi; power++ {
			decade := math.Pow10(power)
			values = append(values, decade)
			if r.hi-r.lo < 2.2 {
				values = append(values, 2*decade, 5*decade)
			}
		}
	default:
		step := roundStep((r.hi - r.lo) / 7)
		if r.whole {
			step = max(step, 1)
		}
		for i := math.Ceil(r.lo / step); i*step <= r.hi; i++ {
			values = append(values, i*step)
		}
	}
	return values
}

// roundStep returns the smallest of 1, 2 or 5 times a power of ten that is at least least.
func roundStep(least float64) float64 {
	decade := math.Pow10(int(math.Floor(math.Log10(least))))
	for _, m := range []float64{1, 2, 5} {
		if m*decade >= least {
			return m * decade
		}
	}
	return 10 * decade
}

func (r ruler) format(v float64) string {
	switch {
	case len(r.Names) > 0:
		return shorten(r.Names[int(v)], width/4)
	case r.Percent && v > 0 && v < 1e-6: // 1e-05% is hard to read
		return strconv.FormatFloat(100*v, 'f', int(math.Ceil(-math.Log10(100*v)-1e-9)), 64) + "%"
	case r.Percent:
		return number(100*v) + "%"
	default:
		return number(v)
	}
}

// number writes v without the rounding noise of its last digits, and without the sign of a negative zero.
func number(v float64) string {
	if v == 0 {
		return "0"
	}
	return strconv.FormatFloat(v, 'g', 7, 64)
}
