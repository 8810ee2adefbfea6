package project

import (
	"bytes"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"example.com/runpipe/stages"
)

func degraded(t *testing.T, text string, images stages.ImageList, row int) stages.Gray {
	t.Helper()
	chains, err := ParseDegrade(text)
	if err != nil {
		t.Fatal(err)
	}
	g, err := Degrade(chains[0], images).Read(row, new([]byte))
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func valuesOf(g stages.Gray) []float64 {
	values := make([]float64, g.Pixels())
	g.Values(values)
	return values
}

func TestDamageDependsOnTheImageAlone(t *testing.T) {
	images := noiseImages(1, 4, stages.Size{Width: 30, Height: 20}, 255, 1023)
	reversed, original := slices.Clone(images), bytes.Clone(images[1].Pix)
	slices.Reverse(reversed)
	for _, m := range degradeMethods[1:] {
		got := degraded(t, m.Name, images, 1)
		if got.Max != 1023 || bytes.Equal(got.Pix, original) || !bytes.Equal(images[1].Pix, original) {
			t.Errorf("%s should change a copy of the image, and keep its depth", m.Name)
		}
		if !bytes.Equal(got.Pix, degraded(t, m.Name, reversed, 2).Pix) {
			t.Errorf("%s depends on the image's place", m.Name)
		}
	}
	for _, text := range []string{"none", "noise:sigma=0", "impulse:share=0", "occlude:share=0", "shift:pixels=0", "lowres:factor=1"} {
		if !bytes.Equal(degraded(t, text, images, 1).Pix, original) {
			t.Errorf("%s changes the image", text)
		}
	}
}

func TestDamageIsAsStrongAsAsked(t *testing.T) {
	grey := stages.NewGray(stages.Size{Width: 100, Height: 200}, 250)
	for i := range grey.Pix {
		grey.Pix[i] = 125
	}
	other := grey
	other.Pix = append([]byte{124}, grey.Pix[1:]...)
	images := stages.ImageList{grey, other}
	changed := func(values []float64) float64 {
		return float64(floats.Count(func(v float64) bool { return v != 0.5 }, values)) / float64(len(values))
	}
	spread := func(values []float64) float64 { return stat.StdDev(values, nil) }
	for text, measure := range map[string]func([]float64) float64{
		"noise:sigma=0.09": spread, "impulse:share=0.09": changed, "occlude:share=0.09": changed,
	} {
		got := degraded(t, text, images, 0)
		if strength := measure(valuesOf(got)); math.Abs(strength-0.09) > 0.006 {
			t.Errorf("%s has strength %.3f", text, strength)
		}
		if bytes.Equal(got.Pix[1:], degraded(t, text, images, 1).Pix[1:]) {
			t.Errorf("%s spoils two images alike", text)
		}
	}
}

func TestShiftMovesAndLowresBlurs(t *testing.T) {
	dot := stages.NewGray(stages.Size{Width: 21, Height: 21}, 255)
	dot.Pix[10*21+10] = 255
	at := bytes.IndexByte(degraded(t, "shift:pixels=6", stages.ImageList{dot}, 0).Pix, 255)
	if moved := math.Hypot(float64(at%21-10), float64(at/21-10)); math.Abs(moved-6) > 0.75 {
		t.Errorf("the dot moved %.1f pixels, want 6", moved)
	}
	line := stages.Gray{Size: stages.Size{Width: 4, Height: 1}, Max: 255, Pix: []byte{0, 40, 90, 110}}
	if got, want := degraded(t, "lowres:factor=2", stages.ImageList{line}, 0).Pix, []byte{20, 40, 80, 100}; !bytes.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
