package stages

import (
	"context"
	"encoding/binary"
	"fmt"

	"example.com/runpipe/internal/parallel"
)

// Size is an image's width and height in pixels.
type Size struct{ Width, Height int }

// String returns WxH.
func (s Size) String() string { return fmt.Sprintf("%dx%d", s.Width, s.Height) }

// Pixels returns the width times the height.
func (s Size) Pixels() int { return s.Width * s.Height }

// Gray is a grey image of whole numbers. A pixel's value is its sample over Max, so it lies in [0, 1].
type Gray struct {
	Size
	Max int // the sample that means white, from 1 to 65535
	// Pix holds the samples row by row: a byte each, or two (little-endian) if the image is [Gray.Deep].
	Pix []byte
}

// NewGray returns a black image whose white is the given sample.
func NewGray(size Size, white int) Gray {
	g := Gray{Size: size, Max: white}
	g.Pix = make([]byte, g.Bytes())
	return g
}

// Deep reports whether a sample takes two bytes.
func (g Gray) Deep() bool { return g.Max > 255 }

// Bytes returns the length that Pix has for g's size and depth.
func (g Gray) Bytes() int {
	if g.Deep() {
		return 2 * g.Pixels()
	}
	return g.Pixels()
}

// Sample returns the i'th sample, counted row by row.
func (g Gray) Sample(i int) int {
	if g.Deep() {
		return int(binary.LittleEndian.Uint16(g.Pix[2*i:]))
	}
	return int(g.Pix[i])
}

// SetSample stores the i'th sample.
func (g Gray) SetSample(i, v int) {
	if g.Deep() {
		binary.LittleEndian.PutUint16(g.Pix[2*i:], uint16(v))
	} else {
		g.Pix[i] = byte(v)
	}
}

var byteValues = func() (values [256]float64) {
	for v := range values {
		values[v] = float64(v) / 255
	}
	return values
}()

// Values writes the pixels' values, row by row, into dst.
func (g Gray) Values(dst []float64) {
	dst = dst[:g.Pixels()]
	pix, white := g.Pix[:g.Bytes()], float64(g.Max)
	switch {
	case g.Max == 255:
		for i, v := range pix {
			dst[i] = byteValues[v]
		}
	case g.Deep():
		for i := range dst {
			dst[i] = float64(binary.LittleEndian.Uint16(pix[2*i:])) / white
		}
	default:
		for i, v := range pix {
			dst[i] = float64(v) / white
		}
	}
}

// Images is a list of grey images of one size, which need not fit in memory. Many goroutines may read it at once.
type Images interface {
	Len() int
	Size() Size
	// Read returns image i, which the caller must not change. An implementation that does not hold
	// the pixels puts them in *buf, growing it as needed, so they last until buf is next used.
	Read(i int, buf *[]byte) (Gray, error)
}

// ImageList is [Images] held in memory.
type ImageList []Gray

// Len returns the number of images.
func (l ImageList) Len() int { return len(l) }

// Size returns the first image's size.
func (l ImageList) Size() Size {
	if len(l) == 0 {
		return Size{}
	}
	return l[0].Size
}

// Read returns image i.
func (l ImageList) Read(i int, _ *[]byte) (Gray, error) { return l[i], nil }

// Hold reads the listed images into memory.
func Hold(ctx context.Context, images Images, rows []int) (ImageList, error) {
	list := make(ImageList, len(rows))
	return list, parallel.For(ctx, len(rows), func(i int) (err error) {
		list[i], err = images.Read(rows[i], new([]byte))
		return err
	})
}

// Changed returns a view of images in which each is passed through change as it is read, and then has the given size.
func Changed(images Images, size Size, change func(Gray) Gray) Images {
	return changed{images, size, change}
}

type changed struct {
	Images
	size   Size
	change func(Gray) Gray
}

func (c changed) Size() Size { return c.size }

func (c changed) Read(i int, buf *[]byte) (Gray, error) {
	g, err := c.Images.Read(i, buf)
	if err != nil {
		return g, err
	}
	return c.change(g), nil
}

// run returns the pixels [lo, hi), counted row by row, as an image of one row.
func (g Gray) run(lo, hi int) Gray {
	before := Gray{Size: Size{lo, 1}, Max: g.Max}
	return Gray{Size{hi - lo, 1}, g.Max, g.Pix[before.Bytes():]}
}
