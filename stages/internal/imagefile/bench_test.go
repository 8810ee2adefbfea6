package imagefile

import (
	"bytes"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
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

// thumbnail returns a small grey PNG of a noisy disc on black.
func thumbnail(b *testing.B, random *rand.Rand) []byte {
	m := image.NewGray(image.Rect(0, 0, 32, 32))
	for i := range m.Pix {
		if math.Hypot(float64(i%32-16), float64(i/32-16)) < 13 {
			m.Pix[i] = uint8(100 + 2*(i%32) + i/32 + random.IntN(20))
		}
	}
	var file bytes.Buffer
	if err := png.Encode(&file, m); err != nil {
		b.Fatal(err)
	}
	return file.Bytes()
}

// BenchmarkDecode is also the source of cmd/runpipe/default.pgo: see CONTRIBUTING.md.
func BenchmarkDecode(b *testing.B) {
	for name, draw := range map[string]func(*testing.B, *rand.Rand) []byte{"JPEG": photograph, "PNG": thumbnail} {
		b.Run(name, func(b *testing.B) {
			random, files := rand.New(rand.NewPCG(1, 2)), make([][]byte, 50) // enough that the branch predictor cannot learn them
			for i := range files {
				files[i] = draw(b, random)
			}
			for i := 0; b.Loop(); i++ {
				if _, err := Decode(files[i%len(files)]); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
