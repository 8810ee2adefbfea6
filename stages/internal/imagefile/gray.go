package imagefile

import (
	"encoding/binary"
	"image"
	"image/color"

	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/exif"
)

// luma returns 0.299 r + 0.587 g + 0.114 b, rounded, for samples of up to 16 bits.
// The weights sum to exactly 1, so a grey stored as colour keeps its value.
func luma(r, g, b int) int {
	return int((19595*uint32(r) + 38470*uint32(g) + 7471*uint32(b) + 1<<15) >> 16)
}

// overBlack returns what shows of a grey of up to 16 bits, rounded, if its opacity is alpha out of opaque.
func overBlack(grey, alpha, opaque int) int {
	return int((uint32(grey)*uint32(alpha) + uint32(opaque)/2) / uint32(opaque))
}

// toGray converts a freshly decoded image, whose memory it may take over. Of a picture with a
// plane of alpha, as lossy WebP has, it returns the luma alone.
func toGray(m image.Image) stages.Gray {
	size := stages.Size{Width: m.Bounds().Dx(), Height: m.Bounds().Dy()}
	switch m := m.(type) {
	case *image.Gray:
		return fromPlane(size, m.Pix, m.Stride)
	case *image.YCbCr:
		return fromPlane(size, m.Y, m.YStride)
	case *image.NYCbCrA:
		return fromPlane(size, m.Y, m.YStride)
	case *image.Paletted:
		var levels [256]byte
		for i, c := range m.Palette[:min(len(m.Palette), len(levels))] {
			levels[i] = lumaOf(c)
		}
		g := fromPlane(size, m.Pix, m.Stride)
		for i, entry := range g.Pix {
			g.Pix[i] = levels[entry]
		}
		return g
	case *image.NRGBA:
		return fromRGBA(size, m.Pix, m.Stride, !m.Opaque())
	case *image.RGBA: // its colours are already multiplied by alpha
		return fromRGBA(size, m.Pix, m.Stride, false)
	case *image.Gray16:
		g := stages.NewGray(size, 65535)
		for i := range size.Pixels() {
			g.SetSample(i, int(binary.BigEndian.Uint16(m.Pix[2*i:])))
		}
		return g
	case *image.RGBA64:
		return fromRGBA64(size, m.Pix, false)
	case *image.NRGBA64:
		return fromRGBA64(size, m.Pix, true)
	}
	g := stages.NewGray(size, 255)
	for i := range g.Pix {
		g.Pix[i] = lumaOf(m.At(i%size.Width, i/size.Width))
	}
	return g
}

// lumaOf returns a colour's grey, over black.
func lumaOf(c color.Color) byte {
	n := color.NRGBAModel.Convert(c).(color.NRGBA)
	return byte(overBlack(luma(int(n.R), int(n.G), int(n.B)), int(n.A), 255))
}

// withoutAlpha returns a view of m in which the fourth sample of a pixel is only padding.
func withoutAlpha(m image.Image) image.Image {
	switch m := m.(type) { // toGray does not look at the alpha of the premultiplied types
	case *image.NRGBA:
		return (*image.RGBA)(m)
	case *image.NRGBA64:
		return (*image.RGBA64)(m)
	}
	return m
}

// isInvisible reports whether every pixel is wholly transparent, as when a writer pads its pixels with zeros.
func isInvisible(m image.Image) bool {
	b := m.Bounds()
	for i := range b.Dx() * b.Dy() {
		if _, _, _, alpha := m.At(b.Min.X+i%b.Dx(), b.Min.Y+i/b.Dx()).RGBA(); alpha != 0 {
			return false
		}
	}
	return true
}

// fromPlane closes the gaps between a plane's rows, in place.
func fromPlane(size stages.Size, plane []byte, stride int) stages.Gray {
	if stride != size.Width {
		for y := range size.Height {
			copy(plane[y*size.Width:], plane[y*stride:][:size.Width])
		}
	}
	return stages.Gray{Size: size, Max: 255, Pix: plane[:size.Pixels()]}
}

func fromRGBA(size stages.Size, pix []byte, stride int, applyAlpha bool) stages.Gray {
	g := stages.NewGray(size, 255)
	for y := range size.Height {
		src, dst := pix[y*stride:], g.Pix[y*size.Width:][:size.Width]
		for x := range dst {
			p := src[4*x : 4*x+4]
			grey := luma(int(p[0]), int(p[1]), int(p[2]))
			if applyAlpha {
				grey = overBlack(grey, int(p[3]), 255)
			}
			dst[x] = byte(grey)
		}
	}
	return g
}

func fromRGBA64(size stages.Size, pix []byte, applyAlpha bool) stages.Gray {
	g := stages.NewGray(size, 65535)
	for i := range size.Pixels() {
		sample := func(channel int) int { return int(binary.BigEndian.Uint16(pix[8*i+2*channel:])) }
		grey := luma(sample(0), sample(1), sample(2))
		if applyAlpha {
			grey = overBlack(grey, sample(3), g.Max)
		}
		g.SetSample(i, grey)
	}
	return g
}

// upright turns and mirrors g as its orientation tag asks.
func upright(g stages.Gray, tags exif.Block) stages.Gray {
	// The result's top left pixel is sample first of g; a step right adds across, and a step down adds down.
	var first, across, down int
	w, last := g.Width, g.Pixels()-1
	orientation := tags.Int(exif.Orientation, 1)
	switch orientation {
	case 2:
		first, across, down = w-1, -1, w
	case 3:
		first, across, down = last, -1, -w
	case 4:
		first, across, down = last-(w-1), 1, -w
	case 5:
		first, across, down = 0, w, 1
	case 6:
		first, across, down = last-(w-1), -w, 1
	case 7:
		first, across, down = last, -w, -1
	case 8:
		first, across, down = w-1, w, -1
	default:
		return g
	}
	out := stages.NewGray(g.Size, g.Max)
	if orientation >= 5 {
		out.Width, out.Height = g.Height, g.Width
	}
	for y := range out.Height {
		for x := range out.Width {
			out.SetSample(y*out.Width+x, g.Sample(first+x*across+y*down))
		}
	}
	return out
}
