package cluster

import (
	"testing"
	"testing/synctest"
	"time"

	"example.com/runpipe/internal/slurm"
)

func TestMissingResultsAreWaitedForUnlessATaskFailed(t *testing.T) {
	s := &Submission{Stages: []Stage{{Name: stageShare, Arrays: []Array{{Job: "7", Indices: []int{0, 1}}}}}}
	for _, c := range []struct {
		name                string
		state               string        // of share 1, whose work is missing at first
		lag                 time.Duration // until this host sees it
		found               bool
		leastWait, mostWait time.Duration
	}{
		{"a local disk", "COMPLETED", 0, true, 0, 0},
		{"a look-up is remembered", "COMPLETED", time.Minute, true, time.Minute, lookupLife},
		{"the cache is not shared", "COMPLETED", time.Hour, false, lookupLife, lookupLife + time.Second},
		{"it was cancelled in the queue, and Slurm dropped it", forgotten, time.Hour, false, 0, 0},
		{"the task failed", "TIMEOUT", time.Hour, false, 0, 0},
	} {
		synctest.Test(t, func(t *testing.T) { // whose clock is simulated
			start, found := time.Now(), false
			ended := []slurm.Task{{Job: "7", Index: 0, State: "FAILED"}, {Job: "7", Index: 1, State: c.state}}
			new(client).whileLagging(t.Context(), s, ended, func() *unfinished {
				if found = time.Since(start) >= c.lag; found {
					return nil
				}
				return &unfinished{Shares: []int{1}, Steps: 1}
			})
			if waited := time.Since(start); found != c.found || waited < c.leastWait || waited > c.mostWait {
				t.Errorf("%s: found %v, after %v", c.name, found, waited)
			}
		})
	}
}
