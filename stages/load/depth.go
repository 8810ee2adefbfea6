package load

import (
	"math"
	"math/bits"
	"slices"

	"example.com/runpipe/stages"
)

// Machine-vision and thermal cameras save 10, 12 or 14 bits in 16-bit files, which say that white is 65535.
// Such images would be nearly black, and a method with a fixed cost or threshold would fail on them.
// One image cannot show its depth, because it may only be dark, so the depth is settled for a whole dataset.

// withoutHotPixels gives a sensor's stuck pixels the value of the brightest other one, so that they do not hide the
// image's depth. They are the samples at 65535, if those are at most one in a hundred and all the rest fit in 14 bits.
// A true highlight is left alone, because its edge passes through the values between.
func withoutHotPixels(g stages.Gray) stages.Gray {
	if g.Max != math.MaxUint16 {
		return g
	}
	hot, largest := 0, 0
	for i := range g.Pixels() {
		if sample := g.Sample(i); sample == math.MaxUint16 {
			hot++
		} else if largest = max(largest, sample); whiteFor(largest) == math.MaxUint16 {
			return g
		}
	}
	if hot == 0 || hot > g.Pixels()/100 || isStretched(g) {
		return g
	}
	g.Pix = slices.Clone(g.Pix) // they may be a view of the file
	for i := range g.Pixels() {
		g.SetSample(i, min(g.Sample(i), largest))
	}
	return g
}

// isStretched reports whether a 16-bit image is an 8-bit one whose samples were multiplied by 257.
func isStretched(g stages.Gray) bool { return commonFactor(g)%(math.MaxUint16/math.MaxUint8) == 0 }

// brightest returns [Info].Brightest. An 8-bit picture that was stretched to 16 bits counts as using them all.
func brightest(g stages.Gray) int {
	if g.Max != math.MaxUint16 {
		return 0
	}
	largest := 0
	for i := range g.Pixels() {
		largest = max(largest, g.Sample(i))
	}
	if largest > 0 && isStretched(g) {
		return math.MaxUint16
	}
	return largest
}

// whiteFor returns the white of the least of 8, 10, 12, 14 and 16 bits that holds the sample.
func whiteFor(sample int) int { return 1<<max(8, (bits.Len(uint(sample))+1)&^1) - 1 }

func (d *Dataset) settleWhite(infos []Info) {
	largest := 0
	for _, file := range d.Files {
		largest = max(largest, infos[file].Brightest)
	}
	if white := whiteFor(largest); largest > 0 && white < math.MaxUint16 {
		d.White = white
		d.notef("the 16-bit files hold %d-bit values (the largest is %d), so white is %d", bits.Len(uint(white)), largest, white)
	}
}

// Whiten returns a 16-bit image with its dataset's white, [Dataset].White. It leaves other images, and all
// if white is 0, as they are. A new image that is brighter than white gets the depth that holds it, and is not clipped.
// The result may share g's pixels.
func Whiten(g stages.Gray, white int) stages.Gray {
	if white == 0 || g.Max != math.MaxUint16 {
		return g
	}
	if white = max(white, whiteFor(brightest(g))); white > math.MaxUint8 {
		g.Max = white
		return g
	}
	out := stages.NewGray(g.Size, white)
	for i := range out.Pix {
		out.Pix[i] = byte(g.Sample(i))
	}
	return out
}

// Whitened returns images that are read through [Whiten].
func Whitened(images stages.Images, white int) stages.Images {
	if white == 0 {
		return images
	}
	return whitened{images, white}
}

type whitened struct {
	stages.Images
	white int
}

func (w whitened) Read(i int, buf *[]byte) (stages.Gray, error) {
	g, err := w.Images.Read(i, buf)
	if err != nil {
		return g, err
	}
	return Whiten(g, w.white), nil
}
