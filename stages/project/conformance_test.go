package project

import (
	"bytes"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/stages"
)

// grids gives the settings to try, where a method's defaults alone would not do.
var grids = map[string][]string{
	"meansvd":  {"meansvd:k=1,3,9:keep=block,diagonal"},
	"2dpca":    {"2dpca:k=1,4,16"},
	"kpca":     {"kpca:kernel=rbf,poly,linear:dims=2,500", "kpca"},
	"lpp":      {"lpp:dims=1,3,9:energy=0.9,1", "lpp"},
	"table":    {"table", "table:dims=3,500"},
	"singular": {"singular:k=2,9"},
	"pca":      {"pca:dims=1,7,500", "pca:energy=0.5,1", "pca:skip=2:whiten=true:dims=3,6", "pca:skip=1:energy=0.5,0.9"},
}

func parseSpecs(t testing.TB, texts ...string) (specs []stages.Spec) {
	t.Helper()
	for _, text := range texts {
		chains, err := Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		specs = append(specs, slices.Concat(chains...)...)
	}
	return specs
}

// noiseImages returns n images that take the given whites in turn.
func noiseImages(seed uint64, n int, size stages.Size, whites ...int) stages.ImageList {
	random, images := rand.New(rand.NewPCG(seed, 0)), make(stages.ImageList, n)
	for i := range images {
		images[i] = stages.NewGray(size, whites[i%len(whites)])
		for p := range size.Pixels() {
			images[i].SetSample(p, random.IntN(images[i].Max+1))
		}
	}
	return images
}

func noiseTable(seed uint64, rows, cols int, center float64) stages.Matrix {
	m, random := stages.NewMatrix(rows, cols), rand.New(rand.NewPCG(seed, 0))
	for i := range m.Data {
		m.Data[i] = center + 0.01*random.NormFloat64()
	}
	return m
}

// The suite's fold has 40 rows, and holds out every fourth.
const suiteRows = 40

func isHeldOut(row int) bool { return row%4 == 1 }

var (
	everyRow   = stages.Span(0, suiteRows)
	suiteTrain = Training{
		Rows: slices.DeleteFunc(slices.Clone(everyRow), isHeldOut), Labels: slices.Repeat(stages.Span(0, 5), 6), Classes: 5,
	}
)

// sample makes an input whose held-out rows, and no others, depend on the seed.
type sample func(seed uint64) *stages.Features

func imageSample(size stages.Size, whites ...int) sample {
	return func(seed uint64) *stages.Features {
		images, others := noiseImages(0, suiteRows, size, whites...), noiseImages(seed, suiteRows, size, whites...)
		if seed > 1 { // the held-out images' depth must not matter either
			others = noiseImages(seed, suiteRows, size, 4095)
		}
		for row := range images {
			if isHeldOut(row) {
				images[row] = others[row]
			}
		}
		return stages.FromImages(images)
	}
}

func tableSample(cols int, center float64) sample {
	return func(seed uint64) *stages.Features {
		m, others := noiseTable(0, suiteRows, cols, center), noiseTable(seed, suiteRows, cols, center)
		for row := range m.Rows {
			if isHeldOut(row) {
				copy(m.Row(row), others.Row(row))
			}
		}
		return stages.FromMatrix(m)
	}
}

var samples = map[string]sample{
	"8-bit":                          imageSample(stages.Size{Width: 19, Height: 26}, 255),
	"16-bit":                         imageSample(stages.Size{Width: 21, Height: 16}, 65535),
	"mixed":                          imageSample(stages.Size{Width: 17, Height: 17}, 255, 100, 1023),
	"tall table":                     tableSample(12, 5),
	"wide table":                     tableSample(90, 0.02),
	"wide table far from the origin": tableSample(90, 5),
}

func learnAndApply(
	ctx context.Context, t testing.TB, s stages.Spec, x *stages.Features, train Training, rows []int,
) (*Basis, stages.Matrix) {
	t.Helper()
	b, err := Learn(ctx, s, x, train)
	if err != nil {
		t.Fatalf("%s: %v", s, err)
	}
	features, err := b.Apply(ctx, x, train.Rows, rows)
	if err != nil {
		t.Fatalf("%s: %v", s, err)
	}
	return b, features
}

