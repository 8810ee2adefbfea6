package fit

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/runpipe/internal/group"
	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit/internal/search"
	"example.com/runpipe/stages/internal/linear"
	"example.com/runpipe/stages/internal/principal"
)

// plda is probabilistic LDA. It finds coordinates in which one person's images vary by 1 along every axis, and people
// vary by e. Each row is scaled to the length that it is expected to have, the root of the sum of e + 1. The score of two
// rows a and b is the log of the odds that they show one person, less a constant:
//
//	sum over axes of   cross a b - own (a^2 + b^2),    cross = e / (2e + 1),    own = e^2 / (2 (2e + 1)(e + 1))
//
// Each part of a join has coordinates of its own, and the parts' scores are added with the join's weights.
//
// That sum drifts with the amount of training, so a threshold found with one model would not suit another. It is therefore
// counted from the mean that two strangers should score, -2 sum of own (e + 1), in units of the root of the sum of (cross (e + 1))^2.
var plda = Method{
	Description: stages.Description{
		Name: "plda", Help: "probabilistic LDA: the odds that two images show one person; suits people who were not in training",
		Version: 5,
		Keys: []stages.Key{
			ruleKey,
			{Name: "axes", Help: "the most principal axes to work on, for each part of a join", Kind: stages.Int, Min: 1, Default: "400"},
			{
				Name: "shrink", Help: "how far to pull the within-class covariance towards a sphere",
				Kind: stages.Float, Min: 1e-6, Max: 1, Default: "0.05",
			},
			{
				Name: "floor",
				Help: "a variance between people to add along every axis, for those that the training people are too few to show",
				Kind: stages.Float, Max: 100, Default: "0",
			},
		},
	},
	Fit:      fitPLDA,
	Embed:    embedPLDA,
	Dims:     func(m *Model, _ stages.Spec) int { return m.Weights[crossName].Cols },
	Scores:   scorePLDA,
	Compare:  comparePLDA,
	Estimate: estimatePLDA,
}

// The weights hold these, and for each part the directions and the offset of its coordinates.
const (
	crossName   = "cross"     // for each coordinate, times its part's weight
	ownName     = "own"       // likewise
	baseName    = "base"      // what is added to every score
	lengthsName = "lengths"   // for each part, the length that its coordinates are scaled to
	partsName   = "part ends" // part i ends before that column of the features
)

func partNames(i int) (directions, offset string) {
	return fmt.Sprint("directions ", i), fmt.Sprint("offset ", i)
}

var errNoVariation = errors.New("the training images do not vary within any class, as when each class has only one, " +
	"so plda cannot learn how one person's images differ; use --fit nearest")

func fitPLDA(ctx context.Context, s stages.Spec, p *Problem) (*Model, error) {
	if len(p.Train) == p.Classes {
		return nil, errNoVariation
	}
	parts := p.Features.Parts()
	spaces, variances := make([]linear.Map, len(parts)), make([][]float64, len(parts))
	err := parallel.For(ctx, len(parts), func(i int) (err error) {
		spaces[i], variances[i], err = pldaSpace(ctx, s, p, p.Features.Columns(parts[i].First, parts[i].End))
		return err
	})
	if err != nil {
		return nil, err
	}
	w := stages.Weights{}
	var cross, own, lengths, ends []float64
	var base, spread float64
	for i, part := range parts {
		directions, offset := partNames(i)
		w[directions], w[offset] = spaces[i].Coef, linalg.Vector(spaces[i].Offset...)
		for _, e := range variances[i] {
			c, o := part.Weight*e/(2*e+1), part.Weight*e*e/(2*(2*e+1)*(e+1))
			cross, own = append(cross, c), append(own, o)
			base, spread = base+2*o*(e+1), math.Hypot(spread, c*(e+1))
		}
		lengths = append(lengths, math.Sqrt(floats.Sum(variances[i])+float64(len(variances[i]))))
		ends = append(ends, float64(part.End))
	}
	if spread == 0 {
		return nil, errors.New("the classes' means differ no more than chance would make them, so plda has nothing to score by; " +
			"try --fit nearest, or another --project")
	}
	floats.Scale(1/spread, cross)
	floats.Scale(1/spread, own)
	w[crossName], w[ownName], w[baseName] = linalg.Vector(cross...), linalg.Vector(own...), linalg.Vector(base/spread)
	w[lengthsName], w[partsName] = linalg.Vector(lengths...), linalg.Vector(ends...)
	return &Model{Weights: w}, nil
}

