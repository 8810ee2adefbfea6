// Package parallel runs the stages' workers. Each loop is an [errgroup.Group], and all loops share one bound, however they nest.
//
// A loop always runs on its caller, and recruits idle workers as it goes. So five folds
// on two workers run two at a time, and the last fold's inner loops get both.
package parallel

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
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
	l := loop[S]{ctx: ctx, bound: boundOf(ctx), n: int64(n), newScratch: newScratch, do: do}
	ownErr := l.work(false)
	var recruitErr error
	if l.recruited.Load() {
		Blocked(ctx, func() { recruitErr = l.recruits.Wait() })
	}
	if ownErr != nil || recruitErr != nil {
		return l.lowest.Load().err // not the first in time, which would depend on the number of workers
	}
	return ctx.Err()
}

// Ranges cuts [0, n) into runs of size items and calls do on each, as [For] does.
func Ranges(ctx context.Context, n, size int, do func(lo, hi int) error) error {
	return RangesWith(ctx, n, size, func(_ *struct{}, lo, hi int) error { return do(lo, hi) })
}

// RangesWith is [Ranges] with scratch space: each worker passes one S, which starts as zero, to all the runs that it takes.
func RangesWith[S any](ctx context.Context, n, size int, do func(scratch *S, lo, hi int) error) error {
	size = max(size, 1)
	return ForWith(ctx, (n+size-1)/size, func() *S { return new(S) }, func(scratch *S, i int) error {
		return do(scratch, i*size, min(n, (i+1)*size))
	})
}

type loop[S any] struct {
	ctx        context.Context
	bound      *bound
	n          int64
	newScratch func() S
	do         func(S, int) error

	next      atomic.Int64
	lowest    atomic.Pointer[failure]
	recruits  errgroup.Group
	recruited atomic.Bool
}

type failure struct {
	item int64
	err  error
}

// work takes one item after another, and before each recruits an idle worker for those that are left.
func (l *loop[S]) work(isRecruit bool) (err error) {
	scratch := l.newScratch()
	for l.lowest.Load() == nil && l.ctx.Err() == nil {
		i := l.next.Add(1) - 1
		if i >= l.n {
			break
		}
		if i+1 < l.n && l.bound.recruit() {
			l.recruited.Store(true)
			l.recruits.Go(func() error { return l.work(true) })
		}
		if err = l.do(scratch, int(i)); err != nil {
			l.fail(&failure{i, err})
		}
		if isRecruit && l.bound.retire() {
			return err
		}
	}
	if isRecruit {
		l.bound.idle.Add(1)
	}
	return err
}

// fail keeps f unless a lower item has failed.
func (l *loop[S]) fail(f *failure) {
	for {
		old := l.lowest.Load()
		if old != nil && old.item < f.item || l.lowest.CompareAndSwap(old, f) {
			return
		}
	}
}
