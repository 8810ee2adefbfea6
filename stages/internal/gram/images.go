package gram

import (
	"context"
	"errors"
	"sync"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/slice"
)

// Image is an image's samples, and the sample that means white. Up to a white of 255, a sample is one byte.
type Image struct {
	Pix   []byte
	White int
}

func isShallow(white int) bool { return white <= 255 }

// Images is a [Source] of pixel values. The product of two 8-bit images is the exact sum of their
// samples' products, divided by the product of their whites. All others are taken in floats.
type Images struct {
	Pixels int
	// Read returns image i, and may put its samples in *buf.
	Read func(i int, buf *[]byte) (Image, error)
	// Values writes an image's pixel values into dst.
	Values func(im Image, dst []float64)
}

// errDeep ends an attempt at an integer product.
var errDeep = errors.New("an image has more than 8 bits")

// Products implements [Source]. An image's depth is known only once it is read,
// so it tries integers first, and gives up at the first deep image.
func (x Images) Products(ctx context.Context, rows, cols []int, dst linalg.Matrix) error {
	err := x.inIntegers(ctx, rows, cols, dst)
	if !errors.Is(err, errDeep) {
		return err
	}
	var seen whites
	floats := x.loaded(ctx, x.Pixels, &seen, func(im Image, row []float64) error {
		x.Values(im, row)
		return nil
	})
	if err := floats.Products(ctx, rows, cols, dst); err != nil {
		return err
	}

	rowPlaces, colPlaces := slice.Where(seen.of(rows), isShallow), slice.Where(seen.of(cols), isShallow)
	if len(rowPlaces) == 0 || len(colPlaces) == 0 {
		return nil
	}
	exact := linalg.New(len(rowPlaces), len(colPlaces))
	if err := x.inIntegers(ctx, slice.Pick(rows, rowPlaces), slice.Pick(cols, colPlaces), exact); err != nil {
		return err
	}
	for i, row := range rowPlaces {
		for j, col := range colPlaces {
			dst.Set(row, col, exact.At(i, j))
		}
	}
	return nil
}

// inIntegers is the exact product of 8-bit images. It returns errDeep if it meets another kind.
func (x Images) inIntegers(ctx context.Context, rows, cols []int, dst linalg.Matrix) error {
	var seen whites
	words := x.loaded(ctx, linalg.Words(x.Pixels), &seen, func(im Image, row []float64) error {
		if !isShallow(im.White) {
			return errDeep
		}
		linalg.PackWords(row, im.Pix[:x.Pixels])
		return nil
	})
	if err := words.inPanels(ctx, rows, cols, dst, linalg.MulWordsABt); err != nil {
		return err
	}
	rowWhites, colWhites := seen.of(rows), seen.of(cols)
	return parallel.Ranges(ctx, len(rows), taskValues/len(cols), func(lo, hi int) error {
		for i := lo; i < hi; i++ {
			sums := dst.Row(i)
			for j, white := range colWhites {
				sums[j] /= float64(rowWhites[i] * white)
			}
		}
		return nil
	})
}

// SquaredNorms implements [Source].
func (x Images) SquaredNorms(ctx context.Context, rows []int, dst []float64) error {
	return x.each(ctx, rows, func(i int, im Image) error {
		if isShallow(im.White) {
			dst[i] = float64(linalg.DotBytes(im.Pix[:x.Pixels], im.Pix)) / float64(im.White*im.White)
			return nil
		}
		values := linalg.New(1, x.Pixels)
		x.Values(im, values.Data)
		linalg.MulABt(ctx, linalg.Wrap(1, 1, dst[i:]), values, values)
		return nil
	})
}

// loaded returns the rows that fill makes of the images. It notes the white of each one that it reads.
func (x Images) loaded(ctx context.Context, width int, seen *whites, fill func(im Image, row []float64) error) Floats {
	return Floats{Width: width, Load: func(rows []int, panel linalg.Matrix) error {
		return x.each(ctx, rows, func(i int, im Image) error {
			seen.note(rows[i], im.White)
			return fill(im, panel.Row(i))
		})
	}}
}

// each reads the listed images in parallel, and calls do with each and its place in the list.
func (x Images) each(ctx context.Context, rows []int, do func(i int, im Image) error) error {
	return parallel.RangesWith(ctx, len(rows), 2*taskValues/max(x.Pixels, 1), func(buf *[]byte, lo, hi int) error {
		for i := lo; i < hi; i++ {
			im, err := x.Read(rows[i], buf)
			if err != nil {
				return err
			}
			if err := do(i, im); err != nil {
				return err
			}
		}
		return nil
	})
}

// whites holds the white of each image that has been read. The zero value is ready to use.
type whites struct {
	mu      sync.Mutex
	byImage map[int]int
}

func (w *whites) note(image, white int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.byImage == nil {
		w.byImage = map[int]int{}
	}
	w.byImage[image] = white
}

func (w *whites) of(images []int) []int {
	return slice.Map(images, func(image int) int { return w.byImage[image] })
}
