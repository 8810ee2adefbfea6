// Package twins finds the images that hold the same picture, although one may have been saved
// again, resized, flipped or made brighter.
//
// [Fingerprint] reduces an image to a thumbnail. [Find] then works from the thumbnails alone, in three steps of rising cost:
//
//	sketch.go   128 bits for each thumbnail, which mostly agree between copies
//	search.go   sorting by some of those bits, which brings likely copies together
//	compare.go  a fit of one thumbnail to the other, which decides
package twins

import (
	"bytes"
	"context"
	"image"

	"example.com/runpipe/stages"
)

// Fingerprint returns what [Find] needs to know of g: 272 bytes, or twice as many if only the part within crop is used.
// The empty crop is no crop. The function digest must give the same answer for images with the same pixel values.
func Fingerprint(g stages.Gray, crop image.Rectangle, digest func(stages.Gray) [16]byte) []byte {
	views := []stages.Gray{g}
	if !crop.Empty() {
		views = append(views, surroundings(g, crop))
	}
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

// Find returns, for each fingerprint, the first one that shows the same picture. A copy of a copy counts too.
// Its time grows about linearly, however alike the images are, and its answer does not depend on the workers.
//
// Under a crop, images of one size are judged by the part that is used, since the rest may be a background that
// they all share. Images of two sizes are judged whole, since the crop takes another part of each.
func Find(ctx context.Context, fingerprints [][]byte) ([]int, error) {
	found := singletons(len(fingerprints))
	used, whole := search{found: found}, search{found: found, onlyResized: true}
	firstWithDigest := map[[16]byte]int{}
	for row, fingerprint := range fingerprints {
		if t := (*thumbnail)(fingerprint[len(fingerprint)-thumbnailBytes:]); !t.isDigest() {
			used.add(row, t)
		} else if first, seen := firstWithDigest[[16]byte(t[:])]; seen {
			found.join(first, row)
		} else {
			firstWithDigest[[16]byte(t[:])] = row
		}
		if t := (*thumbnail)(fingerprint); len(fingerprint) > thumbnailBytes && !t.isDigest() {
			whole.add(row, t)
		}
	}
	for _, s := range []search{used, whole} {
		if err := s.run(ctx); err != nil {
			return nil, err
		}
	}
	for row := range found {
		found[row] = found.first(row)
	}
	return found, nil
}
