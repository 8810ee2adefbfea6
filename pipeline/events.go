package pipeline

import "sync"

// events passes progress and notes on, one at a time, and each note only once.
type events struct {
	onProgress func(Progress)
	onNote     func(string)

	mu       sync.Mutex
	progress Progress
	told     map[string]bool
	notes    []string
}

func (ev *events) advance(phase, unit string, n, total int) {
	if ev.onProgress == nil {
		return
	}
	ev.mu.Lock()
	defer ev.mu.Unlock()
	if ev.progress.Phase != phase {
		ev.progress = Progress{Phase: phase, Unit: unit, Total: total}
	}
	ev.progress.Done += n
	ev.onProgress(ev.progress)
}

// note passes on facts about the results, and keeps them for the report.
func (ev *events) note(texts ...string) {
	for _, text := range texts {
		ev.pass(text, true)
	}
}

// tell passes on a fact about this run alone, such as damage to the cache.
func (ev *events) tell(text string) { ev.pass(text, false) }

func (ev *events) pass(text string, keep bool) {
	ev.mu.Lock()
	defer ev.mu.Unlock()
	if ev.told[text] {
		return
	}
	if ev.told == nil {
		ev.told = map[string]bool{}
	}
	ev.told[text] = true
	if keep {
		ev.notes = append(ev.notes, text)
	}
	if ev.onNote != nil {
		ev.onNote(text)
	}
}