// pldaSpace returns the map from one part x of p's features to its coordinates, and e for each of them.
//
// On the leading principal axes, W is the within-class covariance, shrunk. The covariance of the class means is that of the
// people, B, plus W times the mean of 1/n_c. With W = C C', the solutions of B v = e W v are found on the means whitened by C.
func pldaSpace(ctx context.Context, s stages.Spec, p *Problem, x *stages.Features) (linear.Map, []float64, error) {
	axes, err := principal.Leading(ctx, x, p.Train, s.Int("axes"))
	if err != nil {
		return linear.Map{}, nil, err
	}
	k := axes.Coef.Rows
	if k == 0 {
		return linear.Map{}, nil, errNoVariation
	}
	coordinates, err := axes.Apply(ctx, x, p.Train, p.Train)
	if err != nil {
		return linear.Map{}, nil, err
	}
	reduced := &Problem{
		Features: stages.FromMatrix(coordinates), Train: stages.Span(0, len(p.Train)), Labels: p.Labels, Classes: p.Classes, ends: p.ends,
	}
	m, sw, err := reduced.meansAndScatter(ctx)
	if err != nil {
		return linear.Map{}, nil, err
	}
	factor, shrink, freedom := linalg.New(k, k), s.Float("shrink"), float64(len(p.Train)-p.Classes)
	spread := sw.Matrix.Trace()
	if spread <= dotNoise*linalg.Dot(coordinates.Data, coordinates.Data) ||
		!factorShifted(ctx, factor, (1-shrink)/freedom, sw.Matrix, shrink*spread/freedom/float64(k)) {
		return linear.Map{}, nil, errNoVariation
	}
	whitened, between := m.Class.Clone(), linalg.New(k, k) // the coordinates' overall mean is zero
	linalg.SolveLower(ctx, factor, whitened)
	linalg.AddScatter(ctx, between, whitened)
	variances, directions, err := linalg.Eigen(ctx, between, principal.All)
	if err != nil {
		return linear.Map{}, nil, err
	}
	var chance float64
	for c := range p.Classes {
		chance += 1 / p.size(c)
	}
	for i, v := range variances {
		variances[i] = max(v-chance, 0)/float64(p.Classes) + s.Float("floor")
	}
	if err := fixSpareAxes(ctx, directions.RowRange(min(p.Classes-1, k), k)); err != nil {
		return linear.Map{}, nil, err
	}
	linalg.SolveLowerT(ctx, factor, directions)
	space, err := axes.Then(ctx, directions).Directions(ctx, x, p.Train)
	return space, variances, err
}

// fixSpareAxes turns some orthonormal rows into the one basis of their span that a fixed rule picks.
//
// L class means span only L - 1 axes. Any basis of the rest gives the same scores, so rounding would choose among them, and another
// kind of CPU would export other coordinates. With P the projector onto that span and D = diag(1, 2, ...),
// the rule takes the eigenvectors of P D P.
func fixSpareAxes(ctx context.Context, spare stages.Matrix) error {
	if spare.Rows < 2 {
		return nil
	}
	k := spare.Cols
	rootDP, pdp := linalg.New(k, k), linalg.New(k, k)
	linalg.Gemm(ctx, linalg.Trans, linalg.NoTrans, 1, spare, spare, 0, rootDP)
	for i := range k {
		floats.Scale(math.Sqrt(float64(i+1)), rootDP.Row(i))
	}
	linalg.AddScatter(ctx, pdp, rootDP)
	_, axes, err := linalg.Eigen(ctx, pdp, func([]float64) int { return spare.Rows })
	if err == nil {
		spare.CopyFrom(axes)
	}
	return err
}

func embedPLDA(ctx context.Context, m *Model, p *Problem, rows []int, dims int) (stages.Matrix, error) {
	points, first, left := linalg.New(len(rows), m.Dims(m.Spec)), 0, 0
	for i, end := range linear.Ints(m.Weights[partsName]) {
		directions, offset := partNames(i)
		space := linear.Map{Coef: m.Weights[directions], Offset: m.Weights[offset].Data}
		part, err := space.Apply(ctx, p.Features.Columns(first, end), nil, rows)
		if err != nil {
			return stages.Matrix{}, err
		}
		for r := range part.Rows {
			if length := math.Sqrt(linalg.Dot(part.Row(r), part.Row(r))); length > 0 {
				floats.ScaleTo(points.Row(r)[left:][:part.Cols], m.Weights[lengthsName].Data[i]/length, part.Row(r))
			}
		}
		first, left = end, left+part.Cols
	}
	return points.Slice(0, len(rows), 0, dims), nil
}

