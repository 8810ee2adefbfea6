// Package events passes a command's progress and notes on to its caller.
package events

import (
	"regexp"
	"slices"
	"sync"

	"example.com/runpipe/internal/group"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/pipeline/result"
)

// Progress counts the finished units of one phase of a run.
type Progress = result.Progress

// Log calls its two functions, either of which may be nil. Many goroutines may use it,
// yet the calls never overlap, and no note is passed on twice.
type Log struct {
	OnProgress func(Progress)
	OnNote     func(string)

	mu       sync.Mutex
	progress Progress
	told     map[string]bool
	notes    []string
}

// Advance reports that n more of a phase's units are done.
func (l *Log) Advance(phase, unit string, n, total int) {
	if l.OnProgress == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.progress.Phase != phase || l.progress.Total != total || l.progress.Done >= total {
		l.progress = Progress{Phase: phase, Unit: unit, Total: total}
	}
	l.progress.Done += n
	l.OnProgress(l.progress)
}

// Report passes on the progress of a phase whose caller does the counting. It gives way to
// an unfinished phase of [Log.Advance], which is a part of it that is counted more exactly.
func (l *Log) Report(p Progress) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.OnProgress != nil && (l.progress.Done >= l.progress.Total || l.progress.Phase == "load") {
		l.OnProgress(p)
	}
}

// Note passes on facts about the results, and keeps them for the report.
func (l *Log) Note(texts ...string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, text := range texts {
		if l.isNew(text) {
			l.notes = append(l.notes, text)
			l.pass(text)
		}
	}
}

// SplitNotes is what there is to say about one split.
type SplitNotes struct {
	Split string
	Notes []string
}

// NoteSplits passes on the notes of all the splits of a run. A note starts with the name of its split, unless it is true of them all.
func (l *Log) NoteSplits(splits []SplitNotes) {
	for _, s := range splits {
		for _, text := range s.Notes {
			if slices.ContainsFunc(splits, func(other SplitNotes) bool { return !slices.Contains(other.Notes, text) }) {
				text = "with " + s.Split + ": " + text
			}
			l.Note(text)
		}
	}
}

// number matches a number that stands alone, and so not the digits in a name such as s12/3.pgm.
var number = regexp.MustCompile(`([ =])\d[\d.,]*([ ,:;.%)]|$)`)

// FirstOfEachKind keeps the first of the notes that differ only in their numbers, as those of one sweep do.
func FirstOfEachKind(notes []string) []string {
	kinds := group.Items(slice.Distinct(notes), func(text string) string { return number.ReplaceAllString(text, "$1$2") })
	return slice.Map(kinds, func(alike []string) string { return alike[0] })
}

// Warn passes on a fact about this command alone, such as damage to the cache.
func (l *Log) Warn(text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.isNew(text) {
		l.pass(text)
	}
}

// Notes returns the notes so far.
func (l *Log) Notes() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.notes)
}

func (l *Log) isNew(text string) bool {
	if l.told == nil {
		l.told = map[string]bool{}
	}
	told := l.told[text]
	l.told[text] = true
	return !told
}

func (l *Log) pass(text string) {
	if l.OnNote != nil {
		l.OnNote(text)
	}
}
