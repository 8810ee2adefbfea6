package pipeline

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"

	"example.com/runpipe/internal/store"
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
	for _, key := range histories(cache).FileKeys() {
		var h history
		if data, _ := histories(cache).ReadFile(key); json.Unmarshal(data, &h) != nil {
			continue
		}
		e, err := DecodeExperiment(strings.NewReader(h.Experiment))
		check := Recheck{Dataset: e.Dataset}
		if e.Artifacts = artifacts; err == nil {
			err = check.compare(ctx, e, sample)
		}
		if err != nil {
			check.Problem = err.Error()
		}
		checks = append(checks, check)
	}
	return checks, ctx.Err()
}

func (check *Recheck) compare(ctx context.Context, e Experiment, sample int) error {
	_, cached, err := newRunner(ctx, e)
	if err != nil {
		return err
	}
	defer cached.close()
	if _, err := cached.prepare(ctx, access{readOnly: true}); err != nil {
		return err
	}
	if err := cached.planSheets(ctx, nil); err != nil {
		return err
	}
	if e.Artifacts, err = os.MkdirTemp("", "runpipe-recompute-"); err != nil {
		return err
	}
	defer os.RemoveAll(e.Artifacts)
	_, fresh, err := newRunner(ctx, e)
	if err != nil {
		return err
	}
	fresh.load.Ignore = cached.load.Ignore
	defer fresh.close()
	if _, err := fresh.prepare(ctx, access{}); err != nil {
		return err
	}
	if fresh.data.Key != cached.data.Key {
		check.Differ = append(check.Differ, "the image files' digests")
		return nil
	}
	return check.compareSample(ctx, cached.newGathering(), fresh, sample)
}

func (check *Recheck) compareSample(ctx context.Context, cached *gathering, fresh *runner, sample int) error {
	type step struct {
		place int // of its cell in the results
		fold  *fold
	}
	var steps []step
	for place, c := range cached.cells {
		for _, f := range cached.splits[c.split].folds {
			if !f.untested() && !cached.trialOf(c, f).pending {
				steps = append(steps, step{place, f})
			}
		}
	}
	rand.Shuffle(len(steps), reflect.Swapper(steps))
	for _, s := range steps[:min(sample, len(steps))] {
		c, names := cached.cells[s.place], cached.results[s.place]
		old, _, ok := cached.cachedRecord(cached.trialOf(c, s.fold).key)
		if !ok {
			continue
		}
		again, err := fresh.recompute(ctx, c, s.fold, false)
		if err != nil {
			return err
		}
		if check.Compared++; !old.agrees(again) {
			check.Differ = append(check.Differ, fmt.Sprintf("%s with %s, %s", names.Project, names.Fit, s.fold.name))
		}
	}
	return nil
}

// agrees allows for rounding, since another kind of CPU may have filled the cache.
func (rec *record) agrees(other *record) bool {
	near := func(a, b float64) bool { return a == b || math.Abs(a-b) <= 1e-6*max(1, min(math.Abs(a), math.Abs(b))) }
	a, b := rec.outcome, other.outcome
	return rec.dims == other.dims && slices.Equal(a.Predicted, b.Predicted) && slices.Equal(a.Rank, b.Rank) && slices.EqualFunc(a.Score, b.Score, near)
}
