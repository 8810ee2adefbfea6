package parallel

import (
	"context"
	"runtime"
	"sync/atomic"
)

type boundKey struct{}

// A bound limits the workers of all the loops under one context. A group's own limit would not do, because loops nest.
type bound struct {
	workers int
	// idle counts the workers free to be recruited. It dips below zero when a worker
	// comes back from a wait; a recruit then retires at the end of its item.
	idle atomic.Int64
}

func newBound(workers int) *bound {
	b := &bound{workers: max(workers, 1)}
	b.idle.Store(int64(b.workers - 1)) // the caller is the first worker
	return b
}

var processBound = newBound(runtime.GOMAXPROCS(0))

// WithWorkers returns a context whose loops share n workers, the caller among them.
// Without it, loops share one worker for each CPU that the process may use.
func WithWorkers(ctx context.Context, n int) context.Context {
	return context.WithValue(ctx, boundKey{}, newBound(n))
}

// Workers returns the most items that can run at once under ctx.
func Workers(ctx context.Context) int { return boundOf(ctx).workers }

func boundOf(ctx context.Context) *bound {
	if b, ok := ctx.Value(boundKey{}).(*bound); ok {
		return b
	}
	return processBound
}

// Blocked lends the caller's place to other loops while wait blocks.
func Blocked(ctx context.Context, wait func()) {
	b := boundOf(ctx)
	b.idle.Add(1)
	defer b.idle.Add(-1)
	wait()
}

// recruit takes an idle worker's place, if there is one.
func (b *bound) recruit() bool { return b.shift(-1, func(idle int64) bool { return idle > 0 }) }

// retire gives up the caller's place, if too many are at work.
func (b *bound) retire() bool { return b.shift(+1, func(idle int64) bool { return idle < 0 }) }

// shift adds delta to the idle count if allowed accepts its present value.
func (b *bound) shift(delta int64, allowed func(idle int64) bool) bool {
	for n := b.idle.Load(); allowed(n); n = b.idle.Load() {
		if b.idle.CompareAndSwap(n, n+delta) {
			return true
		}
	}
	return false
}
