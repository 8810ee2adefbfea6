package step

import (
	"sync"
	"time"
)

// Clock weighs a command's progress by the estimated work of its steps. The zero value is ready to use.
//
// The estimates are right only to within a factor, which differs from stage to stage. So it learns each stage's
// pace, in seconds taken for a second estimated, from the steps that have finished and from those that are overdue.
type Clock struct {
	mu      sync.Mutex
	stages  map[Stage]*stageTimes
	running map[*runningStep]bool
	latest  Stage
	share   float64
}

type stageTimes struct {
	waiting     float64 // the estimated work of the steps that have not begun
	done, taken float64 // the estimated work of the finished steps, and the seconds that they took
}

type runningStep struct {
	stage Stage
	work  float64
	start time.Time
}

func (c *Clock) times(stage Stage) *stageTimes {
	if c.stages == nil {
		c.stages, c.running = map[Stage]*stageTimes{}, map[*runningStep]bool{}
	}
	if c.stages[stage] == nil {
		c.stages[stage] = new(stageTimes)
	}
	return c.stages[stage]
}

// expect adds a step that is to be computed.
func (c *Clock) expect(stage Stage, work float64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.times(stage).waiting += work
}

// begin starts a step at the given time. It returns the function that ends it.
func (c *Clock) begin(stage Stage, work float64, now time.Time) (end func(time.Time)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	times, step := c.times(stage), &runningStep{stage, work, now}
	times.waiting, c.running[step], c.latest = max(times.waiting-work, 0), true, stage
	return func(now time.Time) {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.running, step)
		times.done, times.taken = times.done+work, times.taken+now.Sub(step.start).Seconds()
	}
}

// Progress returns the stage that is at work, and the share of all the work that is done by now. The share never falls.
func (c *Clock) Progress(now time.Time) (Stage, float64) {
	const (
		trust     = 0.2  // the seconds of evidence that the estimates themselves count for
		leastLeft = 0.25 // an overdue step is taken to need this much more of the time that it has had
	)
	c.mu.Lock()
	defer c.mu.Unlock()
	var spent, left float64
	stage, earliest := c.latest, now
	for name, times := range c.stages {
		done, taken := times.done+trust, times.taken+trust
		pace := taken / done
		for step := range c.running {
			if step.stage != name {
				continue
			}
			elapsed := now.Sub(step.start).Seconds()
			whole := max(step.work*pace, elapsed*(1+leastLeft))
			spent, left, done, taken = spent+elapsed, left+whole-elapsed, done+step.work, taken+whole
			if step.start.Before(earliest) {
				stage, earliest = name, step.start
			}
		}
		spent, left = spent+times.taken, left+times.waiting*taken/done
	}
	if spent > 0 {
		c.share = max(c.share, spent/(spent+left))
	}
	return stage, c.share
}
