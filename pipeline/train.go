package pipeline

import (
	"context"

	"example.com/runpipe/pipeline/internal/train"
	"example.com/runpipe/pipeline/model"
)

// Train fits one model to e's images, without any that the dataset itself sets aside for testing.
// The experiment has one setting of each flag, and its fit defaults to lda.
//
// If falseAccept is above 0, the model also gets a threshold that, on average, lets at most that
// share of strangers' images through. It is set by cross-validation that keeps people out of training.
func Train(ctx context.Context, e Experiment, falseAccept float64) (*model.Model, error) {
	return train.Model(ctx, e, falseAccept, false)
}

// TrainOnAll is [Train] with the dataset's own test images too.
func TrainOnAll(ctx context.Context, e Experiment, falseAccept float64) (*model.Model, error) {
	return train.Model(ctx, e, falseAccept, true)
}
