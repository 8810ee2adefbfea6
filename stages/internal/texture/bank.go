package texture

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/stages"
)

// bank applies a [Gabor]'s filters. A wave under a round Gaussian is a wave across times a wave down, so each
// filter is two passes of matrix products. Angles t and pi - t differ only in one sine's sign, and share both.
type bank struct {
	angles int
	scales []scale

	halfway, mean, response, rising, falling linalg.Matrix // scratch
}

type scale struct {
	wavelength float64
	envelope   separable
	waves      []wave // for the angles from 0 to pi/2
}

// wave's outputs, in each direction, are a cosine and a sine for each point of the lattice.
type wave struct {
	separable
	constant float64 // the response to an image of ones
}

// lattice returns how many points stand two pixels apart on a line of n pixels.
func lattice(n int) int { return (n + 1) / 2 }

// latticeGaussians returns a Gaussian at each point of the lattice, and the offset of their first weight from their centre.
func latticeGaussians(n int, sigma float64) (windows []window, offset float64) {
	start := float64(n-1)/2 - float64(lattice(n)-1)
	w := gaussian(start, sigma)
	for i := range lattice(n) {
		windows = append(windows, window{w.first + 2*i, w.weights})
	}
	return windows, float64(w.first) - start
}

// modulate multiplies each of the like windows by a cosine and by a sine. It also returns the sum of a cosine's weights.
func modulate(windows []window, offset, frequency float64) (waves []window, sum float64) {
	var cosine, sine []float64
	for i, weight := range windows[0].weights {
		sin, cos := math.Sincos(frequency * (offset + float64(i)))
		cosine, sine = append(cosine, weight*cos), append(sine, weight*sin)
	}
	for _, w := range windows {
		waves = append(waves, window{w.first, cosine}, window{w.first, sine})
	}
	return waves, floats.Sum(cosine)
}

func newBank(g Gabor, size stages.Size) *bank {
	width, height := lattice(size.Width), lattice(size.Height)
	b := &bank{
		angles: g.Angles, mean: linalg.New(height, width), response: linalg.New(2*height, 2*width),
		rising: linalg.New(height, width), falling: linalg.New(height, width),
	}
	for wavelength := g.Wavelength; len(b.scales) < g.Scales; wavelength *= scaleRatio {
		across, left := latticeGaussians(size.Width, wavelength/2)
		down, top := latticeGaussians(size.Height, wavelength/2)
		s := scale{wavelength: wavelength, envelope: newSeparable(size, across, down)}
		for a := range g.Angles/2 + 1 {
			sin, cos := math.Sincos(math.Pi * float64(a) / float64(g.Angles))
			wavesAcross, sumAcross := modulate(across, left, 2*math.Pi*cos/wavelength)
			wavesDown, sumDown := modulate(down, top, 2*math.Pi*sin/wavelength)
			s.waves = append(s.waves, wave{newSeparable(size, wavesAcross, wavesDown), sumAcross * sumDown})
		}
		b.scales = append(b.scales, s)
	}
	return b
}

// magnitudes passes emit each channel's magnitudes on the lattice. They last until it returns.
func (b *bank) magnitudes(ctx context.Context, plane linalg.Matrix, emit func(channel int, m linalg.Matrix)) {
	for i, s := range b.scales {
		s.envelope.apply(ctx, b.mean, plane, &b.halfway)
		for a, w := range s.waves {
			if ctx.Err() != nil {
				return
			}
			w.apply(ctx, b.response, plane, &b.halfway)
			b.combine(w.constant, 1/s.wavelength)
			emit(i*b.angles+a, b.rising)
			if a > 0 && 2*a < b.angles {
				emit((i+1)*b.angles-a, b.falling)
			}
		}
	}
}

// combine turns each point's four products of cosines and sines into the magnitudes at angles t and pi - t.
func (b *bank) combine(constant, gain float64) {
	for y := range b.mean.Rows {
		cosDown, sinDown := b.response.Row(2*y), b.response.Row(2*y+1)
		rising, falling := b.rising.Row(y), b.falling.Row(y)
		for x, mean := range b.mean.Row(y) {
			cc, cs, sc, ss := cosDown[2*x]-constant*mean, cosDown[2*x+1], sinDown[2*x], sinDown[2*x+1]
			rising[x] = gain * math.Sqrt((cc-ss)*(cc-ss)+(sc+cs)*(sc+cs))
			falling[x] = gain * math.Sqrt((cc+ss)*(cc+ss)+(sc-cs)*(sc-cs))
		}
	}
}
