package step

import (
	"sync"

	"example.com/runpipe/internal/store"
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

// Count counts one stage's steps. In a dry run, Computed is what a run would compute.
type Count struct {
	Computed int `json:"computed"`
	Cached   int `json:"cached"`
	// Why says what changed since the last run on this dataset. It is empty if nothing is computed.
	Why string `json:"why,omitempty"`
}

// Counts counts steps: images, feature tables, models, and cells scored on a fold.
type Counts struct {
	Load    Count `json:"load"`
	Project Count `json:"project"`
	Fit     Count `json:"fit"`
	Score   Count `json:"score"`
}

func (c *Counts) inOrder() []*Count { return []*Count{&c.Load, &c.Project, &c.Fit, &c.Score} }

// Ledger records the steps that a command rests on, and which of them it computes. The zero value is ready to use.
type Ledger struct {
	mu       sync.Mutex
	computed map[Stage]map[store.Key]bool
	disk     int64 // that the computed steps take
}

// Record enters a step. Once it has been entered as computed, it stays so.
func (l *Ledger) Record(stage Stage, key store.Key, computed bool, cost Cost) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.computed == nil {
		l.computed = map[Stage]map[store.Key]bool{Load: {}, Project: {}, Fit: {}, Score: {}}
	}
	if steps, counted := l.computed[stage]; counted && !steps[key] {
		if steps[key] = computed; computed {
			l.disk += cost.Disk
		}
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
	for i, count := range counts.inOrder() {
		for _, computed := range l.computed[stageOrder[i]] {
			if computed {
				count.Computed++
			} else {
				count.Cached++
			}
		}
	}
	return counts
}
