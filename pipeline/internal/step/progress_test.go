package step

import (
	"math"
	"testing"
	"time"
)

// Five folds each take 8 s to fit and 2 s to score, where the estimates said 1 s and 4 s.
func TestProgressFollowsTheTimeOnceAFoldHasShownThePace(t *testing.T) {
	var c Clock
	start := time.Now()
	now := start
	for range 5 {
		c.expect(Fit, 1)
		c.expect(Score, 4)
	}
	last := 0.0
	run := func(stage Stage, work float64, seconds int) {
		end := c.begin(stage, work, now)
		for range seconds {
			now = now.Add(time.Second)
			named, share := c.Progress(now)
			truth := now.Sub(start).Seconds() / 50
			if named != stage || share < last || share <= 0 || truth > 0.2 && math.Abs(share-truth) > 0.04 {
				t.Errorf("%.0f%% through, in %s, it says %.0f%% in %s", 100*truth, stage, 100*share, named)
			}
			last = share
		}
		end(now)
	}
	for range 5 {
		run(Fit, 1, 8)
		run(Score, 4, 2)
	}
	if _, share := c.Progress(now); share != 1 {
		t.Errorf("it ends at %v", share)
	}
}
