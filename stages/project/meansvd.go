package project

import (
	"context"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/stages"
)

// meanSVD writes every image in the singular basis of the mean training image M:
//
//	M = U S V'      learned by meanBasis
//	B = U' A V      for an image A, by singularBasis.project
//
// The features are the top-left k x k block of B, row by row, or that block's diagonal. For M itself, B is S.
var meanSVD = Method{
	Description: stages.Description{
		Name: "meansvd", Help: "the image in the singular basis of the training mean image", Version: 3,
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

// project returns the corner of U'AV for each listed image A.
func (sb singularBasis) project(ctx context.Context, images stages.Images, rows []int, c corner) (stages.Matrix, error) {
	const pixelsPerTask = 1 << 20
	features, v := linalg.New(len(rows), c.columns()), sb.v.Transposed()
	return features, parallel.RangesWith(ctx, len(rows), pixelsPerTask/images.Size().Pixels(), func(buf *[]byte, lo, hi int) error {
		ua, uav, halves := linalg.New(c.k, v.Rows), linalg.New(c.k, c.k), new(stages.Matrix)
		for i := lo; i < hi; i++ {
			a, err := images.Read(rows[i], buf)
			if err != nil {
				return err
			}
			mulSamples(ua, sb.u, a, halves)
			linalg.Mul(ctx, uav, ua, v)
			c.take(features.Row(i), uav, a.Max)
		}
		return nil
	})
}

// mulSamples sets dst to a times g's samples. A deep image is a byte image of twice the width,
// whose columns are the samples' low and high halves in turn.
func mulSamples(dst, a stages.Matrix, g stages.Gray, halves *stages.Matrix) {
	if !g.Deep() {
		linalg.MulBytes(dst, a, g.Pix)
		return
	}
	*halves = halves.Reuse(dst.Rows, 2*dst.Cols)
	linalg.MulBytes(*halves, a, g.Pix)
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
