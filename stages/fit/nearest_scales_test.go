package fit_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit"
	"example.com/runpipe/stages/project"
)

// distortions change one value of a table, given a number u that is drawn from [0, 1) for its row.
var distortions = map[string]func(v, u float64, col int) float64{
	"none":                   func(v, _ float64, _ int) float64 { return v },
	"huge offset":            func(v, _ float64, _ int) float64 { return v + 1e9 },
	"tiny":                   func(v, _ float64, _ int) float64 { return v * 1e-120 },
	"huge":                   func(v, _ float64, _ int) float64 { return v * 1e120 },
	"columns of many scales": func(v, _ float64, col int) float64 { return v * math.Pow(1e6, float64(col%3-1)) },
	"two clusters":           inFirstColumn(func(v, u float64) float64 { return v + 1e8*math.Round(u) }),
	"timestamps":             inFirstColumn(func(_, u float64) float64 { return 1.7e9 + 86400*math.Floor(5*u) }),
	"a huge constant":        inFirstColumn(func(_, _ float64) float64 { return 1.7e18 }),
	"rows of many lengths":   func(v, u float64, _ int) float64 { return v * math.Pow(1e10, math.Floor(3*u)-1) },
}

func inFirstColumn(change func(v, u float64) float64) func(v, u float64, col int) float64 {
	return func(v, u float64, col int) float64 {
		if col > 0 {
			return v
		}
		return change(v, u)
	}
}

// searchShapes each lead to another search. Where all is set, every score is asked to be exact.
var searchShapes = map[string]struct {
	classes, each, cols, probes int
	all                         bool
}{
	"plain":              {6, 5, 12, 12, true},
	"wide":               {6, 5, 40, 12, true},
	"by inner products":  {20, 14, 260, 6, true},
	"screened":           {64, 4, 16, 12, false},
	"screened, in full":  {2, 256, 8, 12, true},
	"in trees, if large": {2, 1536, 2, 1024, true},
}

type drawnTable struct {
	rows                  stages.Matrix
	train, labels, probes []int
}

func drawTable(seed uint64, classes, each, cols, probes int, distort func(v, u float64, col int) float64) drawnTable {
	random, n := rand.New(rand.NewPCG(seed, 1)), classes*each
	d := drawnTable{rows: stages.NewMatrix(n+probes, cols), train: stages.Span(0, n), probes: stages.Span(n, n+probes)}
	for i := range d.rows.Rows {
		u := random.Float64()
		for j := range cols {
			d.rows.Set(i, j, distort(random.NormFloat64(), u, j))
		}
	}
	for i := range n {
		d.labels = append(d.labels, i/each)
	}
	return d
}

// scaled returns the table as a run would give it to a fit.
func (d drawnTable) scaled(t check) (*stages.Features, error) {
	chains, err := project.Parse("table")
	succeed(t, err)
	x := stages.FromMatrix(d.rows)
	basis, err := project.Learn(t.Context(), chains[0][0], x, project.Training{Rows: d.train})
	if err != nil {
		return nil, err
	}
	part, err := basis.Part(t.Context(), x, d.train, nil)
	return part.Features, err
}

// meanOf sums the differences from the first row, which a large offset then cannot spoil.
func meanOf(rows stages.Matrix) []float64 {
	mean := make([]float64, rows.Cols)
	for i := range rows.Rows {
		for j, v := range rows.Row(i) {
			mean[j] += (v - rows.At(0, j)) / float64(rows.Rows)
		}
	}
	return floats.AddTo(mean, mean, rows.Row(0))
}

// literalDistances returns a function that gives a row's distance from each class, by the definition.
func (d drawnTable) literalDistances(variant stages.Spec, classes int) func(row int) []float64 {
	each, centre := len(d.train)/classes, make([]float64, d.rows.Cols)
	if variant.Text("center") == "true" {
		centre = meanOf(d.rows.RowRange(0, len(d.train)))
	}
	place := func(row []float64) []float64 {
		if variant.Text("metric") != "cosine" {
			return row
		}
		point := floats.SubTo(make([]float64, len(row)), row, centre)
		length := floats.Norm(point, 2)
		for j := range point {
			point[j] /= length
		}
		return point
	}
	gallery := make([][][]float64, classes)
	for c := range gallery {
		members := d.rows.RowRange(c*each, (c+1)*each)
		if variant.Text("rule") == "mean" {
			members = stages.Matrix{Rows: 1, Cols: members.Cols, Data: meanOf(members)}
		}
		for i := range members.Rows {
			gallery[c] = append(gallery[c], place(members.Row(i)))
		}
	}
	return func(row int) []float64 {
		probe, distances := place(d.rows.Row(row)), slices.Repeat([]float64{math.Inf(1)}, classes)
		for c, points := range gallery {
			for _, point := range points {
				distances[c] = min(distances[c], floats.Distance(probe, point, 2))
			}
		}
		return distances
	}
}

