package store

import (
	"cmp"
	"sync"
	"time"
)

// A packWriter gathers entries until they fill a pack, or have waited too long. Many goroutines may use it.
type packWriter struct {
	// limits is asked at the start of each pack. It is told the size of the first entry, and how long the writer has been at work.
	limits func(size int, elapsed time.Duration) packLimits
	// write stores one pack's entries. It reports whether it keeps the body, which is otherwise used again.
	write func(entries []entry, body []byte) (keeps bool, err error)

	mu      sync.Mutex
	began   time.Time
	next    *unwritten // nil while no entry waits
	spare   unwritten  // the storage of a pack that has been written
	writing int        // how many packs are being written
	idle    sync.Cond  // signalled when that falls
	err     error      // the first since the last flush
}

// packLimits says when a pack is written: as soon as it reaches any of them.
type packLimits struct {
	entries, bytes int
	wait           time.Duration // This is the most work that kill -9 can lose.
	expectedBytes  int           // the storage that the pack starts with
}

// unwritten is the entries of a pack that is being filled.
type unwritten struct {
	entries []entry
	body    []byte
	limits  packLimits
	timer   *time.Timer
}

// add copies an entry, which is the parts end to end. Its error is that of any write since the last flush.
func (w *packWriter) add(key Key, label string, parts ...[]byte) error {
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.next == nil {
		w.start(size)
	}
	next := w.next
	next.entries = append(next.entries, entry{key: key, label: label, size: int64(size)})
	for _, part := range parts {
		next.body = append(next.body, part...)
	}
	if len(next.entries) >= next.limits.entries || len(next.body) >= next.limits.bytes {
		w.writeNext()
	}
	return w.err
}

// start begins a pack. The caller holds the lock.
func (w *packWriter) start(size int) {
	if w.began.IsZero() {
		w.began, w.idle.L = time.Now(), &w.mu
	}
	limits := w.limits(size, time.Since(w.began))
	next := &unwritten{entries: w.spare.entries[:0], body: w.spare.body[:0], limits: limits}
	if cap(next.body) < limits.expectedBytes {
		next.body = make([]byte, 0, limits.expectedBytes)
	}
	next.timer = time.AfterFunc(limits.wait, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.next == next {
			w.writeNext()
		}
	})
	w.next, w.spare = next, unwritten{}
}

// writeNext writes the waiting entries. The caller holds the lock, which is let go meanwhile so that others can fill another pack.
func (w *packWriter) writeNext() {
	full := w.next
	full.timer.Stop()
	w.next = nil
	w.writing++
	w.mu.Unlock()

	keeps, err := w.write(full.entries, full.body)

	w.mu.Lock()
	w.writing--
	w.idle.Broadcast()
	w.err = cmp.Or(w.err, err)
	w.spare.entries = full.entries
	if !keeps && cap(full.body) <= 2*full.limits.bytes { // One huge entry must not hold on to its memory.
		w.spare.body = full.body
	}
}

// flush returns once all that was added before it has been written. Its error is that of any write since the last flush.
func (w *packWriter) flush() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.next != nil {
		w.writeNext()
	}
	for w.writing > 0 {
		w.idle.Wait()
	}
	err := w.err
	w.spare, w.err = unwritten{}, nil
	return err
}
