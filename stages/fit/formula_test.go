package fit_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit"
)

// sample is random rows in classes, with the literal d x d formulas beside them. The rows after the labelled ones are probes.
type sample struct {
	x       *mat.Dense
	labels  []int
	classes int
}

func drawSample(t *rapid.T, cols *rapid.Generator[int]) sample {
	const probes = 3
	sizes := rapid.SliceOfN(rapid.IntRange(1, 6), 1, 5).Draw(t, "sizes")
	s := sample{classes: len(sizes) + 1}
	for class, n := range append(sizes, 4) {
		s.labels = append(s.labels, slices.Repeat([]int{class}, n)...)
	}
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	s.x = mat.NewDense(len(s.labels)+probes, cols.Draw(t, "cols"), nil)
	s.x.Apply(func(_, j int, _ float64) float64 { return 3 + random.NormFloat64()*float64(1+j%4) }, s.x)
	return s
}

// maybeWithTwins may copy a row into another class, which makes the Gram matrix more singular.
func (s sample) maybeWithTwins(t *rapid.T) sample {
	if rapid.Bool().Draw(t, "twins") {
		s.x.SetRow(len(s.labels)-1, s.x.RawRowView(0))
	}
	return s
}

func (s sample) cols() int { return s.x.RawMatrix().Cols }

func (s sample) probes() []int { return stages.Span(len(s.labels), s.x.RawMatrix().Rows) }

func (s sample) problem(t check) *fit.Problem {
	p, err := fit.NewProblem(stages.FromMatrix(stages.Matrix(s.x.RawMatrix())), stages.Span(0, len(s.labels)), s.labels)
	succeed(t, err)
	return p
}

// mean returns the mean of x's rows in a class, or of all the training rows if class is negative.
func (s sample) mean(x *mat.Dense, class int) []float64 {
	sum, n := make([]float64, x.RawMatrix().Cols), 0.0
	for i, label := range s.labels {
		if class < 0 || label == class {
			floats.Add(sum, x.RawRowView(i))
			n++
		}
	}
	floats.Scale(1/n, sum)
	return sum
}

func minus(a, b []float64) *mat.VecDense {
	return mat.NewVecDense(len(a), floats.SubTo(make([]float64, len(a)), a, b))
}

func (s sample) scatters() (sw, sb *mat.Dense) {
	sw, sb = mat.NewDense(s.cols(), s.cols(), nil), mat.NewDense(s.cols(), s.cols(), nil)
	for i, class := range s.labels {
		residual, gap := minus(s.x.RawRowView(i), s.mean(s.x, class)), minus(s.mean(s.x, class), s.mean(s.x, -1))
		sw.RankOne(sw, 1, residual, residual)
		sb.RankOne(sb, 1, gap, gap)
	}
	return sw, sb
}

// mix returns alpha a + beta b.
func mix(alpha float64, a mat.Matrix, beta float64, b mat.Matrix) *mat.Dense {
	var sum mat.Dense
	sum.Apply(func(i, j int, v float64) float64 { return alpha*v + beta*b.At(i, j) }, a)
	return &sum
}

func times(factors ...mat.Matrix) *mat.Dense {
	var product mat.Dense
	product.Product(factors...)
	return &product
}

func (s sample) identity() mat.Matrix {
	return mat.NewDiagDense(s.cols(), slices.Repeat([]float64{1}, s.cols()))
}

// eigenvectors returns the top n of a symmetric matrix as columns, best first, and all the eigenvalues.
func eigenvectors(t check, a *mat.Dense, n int) (*mat.Dense, []float64) {
	var eigen mat.EigenSym
	if !eigen.Factorize(mat.NewSymDense(a.RawMatrix().Rows, mix(-1, a, 0, a).RawMatrix().Data), true) {
		t.Fatalf("no eigenvectors of %v", a)
	}
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	values := eigen.Values(nil)
	floats.Scale(-1, values)
	return mat.DenseCopyOf(vectors.Slice(0, len(values), 0, n)), values
}

// ledoitWolf is their definition: the mean squared error of the covariance, over its squared distance from the sphere.
func (s sample) ledoitWolf(sw *mat.Dense) float64 {
	n := float64(len(s.labels))
	var noise float64
	for i, class := range s.labels {
		residual := minus(s.x.RawRowView(i), s.mean(s.x, class))
		noise += math.Pow(mat.Norm(mix(1, times(residual, residual.T()), -1/n, sw), 2)/n, 2)
	}
	distance := math.Pow(mat.Norm(mix(1/n, sw, -sw.Trace()/n/float64(s.cols()), s.identity()), 2), 2)
	if s.cols() == 1 {
		return 1
	}
	return min(max(noise/distance, 1e-6), 1)
}

