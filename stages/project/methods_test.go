package project

import (
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/testenv"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load"
)

func distance(m stages.Matrix, i, j int) float64 { return floats.Distance(m.Row(i), m.Row(j), 2) }

// U and V are orthogonal, so on square images the whole of U'AV only turns the space, whatever the mean's rank.
func TestFullBlockKeepsDistances(t *testing.T) {
	full := parseSpecs(t, "meansvd:k=1..24")
	rapid.Check(t, func(r *rapid.T) {
		side, white := rapid.IntRange(1, len(full)).Draw(r, "side"), rapid.SampledFrom([]int{1, 255, 65535}).Draw(r, "white")
		images := noiseImages(rapid.Uint64().Draw(r, "seed"), 5, stages.Size{Width: side, Height: side}, white)
		flatRows, level := rapid.IntRange(0, side).Draw(r, "flat rows"), rapid.IntRange(0, white).Draw(r, "level")
		for p := range 3 * flatRows * side {
			images[p%3].SetSample(p/3, level)
		}
		x := stages.FromImages(images)
		result := LearnAll(t.Context(), full[side-1:side], x, Training{Rows: []int{0, 1, 2}}, stages.Span(0, 5))[0]
		if result.Err != nil {
			r.Fatal(result.Err)
		}
		values, _ := x.Gather(t.Context(), stages.Span(0, 5))
		for i := range 4 {
			if got, want := distance(result.Features, i, 4), distance(values, i, 4); !(math.Abs(got-want) < 1e-12) {
				r.Fatalf("images %d and 4 are %v apart, but their features %v", i, want, got)
			}
		}
	})
}

func TestMeanImageProjectsToItsSingularValues(t *testing.T) {
	x, only := stages.FromImages(noiseImages(1, 1, stages.Size{Width: 9, Height: 14}, 255)), []int{0}
	r := LearnAll(t.Context(), parseSpecs(t, "meansvd:k=9:keep=diagonal", "singular:k=9"), x, Training{Rows: only}, only)
	wantNear(t, "diagonal", r[0].Features, r[1].Features, 1e-13)
}

func TestOneFailureKeepsTheRestOfASweep(t *testing.T) {
	r := LearnAll(t.Context(), parseSpecs(t, "meansvd:k=3,20,19", "singular"), samples["8-bit"](1), suiteTrain, everyRow)
	if r[0].Features.Cols != 9 || r[2].Features.Cols != 361 {
		t.Errorf("got %d and %d columns, with errors %v and %v", r[0].Features.Cols, r[2].Features.Cols, r[0].Err, r[2].Err)
	}
	for i, remedy := range map[int]string{1: "use meansvd:k=19 or less", 3: "use singular:k=19 or less"} {
		if r[i].Err == nil || !strings.Contains(r[i].Err.Error(), remedy) {
			t.Errorf("got %v, want it to say %q", r[i].Err, remedy)
		}
	}
}

func TestNumberOfAxes(t *testing.T) {
	// Along the three columns, these rows' variances are as 9 : 4 : 1.
	x := stages.FromMatrix(linalg.Wrap(6, 3, []float64{3, 0, 0, -3, 0, 0, 0, 2, 0, 0, -2, 0, 0, 0, 1, 0, 0, -1}))
	train := Training{Rows: stages.Span(0, 6), Classes: 4}
	for text, want := range map[string]int{
		"pca:energy=0.01": 1, "pca:energy=0.64": 1, "pca:energy=0.65": 2, "pca:energy=0.92": 2, "pca:energy=0.93": 3, "pca:energy=1": 3,
		"pca:dims=2": 2, "pca:dims=3": 3, "pca:dims=4": 3, "fisherfaces": 2,
	} {
		b, features := learnAndApply(t.Context(), t, parseSpecs(t, text)[0], x, train, train.Rows)
		if features.Cols != want || (len(b.Notes) > 0) != (text == "pca:dims=4") {
			t.Errorf("%s: got %d axes and notes %q, want %d", text, features.Cols, b.Notes, want)
		}
	}
	if _, err := Parse("pca:dims=3:energy=0.5"); err == nil {
		t.Error("dims and energy were accepted together")
	}
	train.Classes = 6
	if _, err := Learn(t.Context(), parseSpecs(t, "fisherfaces")[0], x, train); err == nil ||
		!strings.Contains(err.Error(), "more different training images than classes") {
		t.Errorf("one image a class: got %v", err)
	}
}

func TestIdenticalRows(t *testing.T) {
	for _, size := range []stages.Size{{Width: 3, Height: 3}, {Width: 30, Height: 20}} {
		images := stages.FromImages(slices.Repeat(noiseImages(1, 1, size, 255), suiteRows))
		values, _ := images.Gather(t.Context(), everyRow)
		for _, x := range []*stages.Features{images, stages.FromMatrix(values)} {
			if _, err := Learn(t.Context(), parseSpecs(t, "pca")[0], x, suiteTrain); err == nil ||
				!strings.Contains(err.Error(), "do not differ") {
				t.Errorf("pca at %s: got %v", size, err)
			}
		}
		_, features := learnAndApply(t.Context(), t, parseSpecs(t, "table")[0], stages.FromMatrix(values), suiteTrain, everyRow)
		wantNear(t, "a constant table", features, values, 0)
	}
}

