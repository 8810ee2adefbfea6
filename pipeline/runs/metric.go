package runs

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages/score"
)

// Metric is a figure by which runs are judged. It is a share, from 0 to 1.
type Metric struct {
	// Name is a column of results.csv, or an operating point such as tar@1e-4.
	Name          string
	LowerIsBetter bool

	column string  // of results.csv; it is empty for an operating point that has none
	point  string  // "tar" or "dir" for an operating point
	rate   float64 // the share of impostors, or of strangers, that an operating point accepts
	role   metricRole
}

// A metricRole says what a comparison does with a figure if it is given no metrics.
type metricRole int

const (
	ignored            metricRole = iota // it says how sure another figure is
	shown                                // its change is reported
	gatesPairs                           // it is also gated where pairs are verified
	gatesEveryProtocol                   // it is gated wherever both runs have it
)

func figure(column string, role metricRole) Metric {
	return Metric{Name: column, column: column, role: role}
}

func errorFigure(column string, role metricRole) Metric {
	return Metric{Name: column, column: column, role: role, LowerIsBetter: true}
}

func pointFigure(column string, role metricRole, point string, rate float64) Metric {
	return Metric{Name: column, column: column, role: role, point: point, rate: rate}
}

// Accuracy is the share of the tests that a cell got right.
var Accuracy = figure("accuracy", gatesEveryProtocol)

// loosestDIR takes only 30 strangers. Strangers are not among the common tests, so it is by its absence that a gate misses them.
var loosestDIR = pointFigure("dir_at_far_10pct", gatesEveryProtocol, "dir", 0.1)

// columnMetrics are the figures of results.csv.
//
// Where nearly all pairs are impostors, rejecting everything has a fine accuracy, so pairs are gated on their error rates too.
// A threshold trades false accepts for false rejects, and a better model may have more of one. So their mean, balanced, is gated.
var columnMetrics = []Metric{
	Accuracy,
	figure("balanced", gatesPairs),
	figure("rank5", shown),
	errorFigure("eer", gatesPairs),
	pointFigure("tar_at_far_1pct", gatesPairs, "tar", 0.01),
	pointFigure("tar_at_far_0_1pct", gatesPairs, "tar", 0.001),
	loosestDIR,
	pointFigure("dir_at_far_1pct", gatesEveryProtocol, "dir", 0.01),
	figure("auc", shown),
	figure("mean", shown),
	errorFigure("false_accept", shown),
	errorFigure("false_reject", shown),
	figure("low", ignored),
	figure("high", ignored),
	errorFigure("spread", ignored),
	errorFigure("standard_error", ignored),
}

// ParseMetric reads the name of a figure of results.csv, or of an operating point: tar@RATE is the share of the genuine pairs
// that is accepted at that rate of false accepts, and dir@RATE that of the known people who are named at that rate of false alarms.
func ParseMetric(name string) (Metric, error) {
	if i := slices.IndexFunc(columnMetrics, func(m Metric) bool { return m.Name == name }); i >= 0 {
		return columnMetrics[i], nil
	}
	point, rateText, _ := strings.Cut(name, "@")
	if point != "tar" && point != "dir" {
		names := slice.Map(columnMetrics, func(m Metric) string { return m.Name })
		return Metric{}, fmt.Errorf("there is no figure %q; use tar@RATE, dir@RATE, or one of %s", name, strings.Join(names, ", "))
	}
	rate, err := strconv.ParseFloat(rateText, 64)
	if err != nil || !(rate > 0 && rate < 1) {
		return Metric{}, fmt.Errorf("%s needs a rate between 0 and 1, as in %s@0.01 or %[2]s@1e-4", name, point)
	}
	m := Metric{Name: name, point: point, rate: rate}
	for _, known := range columnMetrics {
		if known.point == point && known.rate == rate {
			m.column = known.column
		}
	}
	return m, nil
}

// of returns the metric of a finished cell, from rates.csv or results.csv, or else from the scores of its tests, which may be nil.
func (m Metric) of(r Result, tests *testLog) (value float64, known bool) {
	if value, known = r.Figures[m.point+"@"+score.FormatRate(m.rate)]; known {
		return value, true
	}
	if value, known = r.Figures[m.column]; known || m.point == "" || tests == nil {
		return value, known
	}
	return tests.operatingPoint(r.Cell, m)
}

func (m Metric) isSameFigure(other Metric) bool {
	return m.column == other.column && m.point == other.point && m.rate == other.rate
}

// isOperatingPoint reports whether the metric may need the tests' scores.
func (m Metric) isOperatingPoint() bool { return m.point != "" }

// testedRank returns n if the metric is the share of the tests that have rank n or better, and else 0.
// Only such a share has a paired test. A figure at a threshold also varies with the few impostors that set the threshold.
func (m Metric) testedRank() int32 {
	return map[string]int32{"accuracy": 1, "mean": 1, "rank5": 5}[m.column]
}

// whenKnown says which runs have the metric.
func (m Metric) whenKnown() string {
	least := math.Ceil(1/m.rate - 1e-6)
	switch m.point {
	case "tar":
		return fmt.Sprintf("it needs runs with %.0f impostor pairs or more, and with --false-accept %s", least, score.FormatRate(m.rate))
	case "dir":
		return fmt.Sprintf("it needs a split with at least %.0f tests of strangers, such as openset", least)
	}
	return "results.csv shows which figures a run has"
}

// loss returns how many percentage points worse b is than a.
func (m Metric) loss(a, b float64) float64 {
	if m.LowerIsBetter {
		return pointsBelow(b, a)
	}
	return pointsBelow(a, b)
}
