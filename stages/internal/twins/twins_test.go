package twins_test

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/jpeg"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/zeebo/xxh3"
	"golang.org/x/image/draw"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/twins"
	"example.com/runpipe/stages/load/synth"
)

func faces(size stages.Size, classes, perClass int) (images []stages.Gray) {
	for i := range classes * perClass {
		images = append(images, synth.Face(synth.Options{Size: size, Seed: 1}, i/perClass, i%perClass))
	}
	return images
}

// pictures takes all the images for one person's, so that each is held against all the rest.
func pictures(images []stages.Gray, crop image.Rectangle) twins.Pictures {
	p := twins.Pictures{People: make([]uint64, len(images)), Crop: crop}
	p.Read = func(_ context.Context, row int) (stages.Gray, error) { return images[row], nil }
	digest := func(g stages.Gray) [16]byte { return xxh3.Hash128(g.Pix).Bytes() }
	for _, g := range images {
		p.Fingerprints = append(p.Fingerprints, twins.Fingerprint(g, crop, digest))
	}
	return p
}

// wantTwins checks that the first distinct images are all apart, and that the rest are copies of them in turn.
func wantTwins(t *testing.T, images []stages.Gray, crop image.Rectangle, distinct int) {
	t.Helper()
	found, err := twins.Find(t.Context(), pictures(images, crop))
	if err != nil {
		t.Fatal(err)
	}
	for row, first := range found {
		if first != row%distinct {
			t.Errorf("image %d is given as a copy of %d, want %d", row, first, row%distinct)
		}
	}
	if len(images) == distinct {
		return
	}
	// The traces of the first half must know their own copies, and no other image.
	var traces []twins.Trace
	for row, fingerprint := range pictures(images[:distinct/2], crop).Fingerprints {
		traces = append(traces, twins.TraceOf(images[row], crop, fingerprint, 0))
	}
	known, err := twins.Recognise(t.Context(), traces, pictures(images[len(traces):], crop))
	if err != nil {
		t.Fatal(err)
	}
	for row := len(traces); row < len(images); row++ {
		if got := known[row-len(traces)]; got != (row%distinct < len(traces)) {
			t.Errorf("whether image %d is known from the traces: %v", row, got)
		}
	}
}

func asImage(g stages.Gray) *image.Gray {
	return &image.Gray{Pix: g.Pix, Stride: g.Width, Rect: image.Rect(0, 0, g.Width, g.Height)}
}

func paint(size stages.Size, grey func(x, y int) float64) stages.Gray {
	g := stages.NewGray(size, 255)
	for i := range g.Pix {
		g.Pix[i] = byte(min(max(math.Round(grey(i%size.Width, i/size.Width)), 0), 255))
	}
	return g
}

type edit func(stages.Gray) stages.Gray

func saved(quality int) edit {
	return func(g stages.Gray) stages.Gray {
		var file bytes.Buffer
		if err := jpeg.Encode(&file, asImage(g), &jpeg.Options{Quality: quality}); err != nil {
			panic(err)
		}
		m, err := jpeg.Decode(&file)
		if err != nil {
			panic(err)
		}
		return paint(g.Size, func(x, y int) float64 { return float64(m.(*image.Gray).GrayAt(x, y).Y) })
	}
}

func resized(filter draw.Scaler, factor float64) edit {
	return func(g stages.Gray) stages.Gray {
		out := stages.NewGray(stages.Size{Width: int(factor * float64(g.Width)), Height: int(factor * float64(g.Height))}, 255)
		filter.Scale(asImage(out), asImage(out).Rect, asImage(g), asImage(g).Rect, draw.Src, nil)
		return out
	}
}

func toned(curve func(float64) float64) edit {
	return func(g stages.Gray) stages.Gray {
		return paint(g.Size, func(x, y int) float64 { return curve(float64(g.Pix[y*g.Width+x])) })
	}
}

func flipped(g stages.Gray) stages.Gray {
	return paint(g.Size, func(x, y int) float64 { return float64(g.Pix[y*g.Width+g.Width-1-x]) })
}

func inTurn(edits ...edit) edit {
	return func(g stages.Gray) stages.Gray {
		for _, change := range edits {
			g = change(g)
		}
		return g
	}
}

func withCopies(images []stages.Gray, edits ...edit) []stages.Gray {
	all := slices.Clone(images)
	for _, change := range edits {
		for _, g := range images {
			all = append(all, change(g))
		}
	}
	return all
}

var (
	portrait = stages.Size{Width: 92, Height: 112}
	noCrop   image.Rectangle
	brighter = toned(func(v float64) float64 { return 1.3 * v })
)

