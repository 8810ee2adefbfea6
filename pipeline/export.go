package pipeline

import (
	"context"

	"example.com/runpipe/pipeline/internal/export"
	"example.com/runpipe/pipeline/model"
)

type (
	// ExportOptions has a field for each flag of `runpipe export` that is not the experiment's, such as To.
	ExportOptions = export.Options
	// Exported lists the Files that [Export] wrote.
	Exported = export.Exported
)

// Export writes e's projected features or, if e names a fit, its discriminant coordinates.
// The experiment has one setting of each flag.
//
// A table holds one fold, because rows of several folds read as one would put each image on both
// sides of a later split. With several folds, f.arrow becomes f.fold0.arrow, f.fold1.arrow, ...
func Export(ctx context.Context, e Experiment, o ExportOptions) (*Exported, error) {
	return export.Write(ctx, e, o)
}

// ExportCoordinates writes where a trained model puts the input's images, which need no labels. The images that
// it learned from get the role train, and the others test. Files that it cannot use get no row, and are listed as Refused.
func ExportCoordinates(ctx context.Context, m *model.Model, in model.Input, o ExportOptions) (*Exported, error) {
	return export.WithModel(ctx, m, in, o)
}
