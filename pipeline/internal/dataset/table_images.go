package dataset

import (
	"context"
	"fmt"
	"math"
	"slices"

	"example.com/runpipe/internal/table"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load"
)

// asImages shows rows of pixel values as images, which it holds if they fit in the allowance.
func asImages(ctx context.Context, rows *table.Rows, layout table.Layout, shape stages.Size, allowance int64) (stages.Images, error) {
	count, width := rows.Shape()
	switch own := (stages.Size{Width: layout.Width, Height: layout.Height}); {
	case own != stages.Size{} && own != shape:
		return nil, fmt.Errorf("its pictures are %v, and not --shape %v; drop the flag, or resize them with --size", own, shape)
	case shape.Pixels() != width:
		return nil, fmt.Errorf("its rows have %d values, and --shape %v needs %d; give the width and height whose product is %[1]d",
			width, shape, shape.Pixels())
	}
	images := rowImages{rows, shape, layout.ColumnMajor, math.MaxUint16}
	if err := images.settleWhite(ctx); err != nil {
		return nil, err
	}
	if 2*int64(count)*int64(width) > allowance {
		return images, nil
	}
	return stages.Hold(ctx, images, stages.Span(0, count))
}

// rowImages makes an image of a row whenever it is read. Whole numbers come back exactly, and others to about 16 bits.
type rowImages struct {
	rows        *table.Rows
	size        stages.Size
	columnMajor bool
	white       int
}

// settleWhite takes 1 or 255 for white if no value is above it, and else the depth that 16-bit files of these values would have.
func (r *rowImages) settleWhite(ctx context.Context) error {
	least, most, brightest := 0.0, 0.0, 0
	err := stages.FromReader(r.rows).EachRow(ctx, stages.Span(0, r.Len()), func(_ int, values []float64) {
		largest := slices.Max(values)
		least, most = min(least, slices.Min(values)), max(most, largest)
		if largest > float64(load.WhiteFor(brightest)) {
			brightest = max(brightest, load.Brightest(r.image(values)))
		}
	})
	if least < 0 || most > math.MaxUint16 {
		return fmt.Errorf("it holds values from %g to %g, which are not grey levels; "+
			"scale them to [0, 1], or give them as plain rows without --shape", least, most)
	}
	r.white = load.WhiteFor(brightest)
	if most <= 1 {
		r.white = 1
	}
	return err
}

func (r rowImages) Size() stages.Size { return r.size }

func (r rowImages) Len() int {
	count, _ := r.rows.Shape()
	return count
}

func (r rowImages) Read(row int, _ *[]byte) (stages.Gray, error) {
	values := make([]float64, r.size.Pixels())
	err := r.rows.ReadRow(row, 0, values)
	return load.Resize(r.image(values), r.size), err // which gives it 8 bits if that loses nothing
}

func (r rowImages) image(values []float64) stages.Gray {
	steps := math.MaxUint16 / r.white // of a sample, in one unit of the values
	image := stages.NewGray(r.size, steps*r.white)
	for i, v := range values {
		if r.columnMajor {
			i = i%r.size.Height*r.size.Width + i/r.size.Height
		}
		image.SetSample(i, min(int(v*float64(steps)+0.5), image.Max))
	}
	return image
}
