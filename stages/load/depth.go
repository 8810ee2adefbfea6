package load

import (
	"math"
	"math/bits"

	"example.com/runpipe/stages"
)

// Machine-vision and thermal cameras save 10, 12 or 14 bits in 16-bit files, which say that white is 65535.
// Such images would be nearly black, and a method with a fixed cost or threshold would fail on them.
// One image cannot show its depth, because it may only be dark, so the depth is settled for a whole dataset.

// mostHot is the inverse of the largest share of an image's pixels that can be hot.
const mostHot = 100

// withoutStuckPixels gives a sensor's stuck pixels the value of the brightest other one, so that they do not brighten their
// neighbours when the image is resized. They are the samples at 65535, if those are few and all the rest fit in 14 bits.
// A true highlight is left alone, because its edge passes through the values between.
func withoutStuckPixels(g stages.Gray) stages.Gray {
	if g.Max != math.MaxUint16 {
		return g
	}
	stuck, largest := 0, 0
	for i := range g.Pixels() {
		switch sample := g.Sample(i); {
		case sample == math.MaxUint16:
			stuck++
		case WhiteFor(sample) == math.MaxUint16:
			return g
		default:
			largest = max(largest, sample)
		}
	}
	if stuck == 0 || stuck > g.Pixels()/mostHot || isStretched(g) {
		return g
	}
	return clipped(g, largest, g.Max)
}

// clipped returns a copy of g with another white, in which no sample is above most.
func clipped(g stages.Gray, most, white int) stages.Gray {
	out := stages.NewGray(g.Size, white)
	for i := range g.Pixels() {
		out.SetSample(i, min(g.Sample(i), most))
	}
	return out
}

// isStretched reports whether a 16-bit image is an 8-bit one whose samples were multiplied by 257.
func isStretched(g stages.Gray) bool { return commonFactor(g)%(math.MaxUint16/math.MaxUint8) == 0 }

// Brightest returns the largest sample of a 16-bit image apart from its hot pixels, and 0 for any other image.
// An 8-bit picture that was stretched to 16 bits counts as using them all.
func Brightest(g stages.Gray) int {
	if g.Max != math.MaxUint16 {
		return 0
	}
	largest, fits := 0, false
	for white := math.MaxUint8; !fits; white = WhiteFor(white + 1) {
		largest, fits = largestUpTo(g, white)
	}
	if largest > 0 && isStretched(g) {
		return math.MaxUint16
	}
	return largest
}

// largestUpTo returns the largest of g's samples up to white, and reports whether any above it are hot pixels.
// Those are few, and lie alone or in thin lines, where a part of the picture makes a patch.
func largestUpTo(g stages.Gray, white int) (largest int, fits bool) {
	above := 0
	for i := range g.Pixels() {
		if sample := g.Sample(i); sample <= white {
			largest = max(largest, sample)
			continue
		}
		isPatch := i > g.Width && min(g.Sample(i-1), g.Sample(i-g.Width), g.Sample(i-g.Width-1)) > white
		above++
		if isPatch || above > g.Pixels()/mostHot {
			return 0, false
		}
	}
	return largest, true
}

// WhiteFor returns the white of the least of 8, 10, 12, 14 and 16 bits that holds the sample.
func WhiteFor(sample int) int { return 1<<max(8, (bits.Len(uint(sample))+1)&^1) - 1 }

func (d *Dataset) settleWhite(infos []Info) {
	largest := 0
	for _, file := range d.Files {
		largest = max(largest, infos[file].Brightest)
	}
	if white := WhiteFor(largest); largest > 0 && white < math.MaxUint16 {
		d.White = white
		d.notef("the 16-bit files hold %d-bit values (the largest, hot pixels apart, is %d), so white is %d",
			bits.Len(uint(white)), largest, white)
	}
}

// Whiten returns a 16-bit image with its dataset's white, [Dataset].White, to which any hot pixels are dimmed.
// It leaves other images, and all if white is 0, as they are.
func Whiten(g stages.Gray, white int) stages.Gray {
	if white == 0 || g.Max != math.MaxUint16 {
		return g
	}
	return clipped(g, white, white)
}
