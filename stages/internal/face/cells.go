package face

import (
	"math"
	"sync"

	"example.com/runpipe/internal/slice"
)

// The finder sees a picture as a grid of cells, each a histogram of the gradients about it, in whole numbers.
//
//  1. Each pixel is replaced by its square root, which brings out what lies in shadow.
//  2. Each gradient is shared between the two nearest of 8 directions. It weighs the square root of its length.
//  3. A cell is 4 pixels wide. It sums the squares of 2x2 pixels in it and around it, with weights 1 3 3 1 each way.
//  4. Its features are the square roots of its 8 sums, and of the 4 sums of opposite directions, each as a share of
//     the mean total of the 3x3 cells about it.
const (
	cellPixels = 4
	channels   = 12
	// margin is the pixels on each side of a grid that its cells read: a square of 2, and 1 for the gradient.
	margin = 3

	steepest   = 127 // a larger difference between two pixels counts as this
	shareSteps = 1024
)

// lookups holds the functions that would be too slow to compute for each pixel.
type lookups struct {
	lift [256]uint8 // the square root of a grey level
	// votes has a byte for each direction, by gradient. None passes 63, so four words can be added at once.
	votes [(2*steepest + 1) * (2*steepest + 1)]uint64
	root  [shareSteps]uint8
}

var tables = sync.OnceValue(func() *lookups {
	t := new(lookups)
	for v := range t.lift {
		t.lift[v] = uint8(math.Round(math.Sqrt(float64(v+4)*278.6) - 33)) // from 0 to 236, and not too steep at black
	}
	for i := range t.votes {
		t.votes[i] = votesOf(i%(2*steepest+1)-steepest, i/(2*steepest+1)-steepest)
	}
	for share := range t.root {
		t.root[share] = uint8(math.Round(255 * math.Sqrt(float64(share)/(shareSteps-1))))
	}
	return t
})

// votesOf writes a gradient as the sum of a straight vector and a diagonal one. Direction k is k eighths of a turn.
func votesOf(x, y int) uint64 {
	if x == 0 && y == 0 {
		return 0
	}
	quarter := 0
	for ; x <= 0 || y < 0; quarter++ {
		x, y = y, -x
	}
	straight := 2 * quarter
	if y > x {
		x, y, straight = y, x, (straight+2)%8
	}
	gain := 4.6 / math.Sqrt(math.Sqrt(float64(x*x+y*y)))
	return uint64(math.Round(gain*float64(x-y)))<<(8*straight) | uint64(math.Round(gain*math.Sqrt2*float64(y)))<<(8*(2*quarter+1))
}

// histogram holds 8 sums of 16 bits, so that one addition serves four: directions 0 2 4 6, and 1 3 5 7.
type histogram struct{ straight, diagonal uint64 }

// pooled returns a + 3b + 3c + d.
func pooled(a, b, c, d histogram) histogram {
	return histogram{a.straight + d.straight + 3*(b.straight+c.straight), a.diagonal + d.diagonal + 3*(b.diagonal+c.diagonal)}
}

// total adds up the sums. They cannot pass 16 bits: a pixel's votes come to less than 70, and a cell weighs 256 pixels.
func (h histogram) total() int32 {
	return int32((h.straight + h.diagonal) * 0x0001_0001_0001_0001 >> 48)
}

// Cells is the features of a grid of cells. It keeps its storage from one use to the next.
type Cells struct {
	Across, Down int
	Features     []byte // cell by cell, and the cells row by row

	patch                 Plane[uint8]
	squares, strips, sums []histogram
	totals                []int32
}

// Describe computes a grid of the picture's cells. The pose is that of one cell in the middle of the grid.
func (c *Cells) Describe(picture *Pyramid[uint8], pose Pose, across, down int) {
	c.Across, c.Down = across, down
	c.patch.Resize(cellPixels*across+2*margin, cellPixels*down+2*margin)
	picture.Warp(c.patch, pose.scaled(1.0/cellPixels))
	t := tables()
	for i, v := range c.patch.Pix {
		c.patch.Pix[i] = t.lift[v]
	}
	c.pool(t)
	c.normalise(t)
}

// Window returns the features of a window, as n by n cells. They last until c is next used.
func (c *Cells) Window(picture *Pyramid[uint8], pose Pose, n int) []byte {
	c.Describe(picture, pose.scaled(1/float64(n)), n, n)
	return c.Features
}

