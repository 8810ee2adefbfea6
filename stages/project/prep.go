package project

import (
	"cmp"
	"errors"
	"slices"
	"sync"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/spec"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/texture"
)

// prepMethod is one way to change an image, for better or for worse. It sees one image at a time, so it learns nothing.
type prepMethod struct {
	stages.Description
	// apply writes g's new values, in [0, 1], into dst, which has a row for each of g's.
	apply func(s stages.Spec, dst stages.Matrix, g stages.Gray)
}

const noPrep = "none"

var prepMethods = []prepMethod{
	{Description: stages.Description{Name: noPrep, Help: "the images as they are", Version: 1}},
	{
		Description: stages.Description{Name: "equalize", Help: "histogram equalisation", Version: 1},
		apply:       func(_ stages.Spec, dst stages.Matrix, g stages.Gray) { texture.Equalize(dst, g) },
	},
	{
		Description: stages.Description{
			Name: "gamma", Help: "each pixel raised to a power, which lifts shadows", Version: 1,
			Keys: []stages.Key{powerKey},
		},
		apply: func(s stages.Spec, dst stages.Matrix, g stages.Gray) { texture.Gamma(dst, g, s.Float("power")) },
	},
	{
		Description: stages.Description{
			Name: "median", Help: "each pixel replaced by the median of the square round it, which removes specks", Version: 1,
			Keys: []stages.Key{
				{
					Name: "radius", Help: "how far the square reaches from its middle, in pixels",
					Kind: stages.Int, Default: "1", Min: 1, Max: 8,
				},
				{
					Name: "beyond", Help: "replace only the pixels that differ from their median by more than this share of white",
					Kind: stages.Float, Default: "0", Max: 1,
				},
			},
		},
		apply: func(s stages.Spec, dst stages.Matrix, g stages.Gray) {
			texture.Median(dst, g, s.Int("radius"), s.Float("beyond"))
		},
	},
	{
		Description: stages.Description{
			Name: "tantriggs", Help: "Tan and Triggs: gamma, a difference of Gaussians, then contrast equalisation", Version: 1,
			Keys: []stages.Key{
				powerKey,
				{
					Name: "inner", Help: "the narrow Gaussian's standard deviation, in pixels",
					Kind: stages.Float, Default: "1", Positive: true, Max: 100,
				},
				{
					Name: "outer", Help: "the wide Gaussian's standard deviation, in pixels",
					Kind: stages.Float, Default: "2", Positive: true, Max: 100,
				},
				{
					Name: "alpha", Help: "the exponent of the mean that measures contrast",
					Kind: stages.Float, Default: "0.1", Min: 0.01, Max: 2,
				},
				{Name: "tau", Help: "the contrast at which values are cut off", Kind: stages.Float, Default: "10", Min: 0.1, Max: 1000},
			},
			Check: func(s stages.Spec) error {
				if s.Float("inner") >= s.Float("outer") {
					return errors.New("inner must be less than outer, as in tantriggs:inner=1:outer=2")
				}
				return nil
			},
		},
		apply: func(s stages.Spec, dst stages.Matrix, g stages.Gray) {
			texture.TanTriggs{
				Gamma: s.Float("power"), Inner: s.Float("inner"), Outer: s.Float("outer"), Alpha: s.Float("alpha"), Tau: s.Float("tau"),
			}.Apply(dst, g)
		},
	},
}

var powerKey = stages.Key{
	Name: "power", Help: "the gamma exponent; below 1 lifts shadows",
	Kind: stages.Float, Default: "0.2", Positive: true, Max: 10,
}

// PrepMethods describes the ways to normalise light.
func PrepMethods() []stages.Description { return spec.Describe(prepMethods) }

// ParsePrep expands a chain of light normalisations, such as gamma:power=0.2,0.5+equalize, into its grid.
// "none" is the empty chain.
func ParsePrep(text string) ([]stages.Chain, error) { return parseChanges(text, PrepMethods()) }

func parseChanges(text string, methods []stages.Description) ([]stages.Chain, error) {
	chains, err := spec.ParseChains(text, methods)
	for i, chain := range chains {
		chains[i] = slices.DeleteFunc(chain, func(s stages.Spec) bool { return s.Name() == noPrep })
	}
	return chains, err
}

// Prepare returns the images with a chain from [ParsePrep] applied, left to right. Each link rounds
// its output to 16 bits. The work is done whenever an image is read; nothing is kept.
func Prepare(chain stages.Chain, images stages.Images) stages.Images {
	for _, s := range chain {
		images = &prepared{Images: images, spec: s, method: spec.Find(prepMethods, s), white: 1<<16 - 1}
	}
	return images
}

type prepared struct {
	stages.Images
	spec   stages.Spec
	method prepMethod
	white  int       // of the result, or 0 to keep each image's own
	planes sync.Pool // of *stages.Matrix
}

func (p *prepared) Read(i int, buf *[]byte) (stages.Gray, error) {
	g, err := p.Images.Read(i, buf)
	if err != nil {
		return stages.Gray{}, err
	}
	plane, ok := p.planes.Get().(*stages.Matrix)
	if !ok {
		plane = new(stages.NewMatrix(g.Height, g.Width))
	}
	defer p.planes.Put(plane)
	p.method.apply(p.spec, *plane, g)

	out := grayIn(buf, g.Size, cmp.Or(p.white, g.Max))
	for j, v := range plane.Data {
		out.SetSample(j, int(v*float64(out.Max)+0.5))
	}
	return out, nil
}

// grayIn returns an image whose samples are in *buf, which it grows as needed.
func grayIn(buf *[]byte, size stages.Size, white int) stages.Gray {
	g := stages.Gray{Size: size, Max: white}
	*buf = slice.Resize(*buf, g.Bytes())
	g.Pix = *buf
	return g
}
