package schedule

import (
	"slices"

	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/plan"
)

// This file divides a run into shares. Steps that need the same features go to the same share, so that the features are computed
// once. Nothing here depends on the cache's content, the memory or the workers, so all hosts come to the same division.

// unit is the least work that is given to a share: one model on one fold, with all its trials.
type unit struct {
	foldID
	projection, model int
}

// job is a unit with what the division needs to know of it. Work is in whole microseconds, so that every CPU adds it alike.
type job struct {
	unit
	shared          sharedWork
	fit, projecting int64
}

// sharedWork names the heaviest work that a unit has in common with others. If the projection learns, that is the
// fold's decomposition. If not, it is the one table, and its Gram matrix, that serve every fold.
type sharedWork struct {
	input      *plan.Input
	fold       *plan.Fold
	projection int
}

func (j job) sameTable(k job) bool { return j.foldID == k.foldID && j.projection == k.projection }

// jobs lists the units so that neighbours share the most work.
func (s *Schedule) jobs() (jobs []job) {
	add := func(id foldID, p int, shared sharedWork) {
		costs := s.costs(id, p)
		for m := range s.Plan.Grid.Models {
			jobs = append(jobs, job{unit{id, p, m}, shared, 1 + int64(1e6*costs.Models[m].Work), int64(1e6 * costs.Work)})
		}
	}
	for _, in := range s.Plan.Inputs {
		var learning []int
		for p := range s.Plan.Grid.Axes[config.Project] {
			if in.Learns(p) {
				learning = append(learning, p)
				continue
			}
			for _, f := range s.folds {
				add(foldID{in, f}, p, sharedWork{input: in, projection: p})
			}
		}
		for _, f := range s.folds {
			for _, p := range learning {
				add(foldID{in, f}, p, sharedWork{input: in, fold: f.Clean()})
			}
		}
	}
	return jobs
}

// divide gives each unit to one of count shares.
func (s *Schedule) divide(count int) map[unit]int {
	jobs := s.jobs()
	owners := make(map[unit]int, len(jobs))
	for i, owner := range divideJobs(jobs, count) {
		owners[jobs[i].unit] = owner
	}
	return owners
}

// divideJobs returns each job's share. Jobs with shared work stay together, unless that leaves the shares much less even.
func divideJobs(jobs []job, count int) []int {
	const tolerance = 1.1 // how much longer the longest share may be for keeping them together
	whole := assignShares(jobs, count, func(a, b job) bool { return a.shared == b.shared })
	apart := assignShares(jobs, count, func(job, job) bool { return false })
	if float64(longestShare(jobs, whole)) <= tolerance*float64(longestShare(jobs, apart)) {
		return whole
	}
	return apart
}

// assignShares returns each job's share. Neighbouring jobs that belong together form a run. If there are enough shares, each run
// gets its own. Otherwise the total work is cut into equal parts, and a run goes to the part in which its middle lies.
func assignShares(jobs []job, count int, together func(a, b job) bool) (owners []int) {
	var lengths []int
	var works []int64
	var total, before int64
	for i, j := range jobs {
		if i == 0 || !together(jobs[i-1], j) {
			lengths = append(lengths, 0)
			works = append(works, 0)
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
		owners = append(owners, slices.Repeat([]int{owner}, lengths[run])...)
		before += work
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
