package dataset

import (
	"context"
	"fmt"
	"math"
	"slices"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/table"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load"
)

// whites are the values that can stand for white in a table: 1, or the top of 8, 10, 12, 14 or 16 bits.
var whites = []int{1, 255, 1023, 4095, 16383, 65535}

// asImages shows rows of pixel values as images, which it holds if they fit in the allowance. White is the first of whites that no value passes.
func asImages(ctx context.Context, rows *table.Rows, layout table.Layout, shape stages.Size, allowance int64) (stages.Images, error) {
	count, width := rows.Shape()
	switch own := (stages.Size{Width: layout.Width, Height: layout.Height}); {
	case own != stages.Size{} && own != shape:
		return nil, fmt.Errorf("its pictures are %v, and not --shape %v; drop the flag, or resize them with --size", own, shape)
	case shape.Pixels() != width:
		return nil, fmt.Errorf("its rows have %d values, and --shape %v needs %d; give the width and height whose product is %[1]d", width, shape, shape.Pixels())
	}
	least, most := 0.0, 0.0
	err := stages.FromReader(rows).EachRow(ctx, stages.Span(0, count), func(_ int, values []float64) {
		least, most = min(least, slices.Min(values)), max(most, slices.Max(values))
	})
	depth := slices.IndexFunc(whites, func(white int) bool { return most <= float64(white) })
	if err != nil {
		return nil, err
	} else if least < 0 || depth < 0 {
		return nil, fmt.Errorf("it holds values from %g to %g, which are not grey levels; scale them to [0, 1], or give them as plain rows without --shape", least, most)
	}
	images := rowImages{rows, shape, layout.ColumnMajor, whites[depth]}
	if 2*int64(count)*int64(width) > allowance {
		return images, nil
	}
	held := make(stages.ImageList, count)
	return held, parallel.For(ctx, count, func(row int) (err error) {
		held[row], err = images.Read(row, nil)
		return err
	})
}

// rowImages makes an image of a row whenever it is read. Whole numbers come back exactly, and others to about 16 bits.
type rowImages struct {
	rows        *table.Rows
	size        stages.Size
	columnMajor bool
	white       int
}

func (r rowImages) Size() stages.Size { return r.size }

func (r rowImages) Len() int {
	count, _ := r.rows.Shape()
	return count
}

func (r rowImages) Read(row int, _ *[]byte) (stages.Gray, error) {
	values := make([]float64, r.size.Pixels())
	err := r.rows.ReadRow(row, 0, values)
	steps := math.MaxUint16 / r.white // of a sample, in one unit of the values
	image := stages.NewGray(r.size, steps*r.white)
	for i, v := range values {
		if r.columnMajor {
			i = i%r.size.Height*r.size.Width + i/r.size.Height
		}
		image.SetSample(i, int(v*float64(steps)+0.5))
	}
	return load.Resize(image, r.size), err // which gives it 8 bits if that loses nothing
}

// resizedImages resizes images as they are read.
type resizedImages struct {
	stages.Images
	size stages.Size
}

func (r resizedImages) Size() stages.Size { return r.size }

func (r resizedImages) Read(i int, buf *[]byte) (stages.Gray, error) {
	image, err := r.Images.Read(i, buf)
	if err != nil {
		return image, err
	}
	return load.Resize(image, r.size), nil
}