func encode(w stages.Weights) []byte {
	data, _ := w.AppendBinary(nil) // it cannot fail
	return data
}

func wantNear(t testing.TB, what string, got, want stages.Matrix, tolerance float64) {
	t.Helper()
	if got.Rows != want.Rows || got.Cols != want.Cols {
		t.Fatalf("%s: got %dx%d, want %dx%d", what, got.Rows, got.Cols, want.Rows, want.Cols)
	}
	for at := range got.Rows * got.Cols {
		if i, j := at/got.Cols, at%got.Cols; !(math.Abs(got.At(i, j)-want.At(i, j)) <= tolerance) {
			t.Fatalf("%s: (%d, %d) is %v, want %v", what, i, j, got.At(i, j), want.At(i, j))
		}
	}
}

func TestEveryMethodConforms(t *testing.T) {
	t.Parallel()
	for _, m := range methods {
		if m.Scripted { // the tests in internal/e2e have scripts to give it
			continue
		}
		texts := grids[m.Name]
		if texts == nil {
			texts = []string{m.Name}
		}
		specs := parseSpecs(t, texts...)
		for name, input := range samples {
			t.Run(m.Name+"/"+name, func(t *testing.T) {
				x := input(1)
				if isTable := x.Images() == nil; isTable && m.Takes == OnlyImages || !isTable && m.Takes == OnlyTables {
					remedy := map[bool]string{true: "--shape WxH", false: "path=FILE"}[isTable]
					if _, err := Learn(t.Context(), specs[0], x, suiteTrain); err == nil || !strings.Contains(err.Error(), remedy) {
						t.Fatalf("got %v, want a refusal that names %s", err, remedy)
					}
					return
				}
				together := LearnAll(parallel.WithWorkers(t.Context(), 8), specs, input(1).KeepGram(1<<20), suiteTrain, everyRow)
				for i, s := range specs {
					conform(t, s, input, together[i])
				}
			})
		}
	}
}

func conform(t *testing.T, s stages.Spec, input sample, together Result) {
	ctx, x, train := parallel.WithWorkers(t.Context(), 1), input(1), suiteTrain.Rows
	b, features := learnAndApply(ctx, t, s, x, suiteTrain, everyRow)
	apply := func(b *Basis, train, rows []int) stages.Matrix {
		features, err := b.Apply(ctx, x, train, rows)
		if err != nil {
			t.Fatalf("%s: %v", s, err)
		}
		return features
	}
	_, cols := x.Shape()
	if most := Columns(s, sizeOf(x), cols, len(train), suiteTrain.Classes); features.Cols < 1 || features.Cols > most ||
		!features.Finite() {
		t.Fatalf("%s: got %d columns, want 1 to %d, all finite", s, features.Cols, most)
	}

	if together.Err != nil || !bytes.Equal(encode(together.Basis.Weights), encode(b.Weights)) ||
		!slices.Equal(together.Basis.Notes, b.Notes) {
		t.Fatalf("%s: LearnAll on 8 workers learned another basis (error %v)", s, together.Err)
	}
	wantNear(t, s.String()+" from LearnAll on 8 workers", together.Features, features, 0)

	for seed := uint64(1); seed <= 2; seed++ {
		if again, _ := learnAndApply(ctx, t, s, input(seed), suiteTrain, nil); !bytes.Equal(encode(again.Weights), encode(b.Weights)) {
			t.Errorf("%s: the basis changed with held-out rows from seed %d", s, seed)
		}
	}

	loaded := &Basis{Spec: s}
	if err := loaded.Weights.UnmarshalBinary(encode(b.Weights)); err != nil {
		t.Fatal(err)
	}
	wantNear(t, s.String()+" saved and loaded", apply(loaded, train, everyRow), features, 0)
	for _, row := range []int{0, 13, suiteRows - 1} {
		wantNear(t, s.String()+" on one row", apply(b, train, []int{row}), features.RowRange(row, row+1), 0)
	}

	alone, err := b.Standalone(ctx, x, train)
	if err != nil {
		t.Fatal(err)
	}
	wantNear(t, s.String()+" standing alone", apply(alone, nil, everyRow), features, 1e-9)

	if IsView(s) {
		viewed, err := methodOf(s).View(b, x).Gather(ctx, everyRow)
		if err != nil {
			t.Fatal(err)
		}
		wantNear(t, s.String()+" as a view", viewed, features, 0)
	}

	conformPictures(t, b, x, features)

	stopped, stop := context.WithCancel(ctx)
	stop()
	if r := LearnAll(stopped, []stages.Spec{s, s}, x, suiteTrain, everyRow); !errors.Is(r[1].Err, context.Canceled) {
		t.Errorf("%s: got %v once cancelled", s, r[1].Err)
	}
}

