package pipeline

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"

	"example.com/runpipe/internal/store"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/plan"
	"example.com/runpipe/pipeline/internal/schedule"
	"example.com/runpipe/pipeline/internal/step"
)

// Recheck is how a sample of one experiment's cached steps compares with fresh ones.
type Recheck struct {
	Dataset  string   `json:"dataset"`
	Compared int      `json:"compared"`
	Differ   []string `json:"differ,omitempty"`
	Problem  string   `json:"problem,omitempty"` // why it could not be done, such as that the dataset has gone
}

// Recompute takes the latest experiment on each dataset in the cache, computes a random sample
// of its scored steps again from the image files up, and compares them with the cached ones.
func Recompute(ctx context.Context, artifacts string, sample int) ([]Recheck, error) {
	cache := store.Open(artifacts, store.Options{ReadOnly: true})
	defer cache.Close()
	var checks []Recheck
	for _, h := range step.Histories(cache) {
		e, err := config.Decode(strings.NewReader(h.Experiment))
		check := Recheck{Dataset: e.Dataset}
		e.Artifacts = artifacts
		if err == nil {
			err = check.compare(ctx, e, sample)
		}
		if err != nil {
			check.Problem = err.Error()
		} else if check.Compared == 0 && check.Differ == nil {
			check.Problem = "the cache has no scored step of the data as it is now"
		}
		checks = append(checks, check)
	}
	return checks, ctx.Err()
}

func (check *Recheck) compare(ctx context.Context, e config.Experiment, sample int) error {
	ctx, cached, err := plan.Start(ctx, e, plan.Access{ReadOnly: true})
	if err != nil {
		return err
	}
	defer cached.Close()
	if e.Artifacts, err = os.MkdirTemp("", "runpipe-recompute-"); err != nil {
		return err
	}
	defer os.RemoveAll(e.Artifacts)
	setup, err := config.Check(e)
	if err != nil {
		return err
	}
	setup.Load.Ignore = cached.Load.Ignore
	ctx, w := plan.Open(ctx, setup, plan.Access{})
	defer w.Close()
	fresh, err := plan.Build(ctx, w, plan.RunFolds)
	if err != nil {
		return err
	}
	if fresh.Data.Key != cached.Data.Key {
		check.Differ = append(check.Differ, "the image files' digests")
		return nil
	}
	if _, err := schedule.Admit(fresh, fresh.Folds()); err != nil {
		return err
	}
	type trial struct {
		cell config.Cell
		fold int
	}
	var trials []trial
	for _, c := range cached.Grid.Cells() {
		for fold := range cached.SplitOf(c).Outer {
			trials = append(trials, trial{c, fold})
		}
	}
	rand.Shuffle(len(trials), reflect.Swapper(trials))
	for _, t := range trials {
		if check.Compared == sample {
			break
		}
		old, ok := cached.CellSteps(t.cell, cached.SplitOf(t.cell).Outer[t.fold]).Trials[0].Load(ctx)
		if !ok {
			continue
		}
		f := fresh.SplitOf(t.cell).Outer[t.fold]
		again, err := fresh.CellSteps(t.cell, f).Trials[0].Get(ctx)
		if err != nil {
			return err
		}
		check.Compared++
		if !agree(old, again) {
			projection, fit := fresh.Grid.At(t.cell, config.Project), fresh.Grid.At(t.cell, config.Fit)
			check.Differ = append(check.Differ, fmt.Sprintf("%s with %s, %s", projection.Name, fit.Name, f.Title))
		}
	}
	return nil
}

// agree allows for rounding, since another kind of CPU may have filled the cache.
func agree(old, again *plan.Record) bool {
	near := func(a, b float64) bool { return a == b || math.Abs(a-b) <= 1e-6*max(1, min(math.Abs(a), math.Abs(b))) }
	if old.Outcome == nil {
		return old.Dims == again.Dims && slices.EqualFunc(old.PairScores, again.PairScores, near)
	}
	a, b := old.Outcome, again.Outcome
	return old.Dims == again.Dims && slices.Equal(a.Predicted, b.Predicted) && slices.Equal(a.Rank, b.Rank) &&
		slices.EqualFunc(a.Score, b.Score, near)
}
