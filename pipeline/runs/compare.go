package runs

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages/score"
)

// Comparison is how run B differs from run A.
type Comparison struct {
	A     *Run         `json:"run_a"`
	B     *Run         `json:"run_b"`
	Cells []CellChange `json:"cells"`
	// OnlyA and OnlyB are the finished cells that have no counterpart in the other run, or none that tested the same images.
	OnlyA []Cell `json:"cells_only_in_a"`
	OnlyB []Cell `json:"cells_only_in_b"`
	// Broken is the cells that finished in A and failed in B.
	Broken   []Cell          `json:"cells_failed_in_b"`
	Settings []SettingChange `json:"settings"`
	Data     DataChange      `json:"data"`
}

// CellChange compares a cell of B with its counterpart in A, on the images or pairs that both tested.
type CellChange struct {
	Cell           // as in B
	Common int     `json:"common"`
	InA    int     `json:"tested_in_a"` // how many A's cell tested, common or not
	A      float64 `json:"a"`           // the accuracy on the common images
	B      float64 `json:"b"`
	// An image is gained if B gets it right more often than A does, and lost if less often.
	Gained int     `json:"gained"`
	Lost   int     `json:"lost"`
	PValue float64 `json:"p_value"`
	// Groups is how many groups the paired test counted, or 0 if it counted the images.
	Groups int `json:"groups,omitempty"`
	// Moved is how many of the common images the two runs tested in different folds.
	Moved       int      `json:"moved"`
	GainedPaths []string `json:"gained_paths"`
	LostPaths   []string `json:"lost_paths"`
	// Figures has every figure that both cells have. Lacking names the figures that a [Gate] needs, and that only A's has.
	Figures []FigureChange `json:"figures"`
	Lacking []string       `json:"figures_only_in_a,omitempty"`
}

// FigureChange is one figure of a cell in both runs. The accuracy is that on the common tests, and any other is the run's own.
type FigureChange struct {
	Metric string  `json:"metric"`
	A      float64 `json:"a"`
	B      float64 `json:"b"`
	// Loss is how many percentage points worse B is. For an error rate, that is how many higher.
	Loss float64 `json:"points_worse"`
	// Gated says that a [Gate] judges this figure.
	Gated bool `json:"gated"`
}

// Drop returns how many percentage points B lies below A.
func (c CellChange) Drop() float64 { return pointsBelow(c.A, c.B) }

// Compare matches two runs by cell and by path. It is an error if they have no cell, or no tested image, in common.
//
// The metrics are the figures to gate. Without any, those are the accuracy, and the error rates of a protocol with pairs or strangers.
func Compare(ctx context.Context, a, b *Run, metrics ...Metric) (*Comparison, error) {
	texts, withScores := newTextSet(), slices.ContainsFunc(metrics, Metric.isOperatingPoint)
	logA, err := a.readTests(ctx, texts, withScores, 1)
	if err != nil {
		return nil, err
	}
	logB, err := b.readTests(ctx, texts, withScores, 1)
	if err != nil {
		return nil, err
	}
	p := newPairing(logA, logB)
	c := &Comparison{A: a, B: b, Cells: []CellChange{}, OnlyA: []Cell{}, OnlyB: []Cell{}, Broken: []Cell{}}
	matches := matchCells(a.Results, b.Results)
	c.compareCells(p, matches, metrics)
	if len(c.Cells)+len(c.Broken) == 0 {
		return nil, whyIncomparable(a, b, matches, p)
	}
	for _, m := range metrics {
		has := func(cell CellChange) bool {
			return slices.ContainsFunc(cell.Figures, func(f FigureChange) bool { return f.Metric == m.Name })
		}
		if len(c.Cells) > 0 && !slices.ContainsFunc(c.Cells, has) {
			return nil, fmt.Errorf("no cell has the figure %s in both runs; %s", m.Name, m.whenKnown())
		}
	}
	c.Settings = changedSettings(a, b)
	c.Data = p.changedData(c)
	return c, nil
}

// compareCells sorts the cells of both runs into c's lists. matches is from [matchCells].
func (c *Comparison) compareCells(p pairing, matches []int, metrics []Metric) {
	compared := map[Cell]bool{} // of A
	for i, inB := range c.B.Results {
		place := matches[i]
		if place < 0 || c.A.Results[place].Failed {
			if !inB.Failed {
				c.OnlyB = append(c.OnlyB, inB.Cell)
			}
			continue
		}
		if inB.Failed {
			c.Broken = append(c.Broken, inB.Cell)
			compared[c.A.Results[place].Cell] = true
			continue
		}
		change := p.compare(c.A.Results[place].Cell, inB.Cell)
		if change.Common == 0 {
			c.OnlyB = append(c.OnlyB, inB.Cell)
			continue
		}
		p.addFigures(&change, c.A.Results[place], inB, metrics, c.A.points[c.A.Results[place].Cell])
		c.Cells = append(c.Cells, change)
		compared[c.A.Results[place].Cell] = true
	}
	for _, inA := range c.A.Results {
		if !compared[inA.Cell] && !inA.Failed {
			c.OnlyA = append(c.OnlyA, inA.Cell)
		}
	}
}

func whyIncomparable(a, b *Run, matches []int, p pairing) error {
	switch {
	case a.Top() == nil || b.Top() == nil:
		return errors.New("every cell of one of the runs failed, so there is nothing to compare; its results.csv has the causes")
	case slices.Max(matches) < 0:
		first := func(r *Run) string { return r.Results[0].Project + " with " + r.Results[0].Fit }
		return fmt.Errorf("the runs have no cell in common (the first are %s, and %s); give both the same grid, or one cell each",
			first(a), first(b))
	}
	first := func(l *testLog) string {
		if len(l.tests) == 0 {
			return "nothing"
		}
		return l.texts.name(l.tests[0])
	}
	return fmt.Errorf("no image was tested in both runs (the first are %s and %s); compare runs on one dataset, with the same --split",
		first(p.a), first(p.b))
}

