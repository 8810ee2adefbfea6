package project_test

import (
	"fmt"
	"log"
	"slices"
	"testing"

	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/texture"
	"example.com/runpipe/stages/project"
)

func TestTextureKeysReachTheDescriptors(t *testing.T) {
	g := stages.NewGray(stages.Size{Width: 19, Height: 22}, 255)
	for i := range g.Pix {
		g.Pix[i] = byte(i * i % 251)
	}
	grid := texture.Grid{Across: 3, Down: 5, Mirror: 0.2}
	for text, c := range map[string]struct {
		columns int
		extract texture.Extractor
	}{
		"lbp:radius=2:across=3:down=5:mirror=0.2": {15 * 59, texture.LBP{Radius: 2, Grid: grid}.Extractor(g.Size)},
		"gabor:wavelength=2.5:scales=4:angles=6:levels=2:across=3:down=5:mirror=0.2": {
			(15 + 6) * 24, texture.Gabor{Wavelength: 2.5, Scales: 4, Angles: 6, Levels: 2, Grid: grid}.Extractor(g.Size),
		},
	} {
		chains, err := project.Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		want := make([]float64, c.columns)
		c.extract(t.Context(), want, g)
		got, err := (&project.Basis{Spec: chains[0][0]}).Apply(t.Context(), stages.FromImages(stages.ImageList{g}), nil, []int{0})
		if err != nil || !slices.Equal(got.Data, want) {
			t.Errorf("%s gave other features than its descriptor does (error: %v)", text, err)
		}
	}
}

func ExampleParsePrep() {
	chains, err := project.ParsePrep("gamma:power=0.5")
	if err != nil {
		log.Fatal(err)
	}
	dim := stages.Gray{Size: stages.Size{Width: 4, Height: 1}, Max: 100, Pix: []byte{0, 4, 25, 100}}
	lifted, err := project.Prepare(chains[0], stages.ImageList{dim}).Read(0, new([]byte))
	if err != nil {
		log.Fatal(err)
	}
	values := make([]float64, 4)
	lifted.Values(values)
	fmt.Printf("%.2f\n", values)
	// Output: [0.00 0.20 0.50 1.00]
}