func TestCopiesAreFound(t *testing.T) {
	originals := faces(portrait, 4, 3)
	for name, change := range map[string]edit{
		"JPEG 90": saved(90), "JPEG 30": saved(30), "flipped": flipped,
		"enlarged": resized(draw.BiLinear, 1.5), "enlarged by repeats": resized(draw.NearestNeighbor, 1.3),
		"halved": resized(draw.CatmullRom, 0.5), "halved by drops": resized(draw.NearestNeighbor, 0.5),
		"quartered": resized(draw.BiLinear, 0.25),
		"gain":      brighter, "offset": toned(func(v float64) float64 { return v + 40 }),
		"darker":      toned(func(v float64) float64 { return v / 2 }),
		"gamma":       toned(func(v float64) float64 { return 255 * math.Pow(v/255, 0.6) }),
		"all at once": inTurn(resized(draw.BiLinear, 0.7), brighter, flipped, saved(70)),
		"12 bits in 16": func(g stages.Gray) stages.Gray {
			deep := stages.NewGray(g.Size, 65535)
			for i, v := range g.Pix {
				deep.SetSample(i, 16*int(v))
			}
			return deep
		},
	} {
		t.Run(name, func(t *testing.T) { wantTwins(t, withCopies(originals, change), noCrop, len(originals)) })
	}
}

func TestManyCopiesMakeOneGroup(t *testing.T) {
	for _, originals := range [][]stages.Gray{faces(portrait, 2, 1), faces(portrait, 3, 3)} {
		images := withCopies(originals, saved(80), saved(60), flipped, brighter, resized(draw.BiLinear, 0.8), resized(draw.BiLinear, 1.1))
		wantTwins(t, images, noCrop, len(originals))
	}
}

func TestCopiesAreFoundUnderACrop(t *testing.T) {
	originals := faces(portrait, 4, 3)
	for _, crop := range []image.Rectangle{image.Rect(2, 30, 50, 80), image.Rect(40, 40, 48, 48)} {
		wantTwins(t, withCopies(originals, saved(70), flipped, resized(draw.BiLinear, 1.5)), crop, len(originals))
	}
}

func TestFacesThatLookAlikeAreNotCopies(t *testing.T) {
	for _, size := range []stages.Size{{Width: 6, Height: 6}, {Width: 16, Height: 16}, {Width: 32, Height: 32}, {Width: 46, Height: 56}} {
		images := faces(size, 4, 200)
		wantTwins(t, images, noCrop, len(images))
	}
}

func TestFacesBeforeOneBackgroundAreNotCopies(t *testing.T) {
	room, face := stages.Size{Width: 240, Height: 240}, image.Rect(90, 80, 150, 152)
	var images []stages.Gray
	for _, g := range faces(stages.Size{Width: face.Dx(), Height: face.Dy()}, 5, 8) {
		scene := paint(room, func(x, y int) float64 { return 120 + 60*math.Sin(float64(x*y)/900) + 30*math.Cos(float64(x-2*y)/17) })
		draw.Draw(asImage(scene), face, asImage(g), image.Point{}, draw.Src)
		images = append(images, scene)
	}
	wantTwins(t, withCopies(images, saved(70)), face, len(images))

	wantTwins(t, images, noCrop, len(images)) // a face has only some twenty cells, but the fine detail tells
}

func TestPlainImagesAreCopiesOnlyIfExact(t *testing.T) {
	size, random := stages.Size{Width: 40, Height: 40}, rand.New(rand.NewPCG(1, 2))
	var images []stages.Gray
	for level := 1.0; level <= 5; level++ {
		for _, grey := range []func(x, y int) float64{
			func(int, int) float64 { return 40 * level },
			func(x, _ int) float64 { return level * float64(x) },
			func(x, y int) float64 { return level * float64(x+2*y) / 3 },
			func(x, _ int) float64 { return 100 + 10*level*math.Sin(float64(x)/3) },
			func(x, y int) float64 { return 100 + 10*level*float64((x+y)%2) },
			func(x, y int) float64 { return max(0, 50*level-20*math.Hypot(float64(x-9), float64(y-9))*level) },
			func(int, int) float64 { return 3 * random.Float64() },
		} {
			images = append(images, paint(size, grey))
		}
	}
	images = append(images, faces(stages.Size{Width: 8, Height: 9}, 2, 3)...)
	wantTwins(t, withCopies(images, flipped), noCrop, len(images))
}

func TestTheWorkersChangeNothing(t *testing.T) {
	// The copies are so poor that some are missed.
	all := pictures(withCopies(faces(stages.Size{Width: 32, Height: 32}, 4, 6), saved(40), turned(6, black)), noCrop)
	one, _ := twins.Find(parallel.WithWorkers(t.Context(), 1), all)
	five, _ := twins.Find(parallel.WithWorkers(t.Context(), 5), all)
	if len(one) != len(all.People) || !slices.Equal(one, five) {
		t.Error("one worker and five find different twins")
	}
}

func BenchmarkFind(b *testing.B) {
	for _, n := range []int{1000, 10_000, 100_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			all := pictures(faces(stages.Size{Width: 32, Height: 32}, n/100, 100), noCrop)
			for b.Loop() {
				if _, err := twins.Find(b.Context(), all); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
