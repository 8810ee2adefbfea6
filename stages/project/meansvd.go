package project

import (
	"context"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/stages"
)

// meanSVD decomposes the training mean image as U S V'. An image A's features are the top-left
// k x k block of U'AV, row by row, or that block's diagonal.
var meanSVD = Method{
	Description: stages.Description{
		Name: "meansvd", Help: "the image in the singular basis of the training mean image", Version: 2,
		Keys: []stages.Key{
			{Name: "k", Help: "singular vectors kept on each side", Kind: stages.Int, Default: "7", Min: 1},
			{Name: "keep", Help: "the whole k x k block, or its diagonal", Words: []string{"block", "diagonal"}, Default: "block"},
		},
	},
	Columns:   func(s stages.Spec, _ Shape) int { return cornerOf(s).columns() },
	Accepts:   acceptRank,
	Learn:     learnMeanSVD,
	Apply:     applyMeanSVD,
	Unproject: unprojectMeanSVD,
	Contains:  func(wide, narrow stages.Spec) bool { return cornerOf(wide).contains(cornerOf(narrow)) },
	Narrow:    narrowMeanSVD,
	Nested:    func(wide stages.Spec) bool { return cornerOf(wide).diagonal },
}

// corner is the part of U'AV that a spec keeps.
type corner struct {
	k        int
	diagonal bool
}

func cornerOf(s stages.Spec) corner { return corner{s.Int("k"), s.Text("keep") == "diagonal"} }

func (c corner) columns() int {
	if c.diagonal {
		return c.k
	}
	return c.k * c.k
}

func (c corner) contains(other corner) bool { return c.k >= other.k && (!c.diagonal || other.diagonal) }

// take writes the corner of block, divided by white, into features.
func (c corner) take(features []float64, block stages.Matrix, white int) {
	scale := 1 / float64(white)
	for i := range c.k {
		if c.diagonal {
			features[i] = scale * block.At(i, i)
			continue
		}
		out := features[i*c.k:][:c.k]
		for j, v := range block.Row(i)[:len(out)] {
			out[j] = scale * v
		}
	}
}

// singularBasis is the leading columns of U and V, held as rows: k x height and k x width.
type singularBasis struct{ u, v stages.Matrix }

func meanBasis(ctx context.Context, x *stages.Features, train []int, k int) (singularBasis, error) {
	mean, err := x.MeanImage(ctx, train)
	if err != nil {
		return singularBasis{}, err
	}
	size := sizeOf(x)
	u, _, v, err := linalg.SVD(ctx, linalg.Wrap(size.Height, size.Width, mean), k)
	return singularBasis{u, v}, err
}

func (sb singularBasis) basis(s stages.Spec) *Basis {
	k := s.Int("k")
	return &Basis{Spec: s, Weights: stages.Weights{"u": sb.u.RowRange(0, k), "v": sb.v.RowRange(0, k)}}
}

func singularBasisOf(b *Basis, size stages.Size) (singularBasis, error) {
	u, v, k := b.Weights["u"], b.Weights["v"], b.Spec.Int("k")
	if u.Rows != k || v.Rows != k || u.Cols != size.Height || v.Cols != size.Width {
		return singularBasis{}, b.misfit()
	}
	return singularBasis{u, v}, nil
}

func learnMeanSVD(ctx context.Context, s stages.Spec, x *stages.Features, train Training) (*Basis, error) {
	sb, err := meanBasis(ctx, x, train.Rows, s.Int("k"))
	if err != nil {
		return nil, err
	}
	return sb.basis(s), nil
}

func applyMeanSVD(ctx context.Context, b *Basis, x *stages.Features, _, rows []int) (stages.Matrix, error) {
	sb, err := singularBasisOf(b, sizeOf(x))
	if err != nil {
		return stages.Matrix{}, err
	}
	return sb.project(ctx, x.Images(), rows, cornerOf(b.Spec))
}

