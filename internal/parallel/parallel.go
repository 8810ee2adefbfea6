// Package parallel shares one bounded set of workers among nested loops.
//
// A loop always runs on its caller, and recruits idle workers as it goes. So five folds
// on two workers run two at a time, and the last fold's inner loops get both.
package parallel

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// For calls do(0) to do(n-1), started in order. After an error, or once ctx is done, it starts
// no more. It returns the error of the lowest item that failed, or else ctx's.
func For(ctx context.Context, n int, do func(i int) error) error {
	return ForWith(ctx, n, func() struct{} { return struct{}{} }, func(_ struct{}, i int) error { return do(i) })
}

// ForWith is [For] with scratch space: each worker calls newScratch once and passes the
// result to all the items that it takes.
func ForWith[S any](ctx context.Context, n int, newScratch func() S, do func(scratch S, i int) error) error {
	if n <= 0 {
		return ctx.Err()
	}
	l := loop[S]{ctx: ctx, pool: poolOf(ctx), n: int64(n), newScratch: newScratch, do: do}
	l.work(false)
	if l.recruited.Load() {
		Blocked(ctx, func() {
			watch(time.Now(), func() bool { return l.working.Load() == 0 })
			l.recruits.Wait()
		})
	}
	if f := l.failure.Load(); f != nil {
		return f.err
	}
	return ctx.Err()
}

// Ranges cuts [0, n) into runs of size items and calls do on each, as [For] does.
func Ranges(ctx context.Context, n, size int, do func(lo, hi int) error) error {
	size = max(size, 1)
	return For(ctx, (n+size-1)/size, func(i int) error { return do(i*size, min(n, (i+1)*size)) })
}

type failure struct {
	item int64
	err  error
}

type loop[S any] struct {
	ctx        context.Context
	pool       *pool
	n          int64
	newScratch func() S
	do         func(S, int) error

	next      atomic.Int64
	failure   atomic.Pointer[failure]
	recruits  sync.WaitGroup
	working   atomic.Int64 // the recruits that have begun and not ended
	recruited atomic.Bool
}

func (l *loop[S]) help() {
	l.working.Add(1)
	defer l.working.Add(-1)
	defer l.recruits.Done()
	l.work(true)
}

func (l *loop[S]) work(isRecruit bool) {
	scratch := l.newScratch()
	for l.failure.Load() == nil && l.ctx.Err() == nil {
		i := l.next.Add(1) - 1
		if i >= l.n {
			break
		}
		if i+1 < l.n && l.pool.recruit() {
			l.recruited.Store(true)
			l.recruits.Add(1)
			l.pool.start(l.help)
		}
		if err := l.do(scratch, int(i)); err != nil {
			l.fail(&failure{i, err})
		}
		if isRecruit && l.pool.retire() {
			return
		}
	}
	if isRecruit {
		l.pool.idle.Add(1)
	}
}

// fail keeps the lowest item's error, so that the message does not depend on the worker count.
func (l *loop[S]) fail(f *failure) {
	for {
		old := l.failure.Load()
		if old != nil && old.item < f.item || l.failure.CompareAndSwap(old, f) {
			return
		}
	}
}
