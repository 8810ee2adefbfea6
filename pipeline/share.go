package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/runpipe/pipeline/internal/dataset"
)

// Share is part Index, counted from 0, of Count parts of a run.
type Share struct{ Index, Count int }

// ParseShare parses I/N.
func ParseShare(text string) (s Share, err error) {
	_, err = fmt.Sscanf(text, "%d/%d", &s.Index, &s.Count)
	if err != nil || fmt.Sprintf("%d/%d", s.Index, s.Count) != text {
		return s, usagef("%q is not a share; write I/N, as in 0/4", text)
	}
	return s, s.validate()
}

func (s Share) validate() error {
	if s.Index < 0 || s.Index >= s.Count {
		return usagef("there is no share %d/%d; I counts from 0, and stays below N", s.Index, s.Count)
	}
	return nil
}

// unit is the least work that is given to a share: one model on one fold, with all its trials.
type unit struct {
	sheetID
	projection, model int
}

// RunShare computes one fixed share of e's steps into the cache, and writes no results.
// Once every share has run, in any order and on any host, [Run] finds nothing left to compute.
// If a cell fails, RunShare finishes the others, and returns both their count and an error.
func RunShare(ctx context.Context, e Experiment, share Share) (*Stages, error) {
	if err := share.validate(); err != nil {
		return nil, err
	}
	ctx, r, err := newRunner(ctx, e)
	if err != nil {
		return nil, err
	}
	defer r.close()
	est, err := r.prepare(ctx, access{})
	if err != nil {
		return nil, err
	}
	units, owners := r.divide(est, share.Count)
	mine := map[unit]bool{}
	for i, u := range units {
		mine[u] = owners[i] == share.Index
	}
	if err := r.planSheets(ctx, func(u unit) bool { return mine[u] }); err != nil {
		return nil, err
	}
	if err := r.execute(ctx, est); err != nil {
		return nil, err
	}
	r.cache.Flush()
	return new(r.ledger.stages()), errors.Join(r.cache.Err(), r.firstFailure())
}

// firstFailure returns the failure of the earliest cell that has one on an outer fold.
func (r *runner) firstFailure() error {
	for _, c := range r.grid.cells(len(r.splits)) {
		for _, f := range r.splits[c.split].folds {
			if !f.untested() && r.trialOf(c, f).err != nil {
				return fmt.Errorf("%v with %v, %s: %w", r.grid.projections[c.projection], r.grid.fits[c.fit], f.name, r.trialOf(c, f).err)
			}
		}
	}
	return nil
}

// LoadShare decodes one fixed share of e's images into the cache.
func LoadShare(ctx context.Context, e Experiment, share Share) (*Stages, error) {
	if err := share.validate(); err != nil {
		return nil, err
	}
	ctx, r, err := newRunner(ctx, e)
	if err != nil {
		return nil, err
	}
	r.openCache(access{})
	defer r.close()
	options := r.datasetOptions()
	if err := dataset.Decode(ctx, r.e.Dataset, options, share.Index, share.Count); err != nil {
		return nil, err
	}
	r.cache.Flush()
	return new(r.ledger.stages()), r.cache.Err()
}

// divide lists the units in the order of execution, and gives each of count shares a run of
// them. Neighbours share the most: an input's Gram matrix, then a fold's SVD, then a table.
// So the cuts fall between the largest of these groups that still leave the shares balanced.
// Nothing here depends on the cache's content, the memory or the workers, so all hosts agree.
func (r *runner) divide(est *estimate, count int) (units []unit, owners []int) {
	const tolerance = 1.1 // of the longest share, over the shortest that it could be
	var work []int64      // microseconds, whole so that every CPU adds them alike
	folds := r.allFolds()
	for _, in := range r.inputs {
		for _, f := range folds {
			for p := range r.grid.projections {
				cost := est.of(sheetID{in, f}, p)
				for m, model := range cost.models {
					units = append(units, unit{sheetID{in, f}, p, m})
					work = append(work, 1+int64(1e6*(model.Work+cost.work/float64(len(cost.models)))))
				}
			}
		}
	}
	grains := []func(a, b unit) bool{
		func(a, b unit) bool { return a.in == b.in },
		func(a, b unit) bool { return a.sheetID == b.sheetID },
		func(a, b unit) bool { return a.sheetID == b.sheetID && a.projection == b.projection },
	}
	finest, shortest := deal(units, work, count, func(unit, unit) bool { return false })
	for _, together := range grains {
		if owners, longest := deal(units, work, count, together); float64(longest) <= tolerance*float64(shortest) {
			return units, owners
		}
	}
	return units, finest
}

// deal gives each run of units that belong together to the share in whose part of the total work its middle lies.
func deal(units []unit, work []int64, count int, together func(a, b unit) bool) (owners []int, longest int64) {
	var total, before int64
	for _, w := range work {
		total += w
	}
	loads := map[int]int64{}
	for start := 0; start < len(units); {
		end, sum := start+1, work[start]
		for ; end < len(units) && together(units[start], units[end]); end++ {
			sum += work[end]
		}
		owner := min(count-1, int(float64(before+sum/2)/float64(total)*float64(count)))
		owners = append(owners, slices.Repeat([]int{owner}, end-start)...)
		loads[owner] += sum
		start, before, longest = end, before+sum, max(longest, loads[owner])
	}
	return owners, longest
}
