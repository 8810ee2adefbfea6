package project

import (
	"fmt"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"slices"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/spec"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/texture"
)

// degradeMethods are the ways to spoil a test image. Each draws the same random numbers whatever its
// strength, so a stronger setting adds to the damage of a weaker one, and a curve over them is smooth.
var degradeMethods = []prepMethod{
	{Description: stages.Description{Name: noPrep, Help: "the test images as they are", Version: 1}},
	spoiler("noise", "Gaussian noise on every pixel",
		stages.Key{Name: "sigma", Help: "its standard deviation, as a share of white", Kind: stages.Float, Default: "0.1", Max: 1},
		func(plane stages.Matrix, sigma float64, random *rand.Rand) {
			for i, v := range plane.Data {
				plane.Data[i] = min(max(v+sigma*random.NormFloat64(), 0), 1)
			}
		}),
	spoiler("impulse", "some pixels replaced by random grey levels",
		stages.Key{Name: "share", Help: "each pixel's chance of being replaced", Kind: stages.Float, Default: "0.2", Max: 1},
		func(plane stages.Matrix, share float64, random *rand.Rand) {
			for i := range plane.Data {
				if chance, level := random.Float64(), random.Float64(); chance < share {
					plane.Data[i] = level
				}
			}
		}),
	spoiler("occlude", "a black block at a random place, with the image's proportions",
		stages.Key{Name: "share", Help: "the share of the image that it covers", Kind: stages.Float, Default: "0.2", Max: 1},
		func(plane stages.Matrix, share float64, random *rand.Rand) {
			place := func(side int) (first, end int) {
				length := int(math.Round(float64(side) * math.Sqrt(share)))
				first = int(random.Float64() * float64(side-length+1))
				return first, first + length
			}
			top, bottom := place(plane.Rows)
			left, right := place(plane.Cols)
			for y := top; y < bottom; y++ {
				linalg.Fill(plane.Row(y)[left:right], 0)
			}
		}),
	spoiler("shift", "the image moved in a random direction, with its edges reflected",
		stages.Key{Name: "pixels", Help: "how far", Kind: stages.Int, Default: "2", Max: 10000},
		func(plane stages.Matrix, pixels float64, random *rand.Rand) {
			sin, cos := math.Sincos(2 * math.Pi * random.Float64())
			texture.Shift(plane, int(math.Round(pixels*cos)), int(math.Round(pixels*sin)))
		}),
	spoiler("lowres", "the image shrunk, and enlarged again",
		stages.Key{Name: "factor", Help: "how many times smaller each side becomes", Kind: stages.Float, Default: "4", Min: 1, Max: 10000},
		func(plane stages.Matrix, factor float64, _ *rand.Rand) { texture.Coarsen(plane, factor) }),
}

// spoiler returns a method with one key, its strength. Its random numbers are seeded by the image's own
// pixels, so an image is spoiled in the same way in every fold, under any name and in any dataset.
func spoiler(name, help string, strength stages.Key, spoil func(plane stages.Matrix, strength float64, random *rand.Rand)) prepMethod {
	return prepMethod{
		Description: stages.Description{Name: name, Help: help, Version: 1, Keys: []stages.Key{strength}},
		apply: func(s stages.Spec, dst stages.Matrix, g stages.Gray) {
			g.Values(dst.Data)
			seeds := rand.NewPCG(uint64(crc32.ChecksumIEEE(g.Pix[:g.Bytes()])), uint64(crc32.ChecksumIEEE([]byte(name))))
			spoil(dst, s.Float(strength.Name), rand.New(seeds))
		},
	}
}

// DegradeMethods describes the ways to spoil a test image.
func DegradeMethods() []stages.Description { return spec.Describe(degradeMethods) }

// ParseDegrade expands a chain of ways to spoil an image, such as lowres:factor=2,4+noise, into its grid. "none" is the empty chain.
func ParseDegrade(text string) ([]stages.Chain, error) { return parseChanges(text, DegradeMethods()) }

// Harmless returns the specs, which are from [ParseDegrade], each at the strength at which it changes nothing.
func Harmless(specs stages.Chain) stages.Chain {
	specs = slices.Clone(specs)
	for i, s := range specs {
		strength := spec.Find(degradeMethods, s).Keys[0]
		specs[i] = s.With(strength.Name, fmt.Sprint(strength.Min))
	}
	return specs
}

// Degrade returns the images with a chain from [ParseDegrade] applied, left to right. Each keeps its depth.
// The work is done whenever an image is read; nothing is kept.
func Degrade(chain stages.Chain, images stages.Images) stages.Images {
	for _, s := range chain {
		images = &prepared{Images: images, spec: s, method: spec.Find(degradeMethods, s)}
	}
	return images
}
