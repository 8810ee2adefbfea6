package memory

import (
	"context"
	"runtime"

	"golang.org/x/sync/semaphore"

	"example.com/runpipe/internal/parallel"
)

// Large is so many bytes that it matters when they are taken and given back.
const Large = 320 << 20

// Gate lets work start only while the memory that it needs is free.
type Gate struct {
	capacity int64
	room     *semaphore.Weighted
}

// NewGate returns a gate for so many bytes. Work that needs more than that runs alone.
func NewGate(capacity int64) *Gate { return &Gate{capacity, semaphore.NewWeighted(capacity)} }

// Run runs work once bytes are free. While it waits, its worker helps whatever is running.
func (g *Gate) Run(ctx context.Context, bytes int64, work func() error) (err error) {
	bytes = min(bytes, g.capacity)
	if !g.room.TryAcquire(bytes) {
		parallel.Blocked(ctx, func() { err = g.room.Acquire(ctx, bytes) })
		if err != nil {
			return err
		}
	}
	defer g.room.Release(bytes)
	if bytes > Large {
		defer runtime.GC() // or the next work's memory would come on top of this one's garbage
	}
	return work()
}
