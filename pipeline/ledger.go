package pipeline

import (
	"sync"

	"example.com/runpipe/internal/store"
)

// The stages, as the cache and the results name them.
const (
	stageLoad    = "load"
	stageProject = "project"
	stageFit     = "fit"
	stageScore   = "score"
)

// Steps counts one stage's steps. In a [Plan], Computed is what a run would compute.
type Steps struct {
	Computed int `json:"computed"`
	Cached   int `json:"cached"`
	// Why says what changed since the last run on this dataset. It is empty if nothing is computed.
	Why string `json:"why,omitempty"`
}

// Stages counts steps: shards of images, feature tables, models, and cells scored on a fold.
type Stages struct {
	Load    Steps `json:"load"`
	Project Steps `json:"project"`
	Fit     Steps `json:"fit"`
	Score   Steps `json:"score"`
}

// ledger records the steps that a run rests on, and which of them it computed.
type ledger struct {
	mu       sync.Mutex
	computed map[string]map[store.Key]bool // by stage
}

// need records a step, as cached until [ledger.compute] says otherwise.
func (l *ledger) need(stage string, key store.Key) { l.record(stage, key, false) }

func (l *ledger) compute(stage string, key store.Key) { l.record(stage, key, true) }

func (l *ledger) record(stage string, key store.Key, computed bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.computed == nil {
		l.computed = map[string]map[store.Key]bool{stageLoad: {}, stageProject: {}, stageFit: {}, stageScore: {}}
	}
	l.computed[stage][key] = computed || l.computed[stage][key]
}

func (l *ledger) count(stage string) (steps Steps) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, computed := range l.computed[stage] {
		if computed {
			steps.Computed++
		} else {
			steps.Cached++
		}
	}
	return steps
}

func (l *ledger) stages() Stages {
	return Stages{l.count(stageLoad), l.count(stageProject), l.count(stageFit), l.count(stageScore)}
}
