package imagefile

import (
	"bytes"
	"image"
	"image/color"
	"image/jpeg"
	"math"
	"math/rand/v2"
	"testing"
)

// photograph returns a JPEG of waves under noise, which compress about as well as a portrait.
func photograph(b *testing.B, random *rand.Rand) []byte {
	m := image.NewRGBA(image.Rect(0, 0, 250, 250))
	fx, fy := random.Float64()/8, random.Float64()/8
	for y := range m.Bounds().Dy() {
		for x := range m.Bounds().Dx() {
			wave := func(phase float64) uint8 {
				v := 128 + 150*math.Sin(fx*float64(x)+phase)*math.Cos(fy*float64(y))
				return uint8(min(max(v+12*math.Sin(float64(x*y)/999)*random.NormFloat64(), 0), 255))
			}
			m.Set(x, y, color.RGBA{wave(0), wave(0.2), wave(0.4), 255})
		}
	}
	var file bytes.Buffer
	if err := jpeg.Encode(&file, m, nil); err != nil {
		b.Fatal(err)
	}
	return file.Bytes()
}

// BenchmarkJPEG is also the source of cmd/runpipe/default.pgo: see CONTRIBUTING.md.
func BenchmarkJPEG(b *testing.B) {
	random, files := rand.New(rand.NewPCG(1, 2)), make([][]byte, 20) // enough that the branch predictor cannot learn them
	for i := range files {
		files[i] = photograph(b, random)
	}
	for i := 0; b.Loop(); i++ {
		if _, err := Decode(files[i%len(files)]); err != nil {
			b.Fatal(err)
		}
	}
}
