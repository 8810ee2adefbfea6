package twins

import (
	"context"
	"math"
	"math/bits"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/parallel"
)

// A sketch has a bit for each of the thumbnail's 128 slowest cosine waves, which tells whether the wave is stronger
// than it usually is in the dataset. Judged against the usual, the bits vary even among faces that are much alike.
type sketch struct {
	even uint64 // the waves that are symmetric from left to right, which a flip leaves alone
	odd  uint64 // the others, which a flip negates
}

// distance counts the bits in which two sketches differ, with one of the images flipped if that makes them fewer.
func (s sketch) distance(other sketch) int {
	odd := bits.OnesCount64(s.odd ^ other.odd)
	return bits.OnesCount64(s.even^other.even) + min(odd, 64-odd)
}

// looksFlipped reports whether the two images agree better with one of them flipped.
func (s sketch) looksFlipped(other sketch) bool { return bits.OnesCount64(s.odd^other.odd) > 32 }

// The spectrum holds the waves with fewer than wavesDown half periods down the thumbnail, and fewer than wavesAcross across it.
const (
	wavesDown   = 11
	wavesAcross = 12
)

// spectrum is a thumbnail's cosine transform, row by row. A row has an even length, so even waves lie at even places.
type spectrum [wavesDown * wavesAcross]float64

// firstWave skips the mean, which is only the brightness, and with it the first odd wave.
const firstWave = 2

// A transformer computes spectra, as the product down x thumbnail x across.
type transformer struct {
	down, across, half linalg.Matrix
	spectrum           spectrum
}

func newTransformer() *transformer {
	return &transformer{down: cosines(wavesDown), across: cosines(wavesAcross).Transposed(), half: linalg.New(wavesDown, side)}
}

func cosines(waves int) linalg.Matrix {
	m := linalg.New(waves, side)
	for wave := range waves {
		for x := range side {
			m.Set(wave, x, math.Cos(math.Pi*float64(wave)*(float64(x)+0.5)/side))
		}
	}
	return m
}

// transform returns a thumbnail's spectrum, and the strength of its finer waves, which measures the image's contrast.
func (t *transformer) transform(image *thumbnail) (s *spectrum, contrast float64) {
	linalg.MulBytes(t.half, t.down, image[:cells])
	multiply(linalg.Wrap(wavesDown, wavesAcross, t.spectrum[:]), t.half, t.across)
	fine := t.spectrum[3*wavesAcross:]
	return &t.spectrum, math.Sqrt(linalg.Dot(fine, fine)) + 1
}

// usualSpectrum returns the mean spectrum of a sample of the images, at a contrast of 1.
func usualSpectrum(thumbnails []*thumbnail) (usual spectrum) {
	// The mean is drawn towards 0, or in a dataset of a few images it would lie between two copies and part them.
	const sample, blanks = 256, 16
	t, count := newTransformer(), min(len(thumbnails), sample)
	for i := range count {
		s, contrast := t.transform(thumbnails[i*len(thumbnails)/count])
		linalg.Axpy(1/contrast/float64(count+blanks), s[:], usual[:])
	}
	return usual
}

func sketchAll(ctx context.Context, thumbnails []*thumbnail) ([]sketch, error) {
	sketches, usual := make([]sketch, len(thumbnails)), usualSpectrum(thumbnails)
	return sketches, parallel.Ranges(ctx, len(thumbnails), 1024, func(lo, hi int) error {
		t := newTransformer()
		for i := lo; i < hi; i++ {
			s, contrast := t.transform(thumbnails[i])
			var even, odd uint64
			for wave := firstWave; wave < firstWave+128; wave += 2 {
				even = even<<1 | math.Float64bits(s[wave]-contrast*usual[wave])>>63
				odd = odd<<1 | math.Float64bits(s[wave+1])>>63 // with flips as likely as not, its usual strength is 0
			}
			sketches[i] = sketch{even, odd}
		}
		return nil
	})
}