func TestTablesComeOutAtUnitVariance(t *testing.T) {
	for cols, center := range map[int]float64{12: 5, 90: 0.02, 91: 5} {
		for _, unit := range []float64{1e-100, 1, 1e100} {
			values := noiseTable(1, suiteRows, cols, center)
			floats.Scale(unit, values.Data)
			for _, s := range parseSpecs(t, "table", "pca:energy=1") {
				_, features := learnAndApply(t.Context(), t, s, stages.FromMatrix(values), suiteTrain, suiteTrain.Rows)
				total, columns := 0.0, features.Transposed()
				for j := range columns.Rows {
					total += stat.PopVariance(columns.Row(j), nil)
				}
				wantNear(t, s.String()+"'s mean variance", linalg.Vector(total/float64(cols)), linalg.Vector(1), 1e-9)
			}
		}
	}
}

func TestMeanIsExactOnAnyWorkers(t *testing.T) {
	for _, whites := range [][]int{{255}, {65535}, {255, 100, 1023, 1}} {
		images := noiseImages(1, 26, stages.Size{Width: 301, Height: 299}, whites...)
		rows := stages.Span(0, 25) // two tasks
		mean := func(workers int, images stages.ImageList, rows []int) stages.Matrix {
			mean, err := Mean(parallel.WithWorkers(t.Context(), workers), stages.FromImages(images), rows)
			if err != nil {
				t.Fatal(err)
			}
			return linalg.Vector(mean...)
		}
		got := mean(8, images, rows)
		wantNear(t, "on one worker", mean(1, images, rows), got, 0)
		wantNear(t, "every row twice", mean(1, images, slices.Concat(rows, rows)), got, 1e-15)
		want, values := stages.NewMatrix(1, got.Cols), make([]float64, got.Cols)
		for _, row := range rows {
			images[row].Values(values)
			floats.AddScaled(want.Data, 1.0/25, values)
		}
		wantNear(t, "in floating point", got, want, 1e-14)
	}
}

// generated is many images that exist only in the reader's buffer. It notes the most memory in use while the last is read.
type generated struct {
	image stages.Gray
	n     int
	peak  uint64
}

func (g *generated) Len() int          { return g.n }
func (g *generated) Size() stages.Size { return g.image.Size }

func (g *generated) Read(i int, buf *[]byte) (stages.Gray, error) {
	if i == g.n-1 {
		g.peak = max(g.peak, liveBytes())
	}
	image := grayIn(buf, g.image.Size, g.image.Max)
	copy(image.Pix, g.image.Pix)
	return image, nil
}

func liveBytes() uint64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

func TestMeanSVDStreamsItsImages(t *testing.T) {
	images := &generated{image: noiseImages(1, 1, stages.Size{Width: 92, Height: 112}, 255)[0], n: 3000}
	rows, before := stages.Span(0, images.n), liveBytes()
	learnAndApply(parallel.WithWorkers(t.Context(), 2), t, parseSpecs(t, "meansvd:k=3")[0], stages.FromImages(images),
		Training{Rows: rows[600:]}, rows)
	if all := uint64(images.n * images.Size().Pixels()); images.peak == 0 || images.peak > before+all/4 {
		t.Errorf("memory went from %d to %d bytes, for images of %d", before, images.peak, all)
	}
}

func TestRegisterRefusesATakenName(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("a second pca was accepted")
		}
	}()
	Register(pca)
}

func orl(t testing.TB) stages.Images {
	_, images, err := load.Load(t.Context(), testenv.Shared(t, "data/orl"), load.Options{}, stages.Size{})
	if err != nil {
		t.Fatal(err)
	}
	return images
}

// The values are NumPy's, in magnitude, for ORL's last image when each person's first five train.
func TestORLAgreesWithNumPy(t *testing.T) {
	x := stages.FromImages(orl(t))
	train := Training{Rows: slices.DeleteFunc(stages.Span(0, 400), func(row int) bool { return row%10 >= 5 }), Classes: 40}
	for text, want := range map[string]map[int]float64{
		"meansvd":                    {0: 47.852025847500, 1: 0.024913131863, 7: 0.808812784024, 23: 0.611269651908, 48: 0.015761019174},
		"meansvd:k=92:keep=diagonal": {1: 2.035858252154, 40: 0.001095236709, 91: 0.006586370830},
		"singular:k=92":              {0: 48.776944375099, 38: 0.268486473583, 91: 0.018514044237},
		"pca:dims=199":               {0: 1.246837521457, 1: 2.267201934457, 50: 0.524981447432, 198: 0.002614118422},
		"fisherfaces":                {159: 0.315504434164},
	} {
		_, features := learnAndApply(t.Context(), t, parseSpecs(t, text)[0], x, train, []int{399})
		for column, value := range want {
			wantNear(t, text, linalg.Vector(math.Abs(features.At(0, column))), linalg.Vector(value), 1e-10)
		}
	}
}

func BenchmarkLeaveOneOutFold(b *testing.B) {
	x, specs := stages.FromImages(noiseImages(1, 400, stages.Size{Width: 92, Height: 112}, 255)), parseSpecs(b, "meansvd")
	ctx, rows := parallel.WithWorkers(b.Context(), 1), stages.Span(0, 400)
	for b.Loop() {
		learnAndApply(ctx, b, specs[0], x, Training{Rows: rows[1:]}, rows)
	}
}
