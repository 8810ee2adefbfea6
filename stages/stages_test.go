package stages

import (
	"math"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/runpipe/internal/linalg"
)

func TestGrayValuesAreSamplesOverMax(t *testing.T) {
	for white, bytes := range map[int]int{1: 3, 100: 3, 255: 3, 256: 6, 65535: 6} {
		g := NewGray(Size{3, 1}, white)
		g.SetSample(1, white/2)
		g.SetSample(2, white)
		got, want := []float64{9, 9, 9, 9}, []float64{0, float64(white/2) / float64(white), 1, 9}
		g.Values(got)
		if len(g.Pix) != bytes || !slices.Equal(got, want) {
			t.Errorf("Max %d: got %v in %d bytes, want %v in %d", white, got, len(g.Pix), want, bytes)
		}
	}
}

func TestImagesAndMatricesGiveTheSameRows(t *testing.T) {
	images := ImageList{{Size{2, 1}, 4, []byte{1, 2}}, {Size{2, 1}, 512, []byte{0, 2, 128, 1}}}
	table, idx := linalg.Wrap(2, 2, []float64{0.25, 0.5, 1, 0.75}), []int{1, 0, 1}
	want := []float64{1, 0.75, 0.25, 0.5, 1, 0.75}
	for name, f := range map[string]*Features{"images": FromImages(&streamed{ImageList: images}), "matrix": FromMatrix(table)} {
		if rows, cols := f.Shape(); rows != 2 || cols != 2 {
			t.Errorf("%s: the shape is %dx%d", name, rows, cols)
		}
		if got, err := f.Gather(t.Context(), idx); err != nil || !slices.Equal(got.Data, want) {
			t.Errorf("%s: Gather gives %v, %v; want %v", name, got.Data, err, want)
		}
		var got []float64
		err := f.EachRow(t.Context(), idx, func(_ int, row []float64) { got = append(got, row...) })
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: EachRow gives %v, %v; want %v", name, got, err, want)
		}
	}
}

func TestWeightsSurviveEncoding(t *testing.T) {
	grid := linalg.Wrap(2, 3, []float64{1, 2, 3, 4, 5, math.SmallestNonzeroFloat64})
	data, err := Weights{"view": grid.Slice(0, 2, 1, 3), "empty": NewMatrix(0, 4), "é": linalg.Vector(-1)}.AppendBinary(nil)
	if err != nil {
		t.Fatal(err)
	}
	var got Weights
	if err := got.UnmarshalBinary(data); err != nil {
		t.Fatal(err)
	}
	want := Weights{"view": grid.Slice(0, 2, 1, 3).Clone(), "empty": NewMatrix(0, 4), "é": linalg.Vector(-1)}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestDamagedWeightsAreRefused(t *testing.T) {
	data, err := Weights{"w": NewMatrix(2, 2)}.AppendBinary(nil)
	if err != nil {
		t.Fatal(err)
	}
	for n := 1; n < len(data); n++ {
		if new(Weights).UnmarshalBinary(data[:n]) == nil {
			t.Errorf("the first %d of %d bytes were accepted", n, len(data))
		}
	}
	for at := range 24 {
		huge := slices.Clone(data)
		huge[at] = 0xff
		if new(Weights).UnmarshalBinary(huge) == nil {
			t.Errorf("a size with byte %d raised was accepted", at)
		}
	}
}

func TestWeightsFinite(t *testing.T) {
	for v, want := range map[float64]bool{math.MaxFloat64: true, math.Inf(-1): false, math.NaN(): false} {
		if got := (Weights{"a": linalg.Vector(0), "b": linalg.Vector(1, v)}).Finite(); got != want {
			t.Errorf("with %v, Finite is %v", v, got)
		}
	}
}