// narrowMeanSVD uses the fact that the smaller corners lie inside the larger.
func narrowMeanSVD(b *Basis, s stages.Spec, features stages.Matrix) (*Basis, stages.Matrix, error) {
	wide, narrow, sb := cornerOf(b.Spec), cornerOf(s), singularBasis{b.Weights["u"], b.Weights["v"]}
	if sb.u.Rows != wide.k || sb.v.Rows != wide.k || features.Cols != wide.columns() {
		return nil, stages.Matrix{}, b.misfit()
	}
	if wide.diagonal {
		return sb.basis(s), leftColumns(features, narrow.k), nil
	}
	taken := stages.NewMatrix(features.Rows, narrow.columns())
	for i := range features.Rows {
		narrow.take(taken.Row(i), linalg.Wrap(wide.k, wide.k, features.Row(i)), 1)
	}
	return sb.basis(s), taken, nil
}

// project returns the corner of each listed image. It stacks a few images' U'A, so that one product applies V to all.
func (sb singularBasis) project(ctx context.Context, images stages.Images, rows []int, c corner) (stages.Matrix, error) {
	type scratch struct {
		bufs   [2][]byte // for an image and the next
		whites []int
		halves stages.Matrix
	}
	features := linalg.New(len(rows), c.columns())
	const stackValues, pixelsPerTask = 1 << 13, 1 << 20
	k, width := sb.v.Rows, sb.v.Cols
	stacked := max(1, stackValues/(k*width))
	return features, eachRun(ctx, len(rows), pixelsPerTask/images.Size().Pixels(), func(w *scratch, lo, hi int) error {
		stack, blocks := linalg.Borrow(stacked*k, width), linalg.Borrow(stacked*k, k)
		defer linalg.Release(stack)
		defer linalg.Release(blocks)
		of := func(m stages.Matrix, from, to int) stages.Matrix { return m.RowRange(from*k, to*k) }
		next, err := images.Read(rows[lo], &w.bufs[lo%2])
		for ; lo < hi && err == nil; lo += stacked {
			w.whites = w.whites[:0]
			for i := lo; i < min(lo+stacked, hi) && err == nil; i++ {
				g := next
				if i+1 < hi {
					next, err = images.Read(rows[i+1], &w.bufs[(i+1)%2])
				}
				mulSamples(of(stack, i-lo, i-lo+1), sb.u, g, next.Pix, &w.halves)
				w.whites = append(w.whites, g.Max)
			}
			linalg.MulABt(ctx, of(blocks, 0, len(w.whites)), of(stack, 0, len(w.whites)), sb.v)
			for i, white := range w.whites {
				c.take(features.Row(lo+i), of(blocks, i, i+1), white)
			}
		}
		return err
	})
}

// mulSamples sets dst to a times g's samples. A deep image is a byte image of twice the width,
// whose columns are the samples' low and high halves in turn.
func mulSamples(dst, a stages.Matrix, g stages.Gray, next []byte, halves *stages.Matrix) {
	if !g.Deep() {
		linalg.MulBytes(dst, a, g.Pix, next)
		return
	}
	*halves = halves.Reuse(dst.Rows, 2*dst.Cols)
	linalg.MulBytes(*halves, a, g.Pix, next)
	for i := range dst.Rows {
		out, pairs := dst.Row(i), halves.Row(i)
		for j := range out {
			out[j] = pairs[2*j] + 256*pairs[2*j+1]
		}
	}
}

// unprojectMeanSVD turns each block of weights W into the image U W V'.
func unprojectMeanSVD(ctx context.Context, b *Basis, x *stages.Features, _ []int, directions stages.Matrix) (stages.Matrix, error) {
	size, c := sizeOf(x), cornerOf(b.Spec)
	sb, err := singularBasisOf(b, size)
	if err != nil {
		return stages.Matrix{}, err
	}
	pictures := stages.NewMatrix(directions.Rows, size.Pixels())
	block, right := stages.NewMatrix(c.k, c.k), stages.NewMatrix(c.k, size.Width)
	for i := range directions.Rows {
		if c.diagonal {
			for j, weight := range directions.Row(i) {
				block.Set(j, j, weight)
			}
		} else {
			copy(block.Data, directions.Row(i))
		}
		linalg.Mul(ctx, right, block, sb.v)
		linalg.MulAtB(ctx, linalg.Wrap(size.Height, size.Width, pictures.Row(i)), sb.u, right)
	}
	return pictures, ctx.Err()
}