// Part appends to dst the features of n by n of the cells.
func (c *Cells) Part(dst []byte, left, top, n int) []byte {
	for y := top; y < top+n; y++ {
		dst = append(dst, c.Features[(y*c.Across+left)*channels:][:n*channels]...)
	}
	return dst
}

// Mirrored returns the feature that feature i becomes in a mirror, on a grid of so many cells across.
func Mirrored(i, across int) int {
	cell, twins := i/channels, [channels]int{2, 1, 0, 3, 5, 4, 7, 6, 8, 9, 11, 10}
	return (cell+across-1-2*(cell%across))*channels + twins[i%channels]
}

// pool turns the patch into each cell's sums: first squares, then along each row of squares, then down.
func (c *Cells) pool(t *lookups) {
	across, rows, width := c.Across, 2*c.Down+2, c.patch.Width
	c.squares = slice.Resize(c.squares, 2*across+2)
	c.strips = slice.Resize(c.strips, rows*across)
	c.sums = slice.Resize(c.sums, c.Down*across)
	for y := range rows {
		t.voteInSquares(c.squares, c.patch.Pix[2*y*width:][:4*width])
		for x := range across {
			s := c.squares[2*x:][:4]
			c.strips[y*across+x] = pooled(s[0], s[1], s[2], s[3])
		}
	}
	for y := range c.Down {
		s := c.strips[2*y*across:]
		for x := range across {
			c.sums[y*across+x] = pooled(s[x], s[across+x], s[2*across+x], s[3*across+x])
		}
	}
}

// voteInSquares adds up the votes of each 2x2 square in the middle two of four rows of pixels.
func (t *lookups) voteInSquares(squares []histogram, rows []uint8) {
	vote := func(left, right, above, below uint8) uint64 {
		x, y := min(max(int(right)-int(left), -steepest), steepest), min(max(int(below)-int(above), -steepest), steepest)
		return t.votes[(y+steepest)*(2*steepest+1)+x+steepest]
	}
	width := len(rows) / 4
	for i := range squares {
		a, b := (*[4]uint8)(rows[2*i:]), (*[4]uint8)(rows[width+2*i:])
		c, d := (*[4]uint8)(rows[2*width+2*i:]), (*[4]uint8)(rows[3*width+2*i:])
		sum := vote(b[0], b[2], a[1], c[1]) + vote(b[1], b[3], a[2], c[2]) + vote(c[0], c[2], b[1], d[1]) + vote(c[1], c[3], b[2], d[2])
		const everyOther = 0x00ff_00ff_00ff_00ff
		squares[i] = histogram{sum & everyOther, sum >> 8 & everyOther}
	}
}

// normalise turns the sums into features.
func (c *Cells) normalise(t *lookups) {
	// flat is the total of a gradient of one grey level. It keeps the noise of a plain wall from looking like detail.
	const flat = 5 * 256
	across := c.Across
	c.totals, c.Features = slice.Resize(c.totals, across), slice.Resize(c.Features, len(c.sums)*channels)
	for y := range c.Down {
		above, row, below := c.sums[max(y-1, 0)*across:], c.sums[y*across:], c.sums[min(y+1, c.Down-1)*across:]
		for x := range across {
			c.totals[x] = above[x].total() + row[x].total() + below[x].total()
		}
		for x, h := range row[:across] {
			around := c.totals[max(x-1, 0)] + c.totals[x] + c.totals[min(x+1, across-1)]
			gain := uint64(uint32(9*shareSteps<<16) / uint32(around+9*flat))
			root := func(sum uint64) uint8 { return t.root[min(sum&0xffff*gain>>16, shareSteps-1)] }
			s, d := h.straight, h.diagonal
			f := (*[channels]byte)(c.Features[(y*across+x)*channels:])
			f[0], f[1], f[2], f[3] = root(s), root(s>>16), root(s>>32), root(s>>48)
			f[4], f[5], f[6], f[7] = root(d), root(d>>16), root(d>>32), root(d>>48)
			s, d = s+s>>32, d+d>>32
			f[8], f[9], f[10], f[11] = root(s), root(s>>16), root(d), root(d>>16)
		}
	}
}
