package twins_test

import (
	"context"
	"math"
	"slices"
	"sync/atomic"
	"testing"

	"golang.org/x/image/draw"

	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/twins"
)

func trimmed(left, top, right, bottom int) edit {
	return func(g stages.Gray) stages.Gray {
		size := stages.Size{Width: g.Width - left - right, Height: g.Height - top - bottom}
		return paint(size, func(x, y int) float64 { return float64(g.Pix[(y+top)*g.Width+x+left]) })
	}
}

// What fills the corners of a turned image.
const black, white, reflected = 0, 255, -1

func turned(degrees, corners float64) edit {
	sin, cos := math.Sincos(degrees * math.Pi / 180)
	return func(g stages.Gray) stages.Gray {
		at := func(x, y int) float64 {
			if corners != reflected && (min(x, y) < 0 || x >= g.Width || y >= g.Height) {
				return corners
			}
			x, y = max(x, -x), max(y, -y)
			return float64(g.Pix[min(y, 2*g.Height-2-y)*g.Width+min(x, 2*g.Width-2-x)])
		}
		midX, midY := float64(g.Width-1)/2, float64(g.Height-1)/2
		return paint(g.Size, func(x, y int) float64 {
			dx, dy := float64(x)-midX, float64(y)-midY
			u, v := midX+cos*dx-sin*dy, midY+sin*dx+cos*dy
			x, y = int(math.Floor(u)), int(math.Floor(v))
			u, v = u-float64(x), v-float64(y)
			return (1-v)*((1-u)*at(x, y)+u*at(x+1, y)) + v*((1-u)*at(x, y+1)+u*at(x+1, y+1))
		})
	}
}

func TestTrimmedAndTurnedCopiesAreFound(t *testing.T) {
	originals := faces(portrait, 3, 4)
	for name, change := range map[string]edit{
		"trimmed a little": trimmed(3, 3, 3, 3), "trimmed at two sides": trimmed(9, 0, 0, 11),
		"trimmed and enlarged": inTurn(trimmed(5, 6, 4, 5), resized(draw.BiLinear, 1.11)),
		"turned a little":      turned(2, black), "black corners": turned(10, black),
		"white corners": turned(-10, white), "reflected corners": turned(7, reflected),
		"all at once": inTurn(turned(-5, black), trimmed(2, 4, 3, 0), flipped, brighter, saved(80)),
	} {
		t.Run(name, func(t *testing.T) { wantTwins(t, withCopies(originals, change), noCrop, len(originals)) })
	}
	many := withCopies(originals, turned(6, black), turned(-6, black), trimmed(4, 4, 4, 4), flipped, saved(70))
	wantTwins(t, many, noCrop, len(originals))
}

func TestRareTrimmedCopiesAreLeftAndCostLittle(t *testing.T) {
	images := faces(portrait, 20, 10)
	images = append(images, trimmed(3, 3, 3, 3)(images[0]))
	var reads atomic.Int64
	p := pictures(images, noCrop)
	p.Read = func(_ context.Context, row int) (stages.Gray, error) {
		reads.Add(1)
		return images[row], nil
	}
	found, err := twins.Find(t.Context(), p)
	if err != nil || !slices.Equal(found, stages.Span(0, len(images))) || reads.Load() > int64(len(images)) {
		t.Errorf("after %d reads, found %v, %v", reads.Load(), found, err)
	}
}

// One photograph that was aligned twice is found, however rare it is.
func TestACopyThatHasHardlyMovedIsFound(t *testing.T) {
	images := faces(stages.Size{Width: 160, Height: 160}, 10, 5)
	found, err := twins.Find(t.Context(), pictures(append(images, turned(0.8, reflected)(images[3])), noCrop))
	if want := append(stages.Span(0, len(images)), 3); err != nil || !slices.Equal(found, want) {
		t.Errorf("found %v, %v, want %v", found, err, want)
	}
}

// Two shots from a fixed camera may differ only in an eye, which a thumbnail hardly shows.
func TestABlinkIsAnotherPicture(t *testing.T) {
	blink := func(g stages.Gray) stages.Gray {
		return paint(g.Size, func(x, y int) float64 {
			v := float64(g.Pix[y*g.Width+x])
			if x >= 30 && x < 37 && y >= 46 && y < 52 {
				return v + 40*math.Cos(float64(y-46)*math.Pi/2.5)
			}
			return v
		})
	}
	shots := withCopies(faces(portrait, 3, 2), blink)
	found, err := twins.Find(t.Context(), pictures(withCopies(shots, saved(85), resized(draw.CatmullRom, 0.8)), noCrop))
	if want := slices.Repeat(stages.Span(0, len(shots)), 3); err != nil || !slices.Equal(found, want) {
		t.Errorf("found %v, %v, want %v", found, err, want)
	}
}
