package linalg

import (
	"context"
	"math"
	"slices"

	"example.com/runpipe/internal/kernel"
	"example.com/runpipe/internal/parallel"
)

// A Screen is a gallery under scalar quantisation: each row is rounded to 16-bit integers.
// It takes a quarter of the memory of the gallery itself, and a fifth of the time to search.
//
// Rounding moves a point by a known length, which is about 1/7,000 of its distance from the centre in 512
// dimensions. By the triangle inequality, a distance changes by at most what its two ends have moved.
// So [Screen.Nearest] knows which comparisons are too close to call, and settles those from the exact points.
//
// Inside a Screen, lengths are counted from its centre and in its unit, so that they suit a float32.
type Screen struct {
	exact  Points
	centre []float64
	unit   float64

	rounded []int16 // the rows, step apart
	step    int
	depth   int  // the pairs of coordinates that the kernel reads
	folded  bool // see [kernel.Screen]
	rows    []kernel.ScreenRow

	// A group is cut into blocks, and the search keeps each block's least distance.
	// Block b is the rows from blockStarts[b] up to blockStarts[b+1], and group g likewise the blocks from groupStarts[g].
	blockStarts, groupStarts []int
	oneBlockEach             bool

	longest   float64 // the greatest length of a row
	roughness float64 // the most that rounding has moved a row, as a share of its length
}

// A close call looks again at all the rows of a block, so a group of more than largestBlock rows is cut into blocks of cutBlock.
const largestBlock, cutBlock = 128, 32

// NewScreen rounds a gallery, which has at least one row and one column. It is sorted by group, and group g ends before row ends[g].
func NewScreen(ctx context.Context, gallery Points, ends []int) (*Screen, error) {
	s := &Screen{exact: gallery, step: kernel.ShortsStep * ceilDiv(gallery.Cols, kernel.ShortsStep)}
	const leastFolded = 64 // fewer coordinates would often pass the limit, and their products are the lesser cost
	if s.depth, s.folded = ceilDiv(gallery.Cols, 2), gallery.Cols >= leastFolded; s.folded {
		s.depth += s.depth % 2
	}
	s.rows = slices.Repeat([]kernel.ScreenRow{{Closes: -1}}, kernel.ScreenRows*ceilDiv(gallery.Rows, kernel.ScreenRows))
	s.rounded = make([]int16, len(s.rows)*s.step)
	s.cutIntoBlocks(ends)
	if err := s.chooseFrame(); err != nil {
		return nil, err
	}
	size := max(1, galleryRun*8/s.step)
	tasks := make([]struct{ longest, roughness float64 }, ceilDiv(gallery.Rows, size))
	err := parallel.Ranges(ctx, gallery.Rows, size, func(lo, hi int) error {
		point, most := make([]float64, gallery.Cols), &tasks[lo/size]
		for i := lo; i < hi; i++ {
			if err := gallery.Read(i, point); err != nil {
				return err
			}
			r := s.round(s.rounded[i*s.step:][:s.step], point)
			s.rows[i].Factor, s.rows[i].Norm, s.rows[i].Cross = -2*r.scale, r.norm, r.cross
			if r.length > 0 {
				most.longest, most.roughness = max(most.longest, r.length), max(most.roughness, r.moved/r.length)
			}
		}
		return nil
	})
	for _, most := range tasks {
		s.longest, s.roughness = max(s.longest, most.longest), max(s.roughness, most.roughness)
	}
	return s, err
}

func (s *Screen) cutIntoBlocks(ends []int) {
	s.blockStarts, s.groupStarts, s.oneBlockEach = []int{0}, []int{0}, true
	row := 0
	for _, end := range ends {
		size := end - row
		if size == 0 || size > largestBlock {
			size, s.oneBlockEach = cutBlock, false
		}
		for row < end {
			row = min(row+size, end)
			s.rows[row-1].Closes = int32(s.blocks())
			s.blockStarts = append(s.blockStarts, row)
		}
		s.groupStarts = append(s.groupStarts, s.blocks())
	}
}

func (s *Screen) blocks() int { return len(s.blockStarts) - 1 }

// chooseFrame takes the centre and the unit from a sample of the rows. Any choice gives right answers, and a good one few close calls.
func (s *Screen) chooseFrame() error {
	sample := New(min(s.exact.Rows, 128), s.exact.Cols)
	s.centre = make([]float64, sample.Cols)
	for i := range sample.Rows {
		if err := s.exact.Read(i*s.exact.Rows/sample.Rows, sample.Row(i)); err != nil {
			return err
		}
		Axpy(1/float64(sample.Rows), sample.Row(i), s.centre)
	}
	for i := range sample.Rows {
		Axpy(-1, s.centre, sample.Row(i))
	}
	if s.unit = math.Sqrt(Dot(sample.Data, sample.Data) / float64(sample.Rows)); s.unit < 1e-100 {
		s.unit = 1
	}
	return nil
}

// rounding describes a point that has been rounded to scale times some int16s.
type rounding struct {
	scale, norm float32 // norm is the squared length of the rounded point
	cross       int32   // see [kernel.Cross]
	length      float64 // of the point before it was rounded
	moved       float64
}

// The lengths that are rounded. A shorter point is put at the centre, and a longer one would overflow a float32.
const shortestRounded, longestRounded = 1e-9, 1e9

// round writes the point into dst, whose padding is zero. It overwrites the point.
func (s *Screen) round(dst []int16, point []float64) rounding {
	Axpy(-1, s.centre, point)
	r := rounding{length: math.Sqrt(Dot(point, point)) / s.unit}
	switch {
	case r.length < shortestRounded:
		clear(dst)
		return rounding{}
	case r.length > longestRounded:
		clear(dst)
		r.moved = r.length
		return r
	}
	limit := int16(math.MaxInt16)
	if s.folded {
		limit = kernel.FoldLimit
	}
	// Two vectors shorter than 46,340 have an inner product that fits in an int32. If one coordinate then passes
	// the limit, it changes by more than a half, and the next length is tried. At the last, none can pass it.
	for length := 46000 - math.Sqrt(float64(len(point))); ; length = max(length*0.71, float64(limit-1)) {
		r.scale = float32(r.length / length)
		scale := float64(r.scale)
		if changes := kernel.Round(dst, point, 1/(scale*s.unit), limit); changes <= float64(len(point))/4 || length < float64(limit) {
			r.moved, r.norm = scale*math.Sqrt(changes), float32(scale*scale*float64(kernel.DotShorts(dst, dst)))
			r.cross = kernel.Cross(dst[:2*s.depth])
			return r
		}
	}
}

// bounds takes the exact or the screened distance from a probe to any row, and returns the range in which the other lies.
func (s *Screen) bounds(probe rounding, distance float64) (low, high float64) {
	const roughest = 1. / 32 // within this, a row at that distance is no longer than reach
	if s.roughness > roughest || probe.moved > roughest*probe.length {
		return 0, math.Inf(1)
	}
	reach := min(s.longest, 1.125*(probe.length+distance))
	moved := probe.moved + s.roughness*reach + 2*shortestRounded
	noise := 0x1p-20 * (probe.length + reach) * (probe.length + reach) // of float32 arithmetic, in a squared distance
	low, high = max(distance-moved-math.Sqrt(noise), 0), distance+moved+math.Sqrt(noise)
	if low > 0 { // a root changes less than its square does, away from zero
		slack := moved + min(math.Sqrt(noise), noise/low)
		low, high = distance-slack, distance+slack
	}
	return low, high
}
