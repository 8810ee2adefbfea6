package parallel

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
)

func TestNestedLoopsVisitEachItemOnceAndReturnTheirWorkers(t *testing.T) {
	for _, workers := range []int{1, 2, 8} {
		ctx := WithWorkers(t.Context(), workers)
		var visits [20][50]atomic.Int32
		err := For(ctx, len(visits), func(i int) error {
			return Ranges(ctx, len(visits[i]), 7, func(lo, hi int) error {
				for j := lo; j < hi; j++ {
					visits[i][j].Add(1)
					runtime.Gosched()
				}
				return nil
			})
		})
		for i := range visits {
			for j := range visits[i] {
				if n := visits[i][j].Load(); n != 1 || err != nil {
					t.Fatalf("%d workers: item %d,%d ran %d times; error %v", workers, i, j, n, err)
				}
			}
		}
		if idle := boundOf(ctx).idle.Load(); idle != int64(workers-1) {
			t.Errorf("%d of %d workers are idle afterwards", idle, workers-1)
		}
	}
}

func TestALoopUsesAllItsWorkersAndNoMore(t *testing.T) {
	const workers = 3
	var together sync.WaitGroup
	together.Add(workers)
	var running atomic.Int32
	err := For(WithWorkers(t.Context(), workers), 200, func(i int) error {
		defer running.Add(-1)
		if n := running.Add(1); n > workers {
			return fmt.Errorf("%d items ran at once", n)
		}
		if i < workers { // never returns unless all three are running
			together.Done()
			together.Wait()
		}
		runtime.Gosched()
		return nil
	})
	if err != nil {
		t.Error(err)
	}
}

func TestTheLowestFailureWins(t *testing.T) {
	laterFailed := make(chan struct{})
	err := For(WithWorkers(t.Context(), 2), 100, func(i int) error {
		switch i {
		case 0:
			<-laterFailed
		case 1:
			defer close(laterFailed)
		}
		return fmt.Errorf("item %d", i)
	})
	if err == nil || err.Error() != "item 0" {
		t.Errorf("got %v", err)
	}
}

func TestCancellingStopsALoop(t *testing.T) {
	ctx, cancel := context.WithCancel(WithWorkers(t.Context(), 1))
	ran := 0
	err := For(ctx, 100, func(int) error { ran++; cancel(); return nil })
	if ran != 1 || !errors.Is(err, context.Canceled) {
		t.Errorf("ran %d items and returned %v", ran, err)
	}
}

func TestMemoComputesOnceAndDropsCancelledWork(t *testing.T) {
	var memo Memo[int, int]
	cancelled, cancel := context.WithCancel(t.Context())
	if _, err := memo.Get(cancelled, 1, func() (int, error) { cancel(); return -1, nil }); err == nil {
		t.Error("a value that was cut short came back with no error")
	}
	ctx := WithWorkers(t.Context(), 4)
	var computed atomic.Int32
	err := For(ctx, 100, func(i int) error {
		got, err := memo.Get(ctx, i%2, func() (int, error) { computed.Add(1); return i % 2, nil })
		if got != i%2 {
			return fmt.Errorf("key %d has the value %d", i%2, got)
		}
		return err
	})
	if err != nil || computed.Load() != 2 {
		t.Errorf("computed %d values for 2 keys; error %v", computed.Load(), err)
	}
}
