package schedule

import (
	"reflect"
	"slices"
	"testing"

	"example.com/runpipe/pipeline/internal/plan"
)

// jobsOn returns the jobs of some folds, each with one table that takes projecting, and with models that take the listed work.
func jobsOn(projecting int64, folds ...[]int64) (jobs []job) {
	for _, models := range folds {
		f := new(plan.Fold)
		for m, work := range models {
			jobs = append(jobs, job{unit{foldID{fold: f}, 0, m}, sharedWork{fold: f}, work, projecting})
		}
	}
	return jobs
}

func TestDivideJobs(t *testing.T) {
	two := []int64{10, 10}
	for name, c := range map[string]struct {
		jobs  []job
		count int
		want  []int
	}{
		"one share takes all":                   {jobsOn(5, two, two), 1, []int{0, 0, 0, 0}},
		"folds stay whole where that is even":   {jobsOn(5, two, two, two, two), 2, []int{0, 0, 0, 0, 1, 1, 1, 1}},
		"a fold is cut where that is more even": {jobsOn(1, two, two, two), 2, []int{0, 0, 0, 1, 1, 1}},
		"a dear table is not computed twice":    {jobsOn(1000, two, two), 4, []int{0, 0, 1, 1}},
		"a cheap table is":                      {jobsOn(1, two, two), 4, []int{0, 1, 2, 3}},
		"shares go by work, and not by count":   {jobsOn(0, []int64{30}, []int64{10}, []int64{10}, []int64{10}), 2, []int{0, 1, 1, 1}},
		"spare shares get nothing":              {jobsOn(0, two), 9, []int{0, 1}},
	} {
		if got := divideJobs(c.jobs, c.count); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestMergeBatches(t *testing.T) {
	const base = 1000
	alone := []batch{{fixed: 10, perModel: 7}, {perFold: 20, perModel: 9}, {fixed: 5, perFold: 25, perModel: 3}}
	for limit, want := range map[int64][]batch{
		60: {{[]int{0, 1, 2}, base + 15, 45, 9}},
		59: {{[]int{0, 1}, base + 10, 20, 9}, {[]int{2}, base + 5, 25, 3}},
		0:  {{[]int{0}, base + 10, 0, 7}, {[]int{1}, base, 20, 9}, {[]int{2}, base + 5, 25, 3}},
	} {
		if got := mergeBatches(alone, base, limit); !reflect.DeepEqual(got, want) {
			t.Errorf("within %d: got %v, want %v", limit, got, want)
		}
	}
}
