package project_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/project"
)

// grayOf returns the image with the given rows of samples.
func grayOf(white int, rows ...[]int) stages.Gray {
	g := stages.NewGray(stages.Size{Width: len(rows[0]), Height: len(rows)}, white)
	for i, v := range slices.Concat(rows...) {
		g.SetSample(i, v)
	}
	return g
}

func samplesOf(t *testing.T, images stages.Images, i int) (samples []int) {
	t.Helper()
	g, err := images.Read(i, new([]byte))
	if err != nil {
		t.Fatal(err)
	}
	for j := range g.Pixels() {
		samples = append(samples, g.Sample(j))
	}
	return samples
}

func prepare(t *testing.T, text string, images stages.Images) stages.Images {
	t.Helper()
	chains, err := project.ParsePrep(text)
	if err != nil {
		t.Fatal(err)
	}
	return project.Prepare(chains[0], images)
}

func TestParsePrep(t *testing.T) {
	for text, want := range map[string]string{
		"none":                       "[]",
		"none+gamma+none":            "[gamma]",
		"gamma:power=0.5,2+equalize": "[gamma:power=0.5+equalize gamma:power=2+equalize]",
	} {
		if chains, err := project.ParsePrep(text); err != nil || fmt.Sprint(chains) != want {
			t.Errorf("%s gave %v, %v; want %s", text, chains, err, want)
		}
	}
	for text, want := range map[string]string{
		"equalise":          "equalize",
		"gamma:power=0":     "above 0",
		"tantriggs:inner=2": "less than outer",
		"gamma+":            "choose from",
	} {
		if _, err := project.ParsePrep(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave error %v; want one that says %q", text, err, want)
		}
	}
}

func TestPrepare(t *testing.T) {
	images := stages.ImageList{grayOf(100, []int{0, 4}, []int{36, 100})}
	for text, want := range map[string][]int{
		"gamma:power=0.5":        {0, 13107, 39321, 65535}, // 0, 1/5, 3/5, 1
		"equalize":               {0, 21845, 43690, 65535}, // 0, 1/3, 2/3, 1
		"equalize+gamma:power=2": {0, 7282, 29127, 65535},  // 0, 1/9, 4/9, 1
		"gamma:power=2+equalize": {0, 21845, 43690, 65535},
		"none":                   {0, 4, 36, 100},
	} {
		if got := samplesOf(t, prepare(t, text, images), 0); !slices.Equal(got, want) {
			t.Errorf("%s gave %v, want %v", text, got, want)
		}
	}
}

func TestTanTriggsReadsItsKeys(t *testing.T) {
	images := stages.ImageList{grayOf(255, []int{200, 10, 200, 255, 90, 130, 200, 200})}
	seen := map[string]string{}
	for _, keys := range []string{"", ":power=1", ":inner=0.5", ":outer=3", ":alpha=1", ":tau=2"} {
		samples := fmt.Sprint(samplesOf(t, prepare(t, "tantriggs"+keys, images), 0))
		if other, ok := seen[samples]; ok {
			t.Errorf("tantriggs%s and tantriggs%s both gave %s", keys, other, samples)
		}
		seen[samples] = keys
	}
}

func TestMirror(t *testing.T) {
	images := project.Mirror(stages.ImageList{
		grayOf(255, []int{1, 2, 3}, []int{4, 5, 6}),
		grayOf(65535, []int{258, 0, 65280}, []int{7, 8, 9}),
	})
	if images.Len() != 4 {
		t.Fatalf("got %d images, want 4", images.Len())
	}
	for i, want := range slices.Backward([][]int{
		{1, 2, 3, 4, 5, 6}, {258, 0, 65280, 7, 8, 9}, {3, 2, 1, 6, 5, 4}, {65280, 0, 258, 9, 8, 7},
	}) {
		if got := samplesOf(t, images, i); !slices.Equal(got, want) {
			t.Errorf("image %d is %v, want %v", i, got, want)
		}
	}
}

// Both views put their pixels in the caller's buffer, where the one beneath has just put its own.
func TestMirrorAndPrepareStackEitherWay(t *testing.T) {
	images, want := stages.ImageList{grayOf(255, []int{1, 2}, []int{3, 4})}, []int{21845, 0, 65535, 43690}
	for _, stack := range []stages.Images{project.Mirror(prepare(t, "equalize", images)), prepare(t, "equalize", project.Mirror(images))} {
		if got := samplesOf(t, stack, 1); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

type unreadableImages struct{ stages.ImageList }

func (unreadableImages) Read(int, *[]byte) (stages.Gray, error) {
	return stages.Gray{}, errors.ErrUnsupported
}

func TestReadErrorsPassThroughViewsAndTextures(t *testing.T) {
	x := stages.FromImages(project.Mirror(prepare(t, "gamma", unreadableImages{stages.ImageList{grayOf(255, []int{1})}})))
	chains, err := project.Parse("lbp+gabor")
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range chains[0] {
		if _, err := (&project.Basis{Spec: s}).Apply(t.Context(), x, nil, []int{1}); !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("%s gave error %v", s, err)
		}
	}
	if _, err := project.Combine(t.Context(), chains[0], []project.Part{{Features: x}, {Features: x}}, []int{0}); !errors.Is(err,
		errors.ErrUnsupported) {
		t.Errorf("Combine gave error %v", err)
	}
}

func TestJoin(t *testing.T) {
	chains, err := project.Parse("table:weight=25+pixels")
	if err != nil {
		t.Fatal(err)
	}
	table := stages.FromMatrix(linalg.Wrap(4, 2, []float64{30, -40, 0, 0, 3e200, 4e200, 4e-200, 3e-200}))
	dot := grayOf(255, []int{0, 9, 0})
	pixels := stages.FromImages(stages.ImageList{dot, grayOf(255, []int{10, 20, 20}), dot, dot, dot})
	rows := []int{1, 2, 3, 4} // the table holds only these, so the two parts have them at different places
	view, err := project.Combine(t.Context(), chains[0], []project.Part{{Features: table, Rows: rows}, {Features: pixels}}, rows)
	if err != nil {
		t.Fatal(err)
	}
	joined, err := view.Features.Gather(t.Context(), view.Find(rows))
	if err != nil {
		t.Fatal(err)
	}
	want := []float64{
		3, -4, 1. / 3, 2. / 3, 2. / 3,
		0, 0, 0, 1, 0,
		3, 4, 0, 1, 0,
		4, 3, 0, 1, 0,
	}
	if !slices.EqualFunc(joined.Data, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-14 }) {
		t.Errorf("got %v, want %v", joined.Data, want)
	}
}
