package stages

import "gonum.org/v1/gonum/floats"

// Scaled is some rows of features, each with a factor.
type Scaled struct {
	Features *Features
	Rows     []int
	Factors  []float64 // one for each of Rows
}

// Beside returns a view whose row i is each block's row Rows[i] times its Factors[i], side by side.
func Beside(blocks []Scaled) *Features { return FromReader(beside(blocks)) }

type beside []Scaled

func (b beside) Shape() (rows, cols int) {
	for _, block := range b {
		_, width := block.Features.Shape()
		cols += width
	}
	return len(b[0].Rows), cols
}

func (b beside) ReadRow(row, first int, dst []float64) error {
	for _, block := range b {
		_, width := block.Features.Shape()
		if n := min(width-first, len(dst)); n > 0 {
			if err := block.Features.readRow(block.Rows[row], first, dst[:n], nil); err != nil {
				return err
			}
			floats.Scale(block.Factors[row], dst[:n])
			dst = dst[n:]
		}
		first = max(first-width, 0)
	}
	return nil
}
