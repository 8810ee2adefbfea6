// Package moments sums rows of features into their means and scatters.
//
// The rows are streamed, so memory does not grow with their number. They are cut into parts by their shape
// alone, and the parts are added in order, so no result depends on the number of workers.
package moments

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"example.com/runpipe/internal/group"
	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/stages"
)

// Means holds the means of rows in classes. A feature that is constant has exactly that constant for its
// mean, because each mean is taken about its first term. So its residuals are zero, not rounding noise.
type Means struct {
	Class   stages.Matrix // a row for each class
	Overall []float64
	// Variance is the sum of the columns' variances about Overall. It comes from the same pass over the rows.
	Variance float64
}

// valuesPerTask is about how many values one worker reads at a time.
const valuesPerTask = 1 << 17

// ClassMeans returns the means of the listed rows of x. Class c ends before rows[ends[c]], and none is empty.
func ClassMeans(ctx context.Context, x *stages.Features, rows []int, ends group.Ends) (Means, error) {
	_, d := x.Shape()
	m := Means{Class: linalg.New(len(ends), d)}
	squares := make([]float64, len(ends)) // of each class's residuals
	err := parallel.Ranges(ctx, len(ends), valuesPerTask/max(d*len(rows)/len(ends), 1), func(lo, hi int) error {
		first := make([]float64, d)
		for c := lo; c < hi; c++ {
			from, to := ends.Span(c)
			members, mean, sum := rows[from:to], m.Class.Row(c), 0.0
			err := x.EachRow(ctx, members, func(i int, row []float64) {
				if i == 0 {
					copy(first, row)
				}
				sum += linalg.AddDifference(mean, row, first)
			})
			if err != nil {
				return err
			}
			// The first row is one of the n, so this subtraction loses at most log n digits.
			n := float64(len(members))
			linalg.Divide(mean, n)
			squares[c] = max(sum-n*linalg.Dot(mean, mean), 0)
			linalg.Axpy(1, first, mean)
		}
		return nil
	})
	first, step, shift := m.Class.Row(0), make([]float64, d), make([]float64, d)
	for c := range ends {
		copy(step, m.Class.Row(c))
		linalg.Axpy(-1, first, step)
		linalg.Axpy(float64(ends.Size(c))/float64(len(rows)), step, shift)
	}
	m.Overall = floats.AddTo(shift, shift, first)
	for c := range ends {
		copy(step, m.Class.Row(c))
		linalg.Axpy(-1, m.Overall, step)
		m.Variance += (squares[c] + float64(ends.Size(c))*linalg.Dot(step, step)) / float64(len(rows))
	}
	return m, err
}

// evenParts returns the ends of at most [mostParts] parts of n rows, each worth a task.
func evenParts(n, cols int) group.Ends {
	ends := make([]int, max(1, min(mostParts, n, n/max(valuesPerTask/max(cols, 1), 16))))
	for i := range ends {
		ends[i] = (i + 1) * n / len(ends)
	}
	return ends
}

const mostParts = 16

// Of returns the Overall mean and the Variance of the listed rows of x, of which there is at least one.
func Of(ctx context.Context, x *stages.Features, rows []int) (Means, error) {
	_, d := x.Shape()
	return ClassMeans(ctx, x, rows, evenParts(len(rows), d))
}

// Mean returns the mean of the listed rows of x, of which there is at least one.
func Mean(ctx context.Context, x *stages.Features, rows []int) ([]float64, error) {
	m, err := Of(ctx, x, rows)
	return m.Overall, err
}

// InverseVariance returns 1 over the listed rows' total variance, which is the usual gamma of a kernel. For identical rows it is 1.
func InverseVariance(ctx context.Context, x *stages.Features, rows []int) (float64, error) {
	m, err := Of(ctx, x, rows)
	return 1 / cmp.Or(m.Variance, 1), err
}

// Residuals is some rows of features, each less a centre.
type Residuals struct {
	Features *stages.Features
	Rows     []int
	Centre   func(i int) []float64 // of Rows[i]
}

// About returns the listed rows of x less one centre.
func About(x *stages.Features, rows []int, centre []float64) Residuals {
	return Residuals{x, rows, func(int) []float64 { return centre }}
}

