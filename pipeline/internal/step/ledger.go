package step

import (
	"sync"

	"example.com/runpipe/internal/store"
	"example.com/runpipe/pipeline/result"
)

// Stage is the kind of a step, as the cache and the results name it.
type Stage string

// The stages whose steps are counted, in the order of a run.
const (
	Load    Stage = "load"
	Project Stage = "project"
	Fit     Stage = "fit"
	Score   Stage = "score"
)

var stageOrder = []Stage{Load, Project, Fit, Score}

// Ledger records the steps that a command rests on, and which of them it computes. The zero value is ready to use.
type Ledger struct {
	mu      sync.Mutex
	entries map[Stage]map[store.Key]tally
	disk    int64   // that the computed steps take
	work    float64 // the estimated seconds of the computed steps
	done    float64 // the same for those that have finished
	latest  Stage   // of the step that began last
}

// tally is the steps that share a key in the ledger: mostly one, or else one for each image.
type tally struct{ all, computed int32 }

// record enters a step. Once it has been entered as computed, it stays so.
func (l *Ledger) record(stage Stage, key store.Key, computed bool, cost Cost) {
	if computed {
		l.RecordMany(stage, key, 1, 1, cost)
	} else {
		l.RecordMany(stage, key, 1, 0, cost)
	}
}

// RecordMany enters several steps under one key, each with the given cost. The number that are computed never falls.
func (l *Ledger) RecordMany(stage Stage, key store.Key, all, computed int, each Cost) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.entries == nil {
		l.entries = map[Stage]map[store.Key]tally{Load: {}, Project: {}, Fit: {}, Score: {}}
	}
	if steps, counted := l.entries[stage]; counted {
		before := steps[key].computed
		steps[key] = tally{int32(all), max(before, int32(computed))}
		added := steps[key].computed - before
		l.disk += int64(added) * each.Disk
		l.work += float64(added) * each.Work
	}
}

// begin notes that a step of a stage has begun.
func (l *Ledger) begin(stage Stage) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.latest = stage
}

// finish enters a step that has been computed and stored.
func (l *Ledger) finish(stage Stage, key store.Key, cost Cost) {
	l.record(stage, key, true, cost)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.done += cost.Work
}

// Progress returns the stage that is at work, and the share of the estimated work that is done.
func (l *Ledger) Progress() (Stage, float64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.work == 0 {
		return l.latest, 0
	}
	return l.latest, min(l.done/l.work, 1)
}

// Disk returns roughly the bytes that the computed steps add to the cache.
func (l *Ledger) Disk() int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.disk
}

// Counts counts the steps of each stage.
func (l *Ledger) Counts() (counts result.Stages) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for i, count := range counts.InOrder() {
		for _, t := range l.entries[stageOrder[i]] {
			count.Computed += int(t.computed)
			count.Cached += int(t.all - t.computed)
		}
	}
	return counts
}