// requireNearest fails unless the class that nearest names is the nearest, to within float64's own rounding of the rows.
func (d drawnTable) requireNearest(t check, x *stages.Features, all bool) {
	p, err := fit.NewProblem(x, d.train, d.labels)
	succeed(t, err)
	var truth []int
	if !all {
		truth = make([]int, len(d.probes))
	}
	variants := specs(t, "nearest:rule=sample,mean:metric=euclidean,cosine:center=true,false")
	for v, scores := range scoresAgainst(t, p, d.probes, truth, variants) {
		distancesOf := d.literalDistances(variants[v], p.Classes)
		for i, row := range d.probes[:min(len(d.probes), 12)] {
			distances, named := distancesOf(row), floats.MaxIdx(scores.Row(i))
			slack := 1e-6 * slices.Min(distances)
			if variants[v].Text("metric") == "cosine" {
				slack += 1e-15
			}
			if !(distances[named] <= slices.Min(distances)+slack) {
				t.Fatalf("%s puts row %d in class %d, but the distances are %v", variants[v], row, named, distances)
			}
		}
	}
}

func TestTheNearestRowIsTheNearestAtAnyOffsetAndScale(t *testing.T) {
	t.Parallel()
	for name, distort := range distortions {
		for search, shape := range searchShapes {
			t.Run(name+"/"+search, func(t *testing.T) {
				d := drawTable(1, shape.classes, shape.each, shape.cols, shape.probes, distort)
				x, err := d.scaled(t)
				succeed(t, err)
				d.requireNearest(t, x, shape.all)
			})
		}
	}
}

// Without the table's scaling, the offsets reach the searches whole.
func TestTheNearestRowIsTheNearestInAnyColumns(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		shape := searchShapes[rapid.SampledFrom([]string{"plain", "wide", "screened"}).Draw(t, "search")]
		power := func(name string, least, most int) float64 {
			return math.Pow10(rapid.IntRange(least, most).Draw(t, name))
		}
		scale, offset, gap, stretch := power("scale", -30, 30), power("offset", 0, 8), power("gap", 0, 8), power("stretch", -8, 8)
		d := drawTable(rapid.Uint64().Draw(t, "seed"), shape.classes, shape.each, shape.cols, 4, func(v, u float64, col int) float64 {
			return scale * []float64{v + offset, v + gap*math.Round(u), v * stretch, v}[min(col, 3)]
		})
		d.requireNearest(t, stages.FromMatrix(d.rows), shape.all)
	})
}

func TestScalesThatCannotBeSquaredAreRefused(t *testing.T) {
	for scale, cause := range map[float64]string{
		1e-160: "too small to square", 1e-320: "too small to square", 1e170: "too large to square",
	} {
		_, err := drawTable(1, 3, 4, 5, 0, func(v, _ float64, _ int) float64 { return v * scale }).scaled(t)
		refusal(t, err, cause)
	}
	d := drawTable(1, 3, 4, 5, 0, distortions["tiny"])
	p, err := fit.NewProblem(stages.FromMatrix(d.rows), d.train, d.labels)
	succeed(t, err)
	_, err = fit.Fit(t.Context(), specs(t, "nearest")[0], p)
	refusal(t, err, "too small to square")
}

// A run moves a column that lies far from zero to its mean. What is measured from zero must not notice.
func TestMovingAColumnKeepsItsZero(t *testing.T) {
	far := func(v, _ float64, col int) float64 { return math.Abs(v) + 1e5*float64(max(1-col, 0)) }
	d := drawTable(1, 4, 8, 5, 1, far)
	moved, err := d.scaled(t)
	succeed(t, err)
	if moved.Zero() == nil {
		t.Fatal("no column was moved")
	}
	for _, text := range []string{"nearest:metric=cosine:center=false", "nearest:metric=chi2", "lda:metric=cosine:center=false"} {
		var shares [2][]float64 // of each score in the sum of them all, which the table's scale does not change
		for i, x := range []*stages.Features{stages.FromMatrix(d.rows), moved} {
			p, err := fit.NewProblem(x, d.train, d.labels)
			succeed(t, err)
			variants := specs(t, text)
			pairs, err := fitted(t, variants[0], p).PairScores(t.Context(), p, []stages.Pair{{A: 0, B: 9}}, variants)
			succeed(t, err)
			shares[i] = append(scoresAgainst(t, p, d.probes, nil, variants)[0].Data, pairs.Data...)
			floats.Scale(1/floats.Sum(shares[i]), shares[i])
		}
		if !floats.EqualApprox(shares[0], shares[1], 1e-6) {
			t.Errorf("%s: the scores go as %v, but as %v once the column is moved", text, shares[0], shares[1])
		}
	}
}