// agrees checks every variant's scores against a plain search among the rows' coordinates z.
func (s sample) agrees(t *rapid.T, text string, z *mat.Dense) *fit.Model {
	p, variants := s.problem(t), specs(t, text+":rule=sample,mean:metric=euclidean,cosine")
	m := fitted(t, variants[0], p)
	for v, got := range verdicts(t.Context(), t, m, p, s.probes(), variants) {
		variant, coordinates := variants[v], z
		if strings.Contains(text, "dims") {
			rows, cols := z.Dims()
			dims := min(cols, variant.Int("dims"))
			coordinates = mat.DenseCopyOf(z.Slice(0, rows, 0, dims))
			if m.Dims(variant) != dims {
				t.Fatalf("%s uses %d discriminants, want %d", variant, m.Dims(variant), dims)
			}
		}
		if variant.Name() == "ridge" && min(s.classes-1, s.cols()) == 1 {
			variant = variant.With("metric", "euclidean")
		}
		for i, probe := range s.probes() {
			if want := s.search(coordinates, probe, variant); !floats.EqualApprox(got[i].Scores, want, 1e-6) {
				t.Fatalf("%s scores row %d as %v, want %v", variants[v], probe, got[i].Scores, want)
			}
		}
	}
	return m
}

func (s sample) search(z *mat.Dense, probe int, variant stages.Spec) []float64 {
	scores, centre := slices.Repeat([]float64{math.Inf(-1)}, s.classes), s.mean(z, -1)
	for i, class := range s.labels {
		point := z.RawRowView(i)
		if variant.Text("rule") == "mean" {
			point = s.mean(z, class)
		}
		distance := floats.Distance(z.RawRowView(probe), point, 2)
		a, b := minus(z.RawRowView(probe), centre), minus(point, centre)
		if variant.Text("metric") == "cosine" {
			distance = 1 - mat.Dot(a, b)/a.Norm(2)/b.Norm(2)
		}
		scores[class] = max(scores[class], -distance)
	}
	return scores
}

// anyWidth gives tall samples and wide ones.
var anyWidth = rapid.OneOf(rapid.IntRange(1, 8), rapid.IntRange(9, 36))

func TestNearestIsAPlainSearch(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		s := drawSample(t, anyWidth)
		s.agrees(t, "nearest", s.x)
	})
}

func TestLDASolvesItsEigenproblem(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		s := drawSample(t, anyWidth).maybeWithTwins(t)
		choices := []string{"auto", "0.001", "0.5", "0.99", "0.999999", "1"}
		if s.cols() < len(s.labels)-s.classes {
			choices = append(choices, "0")
		}
		text := "lda:dims=1,2,99:shrink=" + rapid.SampledFrom(choices).Draw(t, "shrink")
		sw, sb := s.scatters()
		shrink := specs(t, text)[0].Float("shrink")
		if strings.HasSuffix(text, "auto") {
			shrink = s.ledoitWolf(sw)
		}
		whiten, values := eigenvectors(t, mix(1-shrink, sw, shrink*sw.Trace()/float64(s.cols()), s.identity()), s.cols())
		whiten.Apply(func(_, j int, v float64) float64 { return v / math.Sqrt(values[j]) }, whiten)
		top, _ := eigenvectors(t, times(whiten.T(), sb, whiten), min(s.classes-1, s.cols()))
		w := times(whiten, top)
		unscaled := mat.DenseCopyOf(w)
		w.Apply(func(_, j int, v float64) float64 { return v / mat.Norm(unscaled.ColView(j), 2) }, w)
		m := s.agrees(t, text, times(s.x, w))

		directions, err := m.Directions(t.Context(), s.problem(t), 1)
		succeed(t, err)
		if cos := floats.Dot(directions.Row(0), mat.Col(nil, 0, w)); directions.Rows != 1 || math.Abs(math.Abs(cos)-1) > 1e-6 {
			t.Fatalf("the first direction is %v, want %v", directions, mat.Col(nil, 0, w))
		}
	})
}

func TestMSDSolvesItsEigenproblemInTheSpan(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		s := drawSample(t, anyWidth).maybeWithTwins(t)
		c := rapid.SampledFrom([]float64{0, 0.5, 10, 1000}).Draw(t, "c")
		sw, sb := s.scatters()
		rank := len(s.labels) - 1
		if slices.Equal(s.x.RawRowView(0), s.x.RawRowView(rank)) {
			rank--
		}
		span, _ := eigenvectors(t, mix(1, sw, 1, sb), min(s.cols(), rank))
		top, values := eigenvectors(t, times(span.T(), mix(1, sb, -c, sw), span), min(s.classes-1, s.cols()))
		m := s.agrees(t, fmt.Sprint("msd:dims=1,2,99:c=", c), times(s.x, span, top))
		if got := m.Weights["eigenvalues"].Data; !floats.EqualApprox(got, values[:len(got)], 1e-6) {
			t.Fatalf("the eigenvalues are %v, want %v", got, values)
		}
	})
}

