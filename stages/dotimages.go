package stages

import (
	"context"
	"errors"
	"slices"
	"sync"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/slice"
)

// fewImages is the most for which taking pairs one by one beats packing the other side into panels.
const fewImages = 8

// errDeep ends an attempt at an integer product.
var errDeep = errors.New("an image has more than 8 bits")

// inWhites turns the inner product of two images' samples into that of their values.
func inWhites(sum float64, whiteA, whiteB int) float64 { return sum / float64(whiteA*whiteB) }

// eachImage reads the images idx in parallel, and calls do with each and its place in idx.
func eachImage(ctx context.Context, images Images, idx []int, do func(i int, g Gray) error) error {
	perTask := max(1, 4*taskValues/max(images.Size().Pixels(), 1))
	newBuffer := func() *[]byte { return new([]byte) }
	return parallel.ForWith(ctx, (len(idx)+perTask-1)/perTask, newBuffer, func(buf *[]byte, task int) error {
		for i := task * perTask; i < min((task+1)*perTask, len(idx)); i++ {
			g, err := images.Read(idx[i], buf)
			if err != nil {
				return err
			}
			if err := do(i, g); err != nil {
				return err
			}
		}
		return nil
	})
}

// whiteNotes is a list of images that notes the Max of each one read.
type whiteNotes struct {
	Images
	mu     sync.Mutex
	whites map[int]int
}

func (w *whiteNotes) Read(i int, buf *[]byte) (Gray, error) {
	g, err := w.Images.Read(i, buf)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.whites[i] = g.Max
	return g, err
}

// of returns the Max of the images idx, which have all been read.
func (w *whiteNotes) of(idx []int) []int {
	return slice.Map(idx, func(image int) int { return w.whites[image] })
}

// shallow returns those of idx that have 8 bits, and their places in it.
func (w *whiteNotes) shallow(idx []int) (images, places []int) {
	places = slice.Where(w.of(idx), func(white int) bool { return !Gray{Max: white}.Deep() })
	return slice.Pick(idx, places), places
}

// multiplyImages takes pairs of 8-bit images in integers, and all others in floats. An image's depth
// is known only once it is read, so it tries integers first, and gives up at the first deep image.
func multiplyImages(ctx context.Context, images Images, rows, cols []int, dst Matrix) error {
	err := multiplyShallow(ctx, images, rows, cols, dst)
	if !errors.Is(err, errDeep) {
		return err
	}
	notes := &whiteNotes{Images: images, whites: map[int]int{}}
	err = inPanels(ctx, rows, cols, dst, panelProduct{
		width:    images.Size().Pixels(),
		load:     func(idx []int, panel Matrix) error { return FromImages(notes).Rows(ctx, idx, panel) },
		multiply: mulFloatsABt,
	})
	if err != nil {
		return err
	}

	rows, rowPlaces := notes.shallow(rows)
	cols, colPlaces := notes.shallow(cols)
	if len(rows) == 0 || len(cols) == 0 {
		return nil
	}
	exact := linalg.New(len(rows), len(cols))
	if err := multiplyShallow(ctx, images, rows, cols, exact); err != nil {
		return err
	}
	for i, row := range rowPlaces {
		for j, col := range colPlaces {
			dst.Set(row, col, exact.At(i, j))
		}
	}
	return nil
}

// multiplyShallow is the exact product of 8-bit images. It returns errDeep if it meets another kind.
func multiplyShallow(ctx context.Context, images Images, rows, cols []int, dst Matrix) error {
	switch {
	case len(rows) <= min(fewImages, len(cols)):
		return eachPair(ctx, images, rows, cols, dst.Set)
	case len(cols) <= fewImages:
		return eachPair(ctx, images, cols, rows, func(j, i int, v float64) { dst.Set(i, j, v) })
	}
	pixels, notes := images.Size().Pixels(), &whiteNotes{Images: images, whites: map[int]int{}}
	err := inPanels(ctx, rows, cols, dst, panelProduct{
		width: linalg.Words(pixels),
		load: func(idx []int, panel Matrix) error {
			return eachImage(ctx, notes, idx, func(i int, g Gray) error {
				if g.Deep() {
					return errDeep
				}
				linalg.PackWords(panel.Row(i), g.Pix[:pixels])
				return nil
			})
		},
		multiply: linalg.MulWordsABt,
	})
	if err != nil {
		return err
	}
	rowWhites, colWhites := notes.of(rows), notes.of(cols)
	return parallel.Ranges(ctx, len(rows), taskValues/len(cols), func(lo, hi int) error {
		for i := lo; i < hi; i++ {
			sums := dst.Row(i)
			for j, white := range colWhites {
				sums[j] = inWhites(sums[j], rowWhites[i], white)
			}
		}
		return nil
	})
}

// eachPair calls set with the product of few[i] and many[j], for each i and j.
func eachPair(ctx context.Context, images Images, few, many []int, set func(i, j int, v float64)) error {
	held := make([]Gray, len(few))
	for i, image := range few {
		var err error
		if held[i], err = images.Read(image, new([]byte)); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(held, Gray.Deep) {
		return errDeep
	}
	return eachImage(ctx, images, many, func(j int, b Gray) error {
		if b.Deep() {
			return errDeep
		}
		for i, a := range held {
			set(i, j, inWhites(float64(linalg.DotBytes(a.Pix[:a.Pixels()], b.Pix)), a.Max, b.Max))
		}
		return nil
	})
}
