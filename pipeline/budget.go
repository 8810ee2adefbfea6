package pipeline

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"
	"golang.org/x/sync/semaphore"

	"example.com/runpipe/internal/parallel"
)

// budget is the bytes that a command may use. Its methods give the shares of it that go to
// things which only save time; each has a ceiling, past which more memory buys little.
type budget int64

// allowedMemory is the lesser of the machine's memory and its cgroup's limit.
var allowedMemory = sync.OnceValue(func() uint64 {
	allowed := uint64(math.MaxInt64)
	for _, provider := range []memlimit.Provider{memlimit.FromCgroup, memlimit.FromSystem} {
		if limit, err := provider(); err == nil && limit > 0 {
			allowed = min(allowed, limit)
		}
	}
	return allowed
})

func newBudget(text string) (budget, error) {
	if text == "" {
		return budget(allowedMemory() / 2), nil
	}
	bytes, err := humanize.ParseBytes(text)
	if err != nil || bytes < 1<<20 || bytes > math.MaxInt64 {
		return 0, fmt.Errorf("--memory %q is not a size of at least 1MiB; write it with its unit, as in 4GiB or 500MB", text)
	}
	return budget(bytes), nil
}

// MemoryBudget returns the bytes that e's commands stay within.
func (e Experiment) MemoryBudget() (int64, error) {
	b, err := newBudget(e.Memory)
	if err != nil {
		return 0, &UsageError{err}
	}
	return int64(b), nil
}

func (b budget) pixels() int64  { return min(int64(b)/8, 384<<20) }  // held in memory; the rest stream from the cache
func (b budget) records() int64 { return min(int64(b)/16, 256<<20) } // of scored steps; the rest are read back
func (b budget) tables() int64  { return min(int64(b)/16, 256<<20) } // of one fold, projected together
func (b budget) gram() int64    { return int64(b) / 4 }              // for one Gram matrix

// largeBytes is memory enough that it matters when it is taken and given back.
const largeBytes = 320 << 20

// gate admits work by its memory.
type gate struct {
	capacity int64
	room     *semaphore.Weighted
}

func newGate(capacity int64) *gate { return &gate{capacity, semaphore.NewWeighted(capacity)} }

// admit runs work once bytes are free. While it waits, its worker helps whatever is running.
func (g *gate) admit(ctx context.Context, bytes int64, work func() error) (err error) {
	bytes = min(bytes, g.capacity)
	if !g.room.TryAcquire(bytes) {
		parallel.Blocked(ctx, func() { err = g.room.Acquire(ctx, bytes) })
		if err != nil {
			return err
		}
	}
	defer g.room.Release(bytes)
	if bytes > largeBytes {
		defer runtime.GC() // or the next work's memory would come on top of this one's garbage
	}
	return work()
}

func bytesText(n int64) string { return humanize.IBytes(uint64(n)) }
