package project

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/python"
	"example.com/runpipe/internal/spec"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/linear"
)

// scripted is a transformer in the user's own Python. The fitted object cannot be stored, so the
// basis holds only the training labels, and Apply fits it.
var scripted = Method{
	Description: spec.Python("your own embed(files) or transformer()"),
	Takes:       ImagesOrTables,
	Columns:     func(_ stages.Spec, shape Shape) int { return min(shape.Cols, shape.Train) }, // a guess
	Learn: func(_ context.Context, s stages.Spec, _ *stages.Features, train Training) (*Basis, error) {
		return &Basis{Spec: s, Weights: stages.Weights{"labels": linear.FromInts(train.Labels)}}, nil
	},
	Apply: applyScript,
}

// embedded stands in for scripted if the script defines embed. It has no Apply: embed reads files, which only the caller has.
var embedded = Method{Description: scripted.Description, Columns: inputColumns}

// Embeds reports whether s's features come from a script's embed.
func Embeds(s stages.Spec) bool { return s.Script().Defines(python.Embed) }

// applyScript fits the transformer, and returns its features for the rows. Features from two calls can be used together only if
// both fits came out the same. So the first call keeps one training row's features in b, as a witness, and later calls check it.
func applyScript(ctx context.Context, b *Basis, x *stages.Features, train, rows []int) (stages.Matrix, error) {
	if len(train) == 0 {
		return stages.Matrix{}, errNoTraining
	}
	known, err := x.Gather(ctx, train)
	if err != nil {
		return stages.Matrix{}, err
	}
	witnessRow, wanted := slices.Index(rows, train[0]), rows
	if witnessRow < 0 {
		witnessRow, wanted = len(rows), slices.Concat(rows, train[:1])
	}
	input, err := x.Gather(ctx, wanted)
	if err != nil {
		return stages.Matrix{}, err
	}
	features, err := b.Spec.Script().Fit(ctx, python.Transformer, b.Spec.Arguments(), known, b.Weights["labels"].Data, input)
	if err != nil {
		return stages.Matrix{}, err
	}
	switch witness, row := b.Weights["witness"].Data, features.Row(witnessRow); {
	case witness == nil:
		b.Weights["witness"] = linalg.Vector(slices.Clone(row)...)
	case !SameRow(witness, row):
		return stages.Matrix{}, fmt.Errorf("%s gives other features when it is fitted again to the same rows; seed its random numbers",
			b.Spec.Text("path"))
	}
	return features.RowRange(0, len(rows)), nil
}

// SameRow reports whether two rows from a script differ by no more than a GPU's rounding in half precision, or are both NaN.
func SameRow(a, b []float64) bool {
	const rounding = 3e-3
	return floats.Same(a, b) || len(a) == len(b) && floats.Distance(a, b, 2) <= rounding*floats.Norm(a, 2)
}
