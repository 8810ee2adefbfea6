package twins

import (
	"bytes"
	"image"

	"example.com/runpipe/stages"
)

// Fingerprint returns g's thumbnails: 272 bytes, or twice as many if only the part within crop is used.
// The empty crop is no crop. The function digest must give the same answer for images with the same pixel values.
func Fingerprint(g stages.Gray, crop image.Rectangle, digest func(stages.Gray) [16]byte) []byte {
	views := viewsOf(g, crop)
	fingerprint := make([]byte, len(views)*thumbnailBytes)
	for i, view := range views {
		if t := (*thumbnail)(fingerprint[i*thumbnailBytes:]); !t.draw(view) {
			// Only exact copies of such an image are found. The lesser digest is the same for its mirror image.
			plain, flipped := digest(g), digest(mirrorImage(g))
			if bytes.Compare(flipped[:], plain[:]) < 0 {
				plain = flipped
			}
			clear(t[copy(t[:], plain[:]):])
		}
	}
	return fingerprint
}

// viewsOf returns the whole of g and, if there is a crop, the part round it. Images of one size are judged by that part, since
// the rest may be a background that they all share. Images of two sizes are judged whole, since the crop takes another part of each.
func viewsOf(g stages.Gray, crop image.Rectangle) []stages.Gray {
	if crop.Empty() {
		return []stages.Gray{g}
	}
	return []stages.Gray{g, surroundings(g, crop)}
}

// surroundings returns a part of g that holds crop, lies midway between left and right, so that
// it is the same part of a flipped copy, and has enough pixels to average an encoder's noise away.
func surroundings(g stages.Gray, crop image.Rectangle) stages.Gray {
	const least = 4 * side
	margin := max(0, min(crop.Min.X, g.Width-crop.Max.X, (g.Width-least)/2))
	height := min(max(crop.Dy(), least), g.Height)
	top := max(0, min(crop.Min.Y-(height-crop.Dy())/2, g.Height-height))

	part := stages.NewGray(stages.Size{Width: g.Width - 2*margin, Height: height}, g.Max)
	sampleBytes, rowBytes := g.Bytes()/g.Pixels(), part.Bytes()/height
	for y := range height {
		copy(part.Pix[y*rowBytes:][:rowBytes], g.Pix[((top+y)*g.Width+margin)*sampleBytes:])
	}
	return part
}

func mirrorImage(g stages.Gray) stages.Gray {
	out := stages.NewGray(g.Size, g.Max)
	for start := 0; start < g.Pixels(); start += g.Width {
		for x := range g.Width {
			out.SetSample(start+x, g.Sample(start+g.Width-1-x))
		}
	}
	return out
}
