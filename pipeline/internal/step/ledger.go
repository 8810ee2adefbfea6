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

// Counts counts the steps of each stage, and Count those of one.
type (
	Counts = result.Stages
	Count  = result.Steps
)

// Ledger records the steps that a command rests on, and which of them it computes. The zero value is ready to use.
type Ledger struct {
	mu      sync.Mutex
	entries map[Stage]map[store.Key]tally
	disk    int64 // that the computed steps take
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
		l.disk += int64(steps[key].computed-before) * each.Disk
	}
}

// Disk returns roughly the bytes that the computed steps add to the cache.
func (l *Ledger) Disk() int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.disk
}

// Counts counts the steps of each stage.
func (l *Ledger) Counts() (counts Counts) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for i, count := range counts.InOrder() {
		for _, t := range l.entries[stageOrder[i]] {
			count.Computed, count.Cached = count.Computed+int(t.computed), count.Cached+int(t.all-t.computed)
		}
	}
	return counts
}