// conformPictures checks that the pictures are what they claim: their products with a difference of two images are its features.
func conformPictures(t *testing.T, b *Basis, x *stages.Features, features stages.Matrix) {
	const n = 5
	pictures, err := b.Pictures(t.Context(), x, suiteTrain.Rows, n)
	if err != nil {
		t.Fatal(err)
	}
	want := 0
	if methodOf(b.Spec).Unproject != nil && x.Images() != nil && !IsView(b.Spec) {
		want = min(n, features.Cols)
	}
	if pictures.Rows != want {
		t.Fatalf("%s: got %d pictures, want %d", b.Spec, pictures.Rows, want)
	}
	pair, _ := x.Gather(t.Context(), []int{0, 1})
	for i := range pictures.Rows {
		got := linalg.Dot(pictures.Row(i), pair.Row(0)) - linalg.Dot(pictures.Row(i), pair.Row(1))
		wantNear(t, b.Spec.String()+" through its picture", linalg.Vector(got), linalg.Vector(features.At(0, i)-features.At(1, i)), 1e-10)
	}
}

func TestEveryMethodRefusesNaNAndInf(t *testing.T) {
	t.Parallel()
	for _, m := range methods {
		if m.Takes == OnlyImages || m.Scripted {
			continue
		}
		for _, bad := range []float64{math.NaN(), math.Inf(-1)} {
			for _, row := range []int{0, 1} { // a training row, and a held-out one
				values := noiseTable(1, suiteRows, 12, 0)
				values.Set(row, 3, bad)
				for n := 1; n <= 2; n++ {
					r := LearnAll(t.Context(), slices.Repeat(parseSpecs(t, m.Name), n), stages.FromMatrix(values), suiteTrain, everyRow)
					if r[0].Err == nil || !strings.Contains(r[0].Err.Error(), "NaN or Inf") {
						t.Errorf("%s with %v in row %d: got %v", m.Name, bad, row, r[0].Err)
					}
				}
			}
		}
	}
}

func TestEveryLearnedBasisRefusesOtherInput(t *testing.T) {
	t.Parallel()
	for _, m := range methods {
		if m.Learn == nil || m.Scripted {
			continue
		}
		first, second := samples["8-bit"](1), samples["mixed"](1)
		if m.Takes == OnlyTables {
			first, second = samples["tall table"](1), samples["wide table"](1)
		}
		s := parseSpecs(t, m.Name)[0]
		b, _ := learnAndApply(t.Context(), t, s, first, suiteTrain, nil)
		alone, err := b.Standalone(t.Context(), first, suiteTrain.Rows)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := alone.Apply(t.Context(), second, nil, everyRow); err == nil {
			t.Errorf("%s accepted input of another shape", s)
		}
		if _, err := (&Basis{Spec: s}).Apply(t.Context(), first, nil, everyRow); err == nil {
			t.Errorf("%s accepted empty weights", s)
		}
		if _, err := Learn(t.Context(), s, first, Training{}); errors.Is(err, errNoTraining) == OnlyScales(s) {
			t.Errorf("%s with no training rows: got %v", s, err)
		}
	}
}
