package project

import (
	"fmt"

	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/texture"
)

var hog = func() Method {
	m := textureMethod(
		stages.Description{
			Name: "hog", Help: "histograms of oriented gradients, on a grid of cells", Version: 1,
			Keys: append(gridKeys("8", "10"),
				stages.Key{Name: "angles", Help: "how many directions in half a turn", Kind: stages.Int, Default: "8", Min: 2, Max: 32},
				stages.Key{
					Name: "signed", Help: "tell an edge from dark to light from its opposite, with twice the features",
					Default: "true", Words: []string{"true", "false"},
				},
				stages.Key{
					Name: "top", Help: "the share of the height to leave out at the top",
					Kind: stages.Float, Default: "0", Max: 0.95,
				},
				stages.Key{
					Name: "bottom", Help: "the share of the height to leave out at the bottom",
					Kind: stages.Float, Default: "0", Max: 0.95,
				},
				stages.Key{
					Name: "sides", Help: "the share of the width to leave out at each side",
					Kind: stages.Float, Default: "0", Max: 0.45,
				},
			),
		},
		func(s stages.Spec) descriptor {
			region := texture.Region{Top: s.Float("top"), Bottom: s.Float("bottom"), Sides: s.Float("sides")}
			return texture.HOG{Angles: s.Int("angles"), Signed: s.Text("signed") == "true", Region: region, Grid: gridOf(s)}
		},
	)
	m.Accepts = func(s stages.Spec, _ stages.Size) error {
		if s.Float("top")+s.Float("bottom") >= 1 {
			return fmt.Errorf("%s leaves out the whole image; "+
				"top and bottom are the shares to leave out, so they must add up to less than 1", s)
		}
		return nil
	}
	return m
}()