// A constant feature makes this problem wide, so its span is found another way, and in several bands of rows.
func TestMSDOfManyRowsIsTheSameWideAndTall(t *testing.T) {
	t.Parallel()
	const rows = 520
	random, wide := rand.New(rand.NewPCG(1, 0)), sample{x: mat.NewDense(rows, rows+1, nil), classes: 4}
	for i := range rows {
		wide.labels = append(wide.labels, i*wide.classes/rows)
		for j := range rows {
			wide.x.Set(i, j, random.NormFloat64())
		}
	}
	tall, spec := wide, specs(t, "msd")[0]
	tall.x = mat.DenseCopyOf(wide.x.Slice(0, rows, 0, rows))
	got, want := fitted(t, spec, wide.problem(t)).Weights["eigenvalues"].Data, fitted(t, spec, tall.problem(t)).Weights["eigenvalues"].Data
	if len(got) != 3 || !floats.EqualApprox(got, want, 1e-8) {
		t.Errorf("the eigenvalues are %v when wide, and %v when tall", got, want)
	}
}

func TestRidgeIsRegressionOnTheIndicators(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		s := drawSample(t, anyWidth).maybeWithTwins(t)
		lambda := rapid.SampledFrom([]float64{0.001, 0.3, 50}).Draw(t, "lambda")
		centred, y := mat.NewDense(len(s.labels), s.cols(), nil), mat.NewDense(len(s.labels), s.classes, nil)
		for i, class := range s.labels {
			centred.SetRow(i, minus(s.x.RawRowView(i), s.mean(s.x, -1)).RawVector().Data)
			y.Set(i, class, 1)
		}
		total := times(centred.T(), centred)
		var w mat.Dense
		succeed(t, w.Solve(mix(1, total, lambda*total.Trace()/float64(len(s.labels)), s.identity()), times(centred.T(), y)))
		s.agrees(t, fmt.Sprint("ridge:lambda=", lambda), times(s.x, &w))
	})
}

// Constant features make a tall problem wide and change nothing else, except that LDA shrinks towards tr Sw / d.
func TestTheWideFormEqualsTheTallForm(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		tall := drawSample(t, rapid.IntRange(1, 5))
		wide, rows := tall, tall.x.RawMatrix().Rows
		wide.x = new(mat.Dense)
		wide.x.Augment(tall.x, mat.NewDense(rows, 40, slices.Repeat([]float64{0.7}, rows*40)))
		odds := float64(wide.cols()) / float64(tall.cols())
		for tallText, wideText := range map[string]string{
			"nearest": "nearest", "msd": "msd", "ridge": "ridge", "lda:shrink=0.5": fmt.Sprint("lda:shrink=", odds/(1+odds)),
		} {
			evidence := func(s sample, text string) (all []float64) {
				p, variants := s.problem(t), specs(t, text+":metric=euclidean,cosine")
				for _, v := range slices.Concat(verdicts(t.Context(), t, fitted(t, variants[0], p), p, s.probes(), variants)...) {
					all = append(all, v.Evidence...)
				}
				return all
			}
			if got, want := evidence(wide, wideText), evidence(tall, tallText); !floats.EqualApprox(got, want, 1e-5) {
				t.Fatalf("%s scores %v when wide, and %v when tall", tallText, got, want)
			}
		}
	})
}

func TestClassSVDComparesDiagonals(t *testing.T) {
	t.Parallel()
	f := wideFold
	p, variants := f.problem(t, f.pixels()), specs(t, "classsvd:dims=4,1,39")
	got := verdicts(t.Context(), t, fitted(t, variants[0], p), p, f.probes, variants)
	x := f.matrix(t)
	image := func(row int) *mat.Dense { return mat.NewDense(large.Height, large.Width, x.Row(row)) }
	for class := range p.Classes {
		mean := mat.NewDense(large.Height, large.Width, nil)
		for _, row := range f.train[5*class:][:5] {
			mean = mix(1, mean, 0.2, image(row))
		}
		var svd mat.SVD
		var u, v mat.Dense
		svd.Factorize(mean, mat.SVDThin)
		svd.UTo(&u)
		svd.VTo(&v)
		for i, probe := range f.probes {
			block := times(u.T(), image(probe), &v)
			for k, variant := range variants {
				var want float64
				for j, value := range svd.Values(nil)[:min(variant.Int("dims"), large.Width)] {
					want = math.Hypot(want, block.At(j, j)-value)
				}
				if score := got[k][i].Scores[class]; math.Abs(score+want) > 1e-9 {
					t.Errorf("%s scores probe %d for class %d as %g, want %g", variant, i, class, score, -want)
				}
			}
		}
	}
}
