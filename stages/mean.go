package stages

import (
	"cmp"
	"context"
	"math"
	"math/bits"
	"sync"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/parallel"
)

// MeanImage returns the mean of the listed images, of which there is at least one, row by row.
// The features must be images. The sums are whole numbers, so the mean's bits do not depend on their order.
func (f *Features) MeanImage(ctx context.Context, rows []int) ([]float64, error) {
	sums, err := sumImages(ctx, f.images, rows)
	if err != nil {
		return nil, err
	}
	return sums.mean(len(rows)), nil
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
	bytesFit := len(rows) <= maxByteSums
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

// mean returns the mean of the n images in s.
func (s *pixelSums) mean(n int) []float64 {
	mean := make([]float64, max(len(s.bytes), len(s.fine)))
	for i, sum := range s.bytes {
		mean[i] = float64(sum) / (255 * float64(n))
	}
	for i, sum := range s.fine {
		mean[i] += (float64(sum.whole) + float64(sum.fraction)*0x1p-64) / float64(n)
	}
	return mean
}
