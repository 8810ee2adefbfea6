package stages

import (
	"cmp"
	"context"
	"math"
	"math/bits"
	"sync"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/slice"
)

// MeanImage returns the mean of the listed images, of which there is at least one, row by row.
// The features must be images. The sums are whole numbers, so the mean's bits depend on the listed
// images alone, even when it is quicker to take the others away from a total that all folds share.
func (f *Features) MeanImage(ctx context.Context, rows []int) ([]float64, error) {
	n := f.images.Len()
	others := complement(rows, n)
	if len(others) >= len(rows) || len(others)+len(rows) != n { // a repeated row counts again
		sums, err := sumImages(ctx, f.images, rows)
		if err != nil {
			return nil, err
		}
		return sums.meanWithout(new(pixelSums), len(rows)), nil
	}
	total, err := f.total.Get(ctx, func() (*pixelSums, error) { return sumImages(ctx, f.images, Span(0, n)) })
	if err != nil {
		return nil, err
	}
	heldOut, err := sumImages(ctx, f.images, others)
	if err != nil {
		return nil, err
	}
	return total.meanWithout(heldOut, len(rows)), nil
}

// complement returns the numbers below n that rows lacks.
func complement(rows []int, n int) []int {
	listed := make([]bool, n)
	for _, row := range rows {
		listed[row] = true
	}
	return slice.Where(listed, func(isListed bool) bool { return !isListed })
}

// pixelSums is a sum of images in whole numbers. Each part is empty until an image needs it.
type pixelSums struct {
	bytes []uint32 // of the images whose white is 255
	fine  []fixed  // of the rest
}

// maxByteSums is the most images whose bytes a uint32 can add up.
const maxByteSums = math.MaxUint32 / 255

// fixed is a sum of pixel values with 64 bits after the point.
type fixed struct{ whole, fraction uint64 }

func (a fixed) plus(b fixed) fixed {
	fraction, carry := bits.Add64(a.fraction, b.fraction, 0)
	return fixed{a.whole + b.whole + carry, fraction}
}

func (a fixed) minus(b fixed) fixed {
	fraction, borrow := bits.Sub64(a.fraction, b.fraction, 0)
	return fixed{a.whole - b.whole - borrow, fraction}
}

// orZeros returns part, or n zeros if it is empty.
func orZeros[T any](part []T, n int) []T {
	if part == nil {
		return make([]T, n)
	}
	return part
}

func sumImages(ctx context.Context, images Images, rows []int) (*pixelSums, error) {
	const leastPixels, tasksPerWorker = 1 << 21, 4
	perTask := max(1, leastPixels/images.Size().Pixels(), len(rows)/(tasksPerWorker*parallel.Workers(ctx)))
	bytesFit := max(len(rows), images.Len()) <= maxByteSums
	var mu sync.Mutex
	total := new(pixelSums)
	return total, parallel.Ranges(ctx, len(rows), perTask, func(lo, hi int) error {
		var part pixelSums
		var buf []byte
		for _, row := range rows[lo:hi] {
			g, err := images.Read(row, &buf)
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return err
			}
			part.add(g, bytesFit)
		}
		mu.Lock()
		defer mu.Unlock()
		total.merge(&part)
		return nil
	})
}

func (s *pixelSums) add(g Gray, bytesFit bool) {
	if g.Max == 255 && bytesFit {
		s.bytes = orZeros(s.bytes, g.Pixels())
		linalg.AddBytes(s.bytes, g.Pix[:g.Pixels()])
		return
	}
	s.fine = orZeros(s.fine, g.Pixels())
	step := math.MaxUint64 / uint64(g.Max)
	for i, sum := range s.fine {
		s.fine[i] = sum.plus(fixed{fraction: step * uint64(g.Sample(i))})
	}
}

func (s *pixelSums) merge(other *pixelSums) {
	if other.bytes != nil {
		s.bytes = orZeros(s.bytes, len(other.bytes))
	}
	for i, sum := range other.bytes {
		s.bytes[i] += sum
	}
	if other.fine != nil {
		s.fine = orZeros(s.fine, len(other.fine))
	}
	for i, sum := range other.fine {
		s.fine[i] = s.fine[i].plus(sum)
	}
}

// meanWithout returns the mean of the n images that remain of s once some are taken away.
func (s *pixelSums) meanWithout(some *pixelSums, n int) []float64 {
	mean := make([]float64, max(len(s.bytes), len(s.fine)))
	white := 255 * float64(n)
	for i, away := range orZeros(some.bytes, len(s.bytes)) {
		mean[i] = float64(s.bytes[i]-away) / white
	}
	for i, away := range orZeros(some.fine, len(s.fine)) {
		sum := s.fine[i].minus(away)
		mean[i] += (float64(sum.whole) + float64(sum.fraction)*0x1p-64) / float64(n)
	}
	return mean
}
