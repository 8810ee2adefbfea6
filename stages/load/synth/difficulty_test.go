package synth

import (
	"sync/atomic"
	"testing"

	"gonum.org/v1/gonum/floats"

	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit"
	"example.com/runpipe/stages/project"
)

// The faces must be hard enough that a demonstration tells the methods apart.
func TestMethodsDiffer(t *testing.T) {
	const people, each, folds = 20, 10, 5
	var images stages.ImageList
	for i := range people * each {
		images = append(images, Face(Options{Size: stages.Size{Width: 46, Height: 56}, Seed: 1}, i/each, i%each))
	}
	ctx, pixels := t.Context(), stages.FromImages(images)
	projections, err := project.Parse("meansvd:k=7")
	must(t, err)
	methods := []string{"nearest", "flmc", "lda"}
	right := make([]atomic.Int64, len(methods))
	for fold := range folds {
		var train, labels, test []int
		for i := range images {
			if i%folds == fold {
				test = append(test, i)
			} else {
				train, labels = append(train, i), append(labels, i/each)
			}
		}
		basis, err := project.Learn(ctx, projections[0][0], pixels, project.Training{Rows: train, Classes: people})
		must(t, err)
		features, err := basis.Apply(ctx, pixels, train, stages.Span(0, len(images)))
		must(t, err)
		problem, err := fit.NewProblem(stages.FromMatrix(features), train, labels)
		must(t, err)
		for m, method := range methods {
			specs, err := fit.Parse(method)
			must(t, err)
			model, err := fit.Fit(ctx, specs[0], problem)
			must(t, err)
			must(t, model.Scores(ctx, problem, test, specs, func(b fit.Batch) error {
				for i := range b.Scores.Rows {
					if floats.MaxIdx(b.Scores.Row(i)) == test[b.First+i]/each {
						right[m].Add(1)
					}
				}
				return nil
			}))
		}
	}
	nearest, flmc, lda := right[0].Load(), right[1].Load(), right[2].Load()
	if nearest < 130 || flmc < nearest+10 || lda < flmc+10 || lda == people*each {
		t.Errorf("of 200, nearest gets %d, flmc %d and lda %d; want 130 or more, steps of 10 or more, and some mistakes",
			nearest, flmc, lda)
	}
}
