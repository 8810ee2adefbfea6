package pipeline

import (
	"slices"

	"example.com/runpipe/stages/project"
)

// This file divides a run into shares. Nothing in it depends on the cache's
// content, the memory or the workers, so that all hosts agree.

// unit is the least work that is given to a share: one model on one fold, with all its trials.
type unit struct {
	sheetID
	projection, model int
}

// job is a unit with what the division needs to know of it. Work is in whole
// microseconds, so that every CPU adds it alike.
type job struct {
	unit
	family          family
	fit, projecting int64
}

// family is the units that share their heaviest work. If the projection learns, that is a
// fold's decomposition. If not, it is the one table, and its Gram matrix, that serve every fold.
type family struct {
	in         *input
	fold       *fold
	projection int
}

func (j job) sameTable(k job) bool { return j.sheetID == k.sheetID && j.projection == k.projection }

// jobs lists the units so that neighbours share the most.
func (r *runner) jobs(est *estimate) (jobs []job) {
	add := func(s sheetID, p int, f family) {
		cost := est.of(s, p)
		for m, model := range cost.models {
			jobs = append(jobs, job{unit{s, p, m}, f, 1 + int64(1e6*model.Work), int64(1e6 * cost.work)})
		}
	}
	folds := r.allFolds()
	for _, in := range r.inputs {
		var learning []int
		for p, chain := range r.grid.projections {
			if slices.ContainsFunc(chain, project.Learns) {
				learning = append(learning, p)
				continue
			}
			for _, f := range folds {
				add(sheetID{in, f}, p, family{in: in, projection: p})
			}
		}
		for _, f := range folds {
			for _, p := range learning {
				add(sheetID{in, f}, p, family{in: in, fold: f})
			}
		}
	}
	return jobs
}

// divide gives each unit to one of count shares. The cuts fall between the
// largest groups that still leave the shares balanced: inputs, families or tables.
func (r *runner) divide(est *estimate, count int) map[unit]int {
	const tolerance = 1.1 // of the longest share, over the shortest that any grain makes it
	grains := []func(a, b job) bool{
		func(a, b job) bool { return a.in == b.in },
		func(a, b job) bool { return a.family == b.family },
		job.sameTable,
		func(job, job) bool { return false },
	}
	jobs := r.jobs(est)
	deals, longest := make([][]int, len(grains)), make([]int64, len(grains))
	for g, together := range grains {
		deals[g] = deal(jobs, count, together)
		longest[g] = longestShare(jobs, deals[g])
	}
	best := slices.IndexFunc(longest, func(work int64) bool { return float64(work) <= tolerance*float64(slices.Min(longest)) })
	owners := make(map[unit]int, len(jobs))
	for i, j := range jobs {
		owners[j.unit] = deals[best][i]
	}
	return owners
}

// deal returns each job's share. A run of jobs that belong together gets a share of its own if
// there are enough, and otherwise goes to the one in whose part of the total work its middle lies.
func deal(jobs []job, count int, together func(a, b job) bool) (owners []int) {
	var lengths []int
	var works []int64
	var total, before int64
	for i, j := range jobs {
		if i == 0 || !together(jobs[i-1], j) {
			lengths, works = append(lengths, 0), append(works, 0)
		}
		work := j.fit
		if i == 0 || !jobs[i-1].sameTable(j) {
			work += j.projecting
		}
		lengths[len(lengths)-1]++
		works[len(works)-1] += work
		total += work
	}
	for run, work := range works {
		owner := run
		if len(works) > count {
			owner = min(count-1, int(float64(before+work/2)/float64(total)*float64(count)))
		}
		owners, before = append(owners, slices.Repeat([]int{owner}, lengths[run])...), before+work
	}
	return owners
}

// longestShare returns the most work that one share has. Each share that needs a table pays for it.
func longestShare(jobs []job, owners []int) (longest int64) {
	var work int64
	for i, j := range jobs {
		switch {
		case i == 0 || owners[i-1] != owners[i]:
			work = j.projecting
		case !jobs[i-1].sameTable(j):
			work += j.projecting
		}
		work += j.fit
		longest = max(longest, work)
	}
	return longest
}
