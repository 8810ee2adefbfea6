package pipeline

import (
	"cmp"
	"context"
	"encoding/json"

	"example.com/runpipe/internal/store"
	"example.com/runpipe/stages"
)

// Sample is what a [Study] looks at: the first fold of an experiment, at its first size.
type Sample struct {
	Index  *stages.Index
	Pixels *stages.Features
	stages.Fold
}

// Finding is the outcome of a [Study].
type Finding[T any] struct {
	Value   T
	Dataset Dataset
	Folds   int    // in all the experiment's splits
	Stages  Stages // the study counts as a step of Score
	// Out is the experiment's own, or else a folder under the artifacts for this study of this data. It is not created.
	Out string
}

// Study makes a measurement that is no cell of a grid, on e's images and through e's cache.
// The name and version stand for measure in the cache key, and its value is kept as JSON.
func Study[T any](ctx context.Context, e Experiment, name, version string, measure func(context.Context, Sample) (T, error)) (*Finding[T], error) {
	ctx, r, err := newRunner(ctx, e)
	if err != nil {
		return nil, err
	}
	defer r.close()
	if err := r.open(ctx, access{}); err != nil {
		return nil, err
	}
	if err := r.makeSplits(); err != nil {
		return nil, err
	}
	in, folds := r.inputs[0], r.allFolds()
	found := &Finding[T]{Dataset: describe(r.data), Folds: len(folds), Out: r.outDir(r.data.Name+"-"+name, r.settingsID(), r.dataID())}

	key := store.NewKey("study "+name+" version "+version, "input "+in.key.String(), folds[0].trainKey, folds[0].testKey)
	r.ledger.need(stageScore, key)
	if data, ok := r.scope.Get(stageScore, key); !ok || json.Unmarshal(data, &found.Value) != nil {
		pixels, err := r.inputRows(ctx, in)
		if err != nil {
			return nil, err
		}
		found.Value, err = measure(ctx, Sample{&r.data.Index, pixels, folds[0].Fold})
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return nil, err
		}
		if data, err = json.Marshal(found.Value); err != nil {
			return nil, err
		}
		r.scope.Put(stageScore, key, in.label()+" "+name, data)
		r.ledger.compute(stageScore, key)
	}
	found.Stages = r.ledger.stages()
	return found, nil
}
