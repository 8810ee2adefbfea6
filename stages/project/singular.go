package project

import (
	"context"
	"fmt"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/stages"
)

var singular = Method{
	Description: stages.Description{
		Name: "singular", Help: "each image's own largest singular values", Version: 2,
		Keys: []stages.Key{{Name: "k", Help: "how many", Kind: stages.Int, Default: "39", Min: 1}},
	},
	Columns: func(s stages.Spec, _ Shape) int { return s.Int("k") },
	Accepts: acceptRank,
	Apply: func(ctx context.Context, b *Basis, x *stages.Features, _, rows []int) (stages.Matrix, error) {
		return singularValues(ctx, x.Images(), rows, b.Spec.Int("k"))
	},
	Contains: hasLargerK,
	Nested:   alwaysNested,
	Narrow: func(b *Basis, s stages.Spec, features stages.Matrix) (*Basis, stages.Matrix, error) {
		return &Basis{Spec: s, Weights: b.Weights}, leftColumns(features, s.Int("k")), nil
	},
}

func hasLargerK(wide, narrow stages.Spec) bool { return wide.Int("k") >= narrow.Int("k") }

// acceptRank refuses a k beyond the number of singular values that an image has.
func acceptRank(s stages.Spec, size stages.Size) error {
	if side := min(size.Width, size.Height); s.Int("k") > side {
		return fmt.Errorf("%s: k is %d, but a %s image has only %d singular values; use %s:k=%[4]d or less, or a larger --size",
			s, s.Int("k"), size, side, s.Name())
	}
	return nil
}

func singularValues(ctx context.Context, images stages.Images, rows []int, k int) (stages.Matrix, error) {
	type scratch struct {
		buf   []byte
		plane stages.Matrix
	}
	features := stages.NewMatrix(len(rows), k)
	return features, parallel.RangesWith(ctx, len(rows), 1, func(w *scratch, i, _ int) error {
		g, err := images.Read(rows[i], &w.buf)
		if err != nil {
			return err
		}
		w.plane = w.plane.Reuse(g.Height, g.Width)
		g.Values(w.plane.Data)
		values, err := linalg.SingularValues(ctx, w.plane, k)
		copy(features.Row(i), values)
		return err
	})
}