// Each visits the residuals in order, a block at a time. Visit may overwrite a block, but must not keep it.
func (r Residuals) Each(ctx context.Context, visit func(block stages.Matrix)) error {
	const mostRows, mostValues = 256, 1 << 21
	_, d := r.Features.Shape()
	size := max(1, min(mostRows, mostValues/max(d, 1), len(r.Rows)))
	buffer := linalg.New(size, d)
	for lo := 0; lo < len(r.Rows); lo += size {
		block := buffer.RowRange(0, min(size, len(r.Rows)-lo))
		if err := r.Features.Rows(ctx, r.Rows[lo:lo+block.Rows], block); err != nil {
			return err
		}
		for i := range block.Rows {
			linalg.Axpy(-1, r.Centre(lo+i), block.Row(i))
		}
		visit(block)
	}
	return ctx.Err()
}

// AddScatter adds the sum of r r' over the residuals r to dst.
func (r Residuals) AddScatter(ctx context.Context, dst stages.Matrix) error {
	return r.Each(ctx, func(block stages.Matrix) { linalg.AddScatter(ctx, dst, block) })
}

// Scatter is sums over residuals r.
type Scatter struct {
	Matrix       stages.Matrix // the sum of r r'
	FourthPowers float64       // the sum of |r|^4
}

// FourthPowers returns the sum of |r|^4 over the residuals r.
func (r Residuals) FourthPowers(ctx context.Context) (float64, error) {
	_, d := r.Features.Shape()
	parts := evenParts(len(r.Rows), d)
	sums := make([]float64, len(parts))
	err := parallel.For(ctx, len(sums), func(part int) error {
		lo, hi := parts.Span(part)
		unused, sum := make([]float64, d), 0.0
		err := r.Features.EachRow(ctx, r.Rows[lo:hi], func(i int, row []float64) {
			squared := linalg.AddDifference(unused, row, r.Centre(lo+i))
			sum += squared * squared
		})
		sums[part] = sum
		return err
	})
	return floats.Sum(sums), err
}

// Scatter returns the residuals' scatter, which is side x side. If side is the width of an image
// and not the number of columns, each line of the image counts as a residual of its own.
func (r Residuals) Scatter(ctx context.Context, side int) (Scatter, error) {
	// A small scatter is too little output to share among workers, so they share the rows instead.
	const linesPerPart, valuesInParts = 2048, 1 << 20
	_, d := r.Features.Shape()
	n, lines := len(r.Rows), d/side
	parts := make([]Scatter, max(1, min(mostParts, n, n*lines/linesPerPart, valuesInParts/(side*side))))
	err := parallel.For(ctx, len(parts), func(i int) error {
		sum, lo, hi := &parts[i], i*n/len(parts), (i+1)*n/len(parts)
		sum.Matrix = linalg.New(side, side)
		part := Residuals{r.Features, r.Rows[lo:hi], func(i int) []float64 { return r.Centre(lo + i) }}
		return part.Each(ctx, func(block stages.Matrix) {
			for i := range block.Rows {
				squared := linalg.Dot(block.Row(i), block.Row(i))
				sum.FourthPowers += squared * squared
			}
			block = linalg.Wrap(block.Rows*lines, side, block.Data)
			linalg.GemmLower(ctx, linalg.Trans, linalg.NoTrans, 1, block, block, 1, sum.Matrix)
		})
	})
	if err != nil {
		return Scatter{}, err
	}
	sum := parts[0]
	for _, part := range parts[1:] {
		linalg.Axpy(1, part.Matrix.Data, sum.Matrix.Data)
		sum.FourthPowers += part.FourthPowers
	}
	linalg.MirrorLower(ctx, sum.Matrix)
	return sum, ctx.Err()
}

// CheckSpread refuses rows that differ from each other, but nowhere by as much as least. Their squares would vanish,
// and all would seem equally near. Two rows nearly always settle it.
func CheckSpread(x *stages.Features, rows []int, least float64) error {
	if x.Images() != nil || len(rows) == 0 {
		return nil // pixels differ by whole grey levels
	}
	points, spread := x.Points(rows), 0.0
	first, row := make([]float64, points.Cols), make([]float64, points.Cols)
	if err := points.Read(0, first); err != nil {
		return err
	}
	for i := 1; i < points.Rows && spread < least; i++ {
		if err := points.Read(i, row); err != nil {
			return err
		}
		spread = max(spread, floats.Distance(first, row, math.Inf(1)))
	}
	if 0 < spread && spread < least {
		return fmt.Errorf("the features differ by at most %.3g, which is too small to square; multiply them all by one constant", spread)
	}
	return nil
}
