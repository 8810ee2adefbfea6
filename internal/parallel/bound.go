package parallel

import (
	"context"
	"runtime"
	"sync/atomic"
	"time"
)

type poolKey struct{}

type pool struct {
	size int
	// idle counts the workers free to be recruited. It dips below zero when a worker
	// comes back from a wait; a recruit then retires at the end of its item.
	idle atomic.Int64

	// lingering counts the goroutines that watch jobs. Whoever takes one off the count owes it a job.
	lingering atomic.Int64
	jobs      chan func()
}

func newPool(workers int) *pool {
	workers = max(workers, 1)
	p := &pool{size: workers, jobs: make(chan func(), workers)}
	p.idle.Store(int64(p.size - 1)) // the caller is the first worker
	return p
}

var processPool = newPool(runtime.GOMAXPROCS(0))

// WithWorkers returns a context whose loops share n workers, the caller among them.
// Without it, loops share one worker for each CPU that the process may use.
func WithWorkers(ctx context.Context, n int) context.Context {
	return context.WithValue(ctx, poolKey{}, newPool(n))
}

// Workers returns the most items that can run at once under ctx.
func Workers(ctx context.Context) int { return poolOf(ctx).size }

func poolOf(ctx context.Context) *pool {
	if p, ok := ctx.Value(poolKey{}).(*pool); ok {
		return p
	}
	return processPool
}

// Blocked lends the caller's place to other loops while wait blocks.
func Blocked(ctx context.Context, wait func()) {
	p := poolOf(ctx)
	p.idle.Add(1)
	defer p.idle.Add(-1)
	wait()
}

// shift adds delta to the count if allowed accepts its present value.
func shift(count *atomic.Int64, delta int64, allowed func(int64) bool) bool {
	for n := count.Load(); allowed(n); n = count.Load() {
		if count.CompareAndSwap(n, n+delta) {
			return true
		}
	}
	return false
}

func takeOne(count *atomic.Int64) bool { return shift(count, -1, func(n int64) bool { return n > 0 }) }

func (p *pool) recruit() bool { return takeOne(&p.idle) }
func (p *pool) retire() bool  { return shift(&p.idle, +1, func(n int64) bool { return n < 0 }) }

// patience is about what it costs to put a thread to sleep and wake it. A decomposition runs thousands of loops
// that are no longer than that, so a worker watches for this long before it sleeps, and at worst doubles the cost.
// It helps most where one large fold has all the workers.
const patience = 50 * time.Microsecond

// watch reports whether ready comes true within the patience, counted from since.
func watch(since time.Time, ready func() bool) bool {
	for !ready() {
		if time.Since(since) > patience {
			return false
		}
	}
	return true
}

// start runs job on a goroutine that lingers from an earlier loop, or else on a new one.
func (p *pool) start(job func()) {
	if takeOne(&p.lingering) {
		p.jobs <- job
		return
	}
	go func() {
		for ; job != nil; job = p.linger() {
			job()
		}
	}()
}

// linger returns the next job, or nil if none comes soon.
func (p *pool) linger() (job func()) {
	since := time.Now()
	runtime.Gosched() // a goroutine with work to do goes first
	p.lingering.Add(1)
	arrived := watch(since, func() bool {
		select {
		case job = <-p.jobs:
		default:
		}
		return job != nil
	})
	if arrived || takeOne(&p.lingering) {
		return job
	}
	return <-p.jobs
}