func weightedSquares(weights, row []float64) (sum float64) {
	for j, v := range row {
		sum += weights[j] * v * v
	}
	return sum
}

func comparePLDA(_ context.Context, m *Model, _ *Problem, _ []int, _ stages.Spec) (Comparison, error) {
	cross, own, base := m.Weights[crossName].Data, m.Weights[ownName].Data, m.Weights[baseName].Data[0]
	return func(a, b []float64) float64 {
		score := base
		for j, u := range a {
			score += cross[j]*(u*b[j]) - own[j]*(u*u+b[j]*b[j])
		}
		return score
	}, nil
}

func scorePLDA(ctx context.Context, m *Model, p *Problem, probes []int, variants []stages.Spec, emit func(Batch) error) error {
	points, ends, err := m.Gallery(ctx, p, m.Dims(m.Spec))
	if err != nil {
		return err
	}
	coordinates, err := m.embed(ctx, p, probes, points.Cols)
	if err != nil {
		return err
	}
	for _, alike := range group.By(variants, comparesWithMeans) {
		g := gallery{points, ends}
		if comparesWithMeans(variants[alike[0]]) {
			g = g.means()
		}
		if err := matchPLDA(ctx, m, g, coordinates, alike, emit); err != nil {
			return err
		}
	}
	return nil
}

// matchPLDA scores each class by the best of its points, through a search for the nearest. With h(x) = sum of (cross/2 - own) x^2,
//
//	score(a, b) = base + h(a) + h(b) - |a' - b'|^2 / 2,    x' = sqrt(cross) x
//
// No point has an h above some H. So a further coordinate, which is sqrt(2 (H - h(b))) for the gallery and 0 for a probe,
// takes h(b) into the distance.
func matchPLDA(ctx context.Context, m *Model, g gallery, probes stages.Matrix, variants []int, emit func(Batch) error) error {
	cross, lengths, d := m.Weights[crossName].Data, m.Weights[lengthsName].Data, probes.Cols
	roots, halves := slice.Map(cross, math.Sqrt), slice.Map(cross, func(c float64) float64 { return c / 2 })
	linalg.Axpy(-1, m.Weights[ownName].Data, halves)
	highest := slices.Max(halves) * linalg.Dot(lengths, lengths)
	lift := func(points stages.Matrix, last func(row int) float64) linalg.Points {
		return linalg.Points{Rows: points.Rows, Cols: d + 1, Read: func(i int, dst []float64) error {
			floats.MulTo(dst[:d], roots, points.Row(i))
			dst[d] = last(i)
			return nil
		}}
	}
	further := slice.Map(stages.Span(0, g.points.Rows), func(i int) float64 {
		return math.Sqrt(2 * max(highest-weightedSquares(halves, g.points.Row(i)), 0))
	})
	var floor *float64
	lifted := search.Task{
		Probes: lift(probes, func(int) float64 { return 0 }), Gallery: lift(g.points, func(i int) float64 { return further[i] }),
		Ends: g.ends, Metric: search.HalfSquare, Exact: m.exact,
		Offset: func(i int) float64 {
			return m.Weights[baseName].Data[0] + highest + weightedSquares(halves, probes.Row(i))
		},
		OnFloor: func(_ int, found float64) { floor = &found },
	}
	return search.Run(ctx, lifted, []int{d + 1}, func(_, first int, scores stages.Matrix) error {
		for i := range scores.Rows {
			floats.AddConst(lifted.Offset(first+i), scores.Row(i))
		}
		return emitTo(variants, Batch{First: first, Scores: scores, Floor: floor}, emit)
	})
}

func estimatePLDA(s stages.Spec, shape Shape) (Cost, error) {
	n, t, d, _ := shape.floats()
	k := min(s.Float("axes"), n, d)
	side := min(n, d, principal.ExactUpTo*k)
	const usualParts = 4
	held := 3*side*side + 4*k*d + 2*(n+t)*min(usualParts*k, d)
	return costOf(held, k*d+4*k, (8*n+2*t)*d*k+10*side*side*side+2*n*t*k, shape.wide() && side == n), nil
}
