package twoclass

import (
	"context"
	"flag"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/svm"
)

// This file follows the papers to the letter, with d x d matrices and gonum's eigensolver.

// A fixed seed makes every run try the same cases. -rapid.seed=N tries others.
var _ = flag.Set("rapid.seed", "1")

// sample is classes of training rows, and some probes after them.
type sample struct {
	Training
	x      linalg.Matrix
	probes []int
}

func newSample(seed uint64, d int, sizes ...int) sample {
	const probes = 5
	var s sample
	var data []float64
	random := rand.New(rand.NewPCG(seed, 0))
	for _, size := range append(slices.Clone(sizes), probes) {
		mean := make([]float64, d)
		for j := range mean {
			mean[j] = 1 + random.NormFloat64()
		}
		for i := range size * d {
			data = append(data, (mean[i%d]+random.NormFloat64())/math.Sqrt(float64(d)))
		}
		s.Ends = append(s.Ends, len(data)/d)
	}
	n := len(data)/d - probes
	s.x = linalg.Wrap(n+probes, d, data)
	s.Features, s.Rows, s.Ends, s.probes = stages.FromMatrix(s.x), stages.Span(0, n), s.Ends[:len(sizes)], stages.Span(n, n+probes)
	return s
}

// drawSample reaches every form: wide and tall, either layout, and large classes among small ones.
func drawSample(t *rapid.T) sample {
	sizes := rapid.SliceOfN(rapid.SampledFrom([]int{1, 2, 3, 5, 9}), 2, 7).Draw(t, "sizes")
	if rapid.IntRange(0, 3).Draw(t, "large") == 3 {
		sizes[rapid.IntRange(0, len(sizes)-1).Draw(t, "which")] = 130
	}
	return newSample(rapid.Uint64().Draw(t, "seed"), rapid.SampledFrom([]int{1, 3, 12, 50}).Draw(t, "d"), sizes...)
}

var drawMulti = rapid.SampledFrom([]Multi{OneAgainstOne, OneAgainstRest})

// eachProblem lists the sides of each two-class problem, in the model's order.
func (s sample) eachProblem(multi Multi) (problems [][2][]int) {
	for a := range s.Ends {
		lo, hi := s.Ends.Span(a)
		if multi == OneAgainstRest {
			problems = append(problems, [2][]int{s.members(a), slices.Concat(s.Rows[:lo], s.Rows[hi:])})
			continue
		}
		for b := a + 1; b < len(s.Ends); b++ {
			problems = append(problems, [2][]int{s.members(a), s.members(b)})
		}
	}
	return problems
}

// decisions returns the model's values on the probes, a row for each problem.
func (s sample) decisions(t rapid.TB, m *Model, multi Multi) (values [][]float64) {
	ctx, k := context.Background(), similarity{s.Features, m.gamma}
	b := batch{model: FromWeights(m.Weights()), kernel: k, train: must[points](t)(k.points(ctx, s.Rows)), classes: len(s.Ends)}
	if err := b.load(ctx, s.probes); err != nil {
		t.Fatal(err)
	}
	for a := range s.Ends {
		if multi == OneAgainstRest {
			b.decide(ctx, a, a+1)
		} else {
			b.decidePairs(ctx, a, a+1, len(s.Ends))
		}
		for i := range b.decisions.Rows {
			values = append(values, slices.Clone(b.decisions.Row(i)))
		}
	}
	return values
}

func must[T any](t rapid.TB) func(T, error) T {
	return func(v T, err error) T {
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

func (s sample) row(i int) *mat.VecDense { return mat.NewVecDense(s.x.Cols, s.x.Row(i)) }

func (s sample) mean(rows []int) *mat.VecDense {
	mean := mat.NewVecDense(s.x.Cols, nil)
	for _, i := range rows {
		mean.AddScaledVec(mean, 1/float64(len(rows)), s.row(i))
	}
	return mean
}

func difference(a, b mat.Vector) *mat.VecDense {
	var d mat.VecDense
	d.SubVec(a, b)
	return &d
}

// within returns the sum of the groups' scatters, times weight.
func (s sample) within(weight float64, groups ...[]int) *mat.SymDense {
	sw := mat.NewSymDense(s.x.Cols, nil)
	for _, rows := range groups {
		mean := s.mean(rows)
		for _, i := range rows {
			sw.SymRankOne(sw, weight, difference(s.row(i), mean))
		}
	}
	return sw
}

// eigen returns the rising eigenvalues, and their vectors as columns.
func eigen(a mat.Symmetric) ([]float64, *mat.Dense) {
	var e mat.EigenSym
	var vectors mat.Dense
	e.Factorize(a, true)
	e.VectorsTo(&vectors)
	return e.Values(nil), &vectors
}

// whitenedKernel diagonalises I + etaSw, and returns the inner product of rows under its inverse square root.
func (s sample) whitenedKernel(etaSw mat.Symmetric) func(i, j int) float64 {
	values, vectors := eigen(etaSw)
	var z mat.Dense
	z.Mul(mat.NewDense(s.x.Rows, s.x.Cols, s.x.Data), vectors)
	z.Apply(func(_, j int, v float64) float64 { return v / math.Sqrt(1+values[j]) }, &z)
	return func(i, j int) float64 { return floats.Dot(z.RawRowView(i), z.RawRowView(j)) }
}

// plainSVM returns the probes' decision values under the given kernel.
func (s sample) plainSVM(t rapid.TB, k func(i, j int) float64, sides [2][]int, cost float64) (values []float64) {
	rows := slices.Concat(sides[0], sides[1])
	q := linalg.New(len(rows), len(rows))
	for i, a := range rows {
		for j, b := range rows {
			q.Set(i, j, k(a, b))
		}
	}
	problem := svm.Problem{Rows: len(rows), To: len(sides[0]), Cost: cost}
	solution := must[svm.Solution](t)(new(svm.Solver).Dense(context.Background(), q, problem))
	for _, probe := range s.probes {
		value := solution.Bias
		for i, row := range rows {
			value += solution.Coef[i] * k(row, probe)
		}
		values = append(values, value)
	}
	return values
}

// criterion returns gg' - c Sw, and g.
func (s sample) criterion(sides [2][]int, c float64) (*mat.SymDense, *mat.VecDense) {
	a, g := s.within(-c, sides[0], sides[1]), difference(s.mean(sides[0]), s.mean(sides[1]))
	a.SymRankOne(a, 1, g)
	return a, g
}

// midway returns the probes' values along the unit vector of w, from midway between the sides' means towards the first.
func (s sample) midway(sides [2][]int, w mat.Vector) (values []float64) {
	first, second := mat.Dot(w, s.mean(sides[0])), mat.Dot(w, s.mean(sides[1]))
	for _, probe := range s.probes {
		values = append(values, (mat.Dot(w, s.row(probe))-(first+second)/2)/math.Copysign(mat.Norm(w, 2), first-second))
	}
	return values
}

func checkClose(t rapid.TB, got, want []float64, tolerance float64) {
	t.Helper()
	if !floats.EqualApprox(got, want, tolerance) {
		t.Fatalf("got %.6g\nwant %.6g", got, want)
	}
}