// addFigures gives a change the figures that both results have: the metrics that were asked for, and then the others,
// of which a's further operating points come last.
func (p pairing) addFigures(c *CellChange, a, b Result, asked, points []Metric) {
	add := func(m Metric, gated bool, logA, logB *testLog) (onlyInA bool) {
		inA, hasA := m.of(a, logA)
		inB, hasB := m.of(b, logB)
		if m == Accuracy {
			inA, inB = c.A, c.B
		}
		if hasA && hasB {
			c.Figures = append(c.Figures, FigureChange{Metric: m.Name, A: inA, B: inB, Loss: m.loss(inA, inB), Gated: gated})
		}
		return hasA && !hasB
	}
	for _, m := range slice.Distinct(asked) {
		if onlyInA := add(m, true, p.a, p.b); onlyInA {
			c.Lacking = append(c.Lacking, m.Name)
		}
	}
	for _, m := range slices.Concat(columnMetrics, points) {
		if m.role != ignored && !slices.ContainsFunc(asked, m.isSameFigure) {
			byDefault := m.role == gatesEveryProtocol || m.role == gatesPairs && a.ofPairs()
			gated := byDefault && len(asked) == 0
			if onlyInA := add(m, gated, nil, nil); onlyInA && gated && m == loosestDIR {
				c.Lacking = append(c.Lacking, m.Name)
			}
		}
	}
}

// compare tests a cell of B against one of A.
//
// An image counts as often as both runs tested it, at each run's own share of right answers on it.
// So where the folds are the same, the figures and the test are exactly those of a single run.
func (p pairing) compare(cellA, cellB Cell) CellChange {
	c := CellChange{Cell: cellB}
	logA, logB := p.a.cells[cellA], p.b.cells[cellB]
	var tests float64
	var gained, lost []test
	var changes sampleChanges
	byPeople := map[[2]int32]float64{}
	for placesA, placesB := range p.subjects() {
		inA, inB := p.a.tally(logA, placesA), p.b.tally(logB, placesB)
		if inA.tested > 0 {
			c.InA++
		}
		if inA.tested == 0 || inB.tested == 0 {
			continue
		}
		weight := float64(min(inA.tested, inB.tested))
		rightA, rightB := weight*float64(inA.correct)/float64(inA.tested), weight*float64(inB.correct)/float64(inB.tested)
		tests += weight
		c.Common++
		c.A += rightA
		c.B += rightB
		if rightB > rightA {
			gained = append(gained, p.b.tests[inB.place])
		} else if rightB < rightA {
			lost = append(lost, p.b.tests[inB.place])
		}
		if inA.folds != inB.folds {
			c.Moved++
		}
		switch {
		case logB.split.ofPairs && p.b.people != nil:
			addChange(byPeople, p.b.people[inB.place], rightB-rightA)
		case logA.split.ofPairs && p.a.people != nil:
			addChange(byPeople, p.a.people[inA.place], rightB-rightA)
		case p.b.groups != nil:
			changes.add(int(p.b.groups[inB.place]), rightB-rightA)
		case p.a.groups != nil:
			changes.add(int(p.a.groups[inA.place]), rightB-rightA)
		default:
			changes.add(int(inB.place), rightB-rightA)
		}
	}
	if changes.samples < c.Common {
		c.Groups = changes.samples
	}
	c.A /= tests
	c.B /= tests
	c.Gained, c.GainedPaths = len(gained), p.b.texts.sortedNames(gained)
	c.Lost, c.LostPaths = len(lost), p.b.texts.sortedNames(lost)
	c.PValue = score.PairedTest(wholeNumbers(changes.differences))
	if len(byPeople) > 0 {
		people := slices.Collect(maps.Keys(byPeople))
		differences := map[[2]int32]int{}
		for i, difference := range wholeNumbers(slice.Map(people, func(two [2]int32) float64 { return byPeople[two] })) {
			differences[people[i]] = difference
		}
		c.PValue = score.PairedTestOfPeople(differences)
	}
	return c
}

func addChange(byPeople map[[2]int32]float64, people [2]int32, difference float64) {
	if difference != 0 {
		byPeople[people] += difference
	}
}

// sampleChanges adds up, for each sample of the paired test, how many more right answers B has.
type sampleChanges struct {
	samples     int
	differences []float64 // of the samples in which any test changed
	placeOf     []int32   // by sample: 0 if it has not been seen, -1 if it has no difference yet, and else 1 + its place in differences
}

func (s *sampleChanges) add(sample int, difference float64) {
	if sample >= len(s.placeOf) {
		s.placeOf = append(s.placeOf, make([]int32, sample+1)...)
	}
	place := &s.placeOf[sample]
	if *place == 0 {
		s.samples++
		*place = -1
	}
	switch {
	case *place > 0:
		s.differences[*place-1] += difference
	case difference != 0:
		s.differences = append(s.differences, difference)
		*place = int32(len(s.differences))
	}
}

// wholeNumbers returns the values as they are if they are all whole, and else in sixtieths. The paired test is the same at any scale.
func wholeNumbers(values []float64) []int {
	scale := 1.0
	if slices.ContainsFunc(values, func(v float64) bool { return v != math.Round(v) }) {
		scale = 60
	}
	return slice.Map(values, func(v float64) int { return int(math.Round(scale * v)) })
}
