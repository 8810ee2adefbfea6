package main

import (
	"os"
	"runtime"
	"runtime/debug"

	"example.com/runpipe/pipeline"
)

// tuneRuntime holds the Go runtime to the experiment's memory and workers. These settings
// are the whole process's, so they belong to the program and not to package pipeline.
func tuneRuntime(e pipeline.Experiment) error {
	budget, err := e.MemoryBudget()
	if err != nil {
		return err
	}
	if budget >= 2*hugeHeapBytes && os.Getenv("GOGC") == "" && !limitsAddressSpace() {
		prepareHeap()
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		const programBytes = 28 << 20                          // its code, which the limit does not count
		spare := max(budget/20*3, min(programBytes, budget/2)) // in a large budget, this is mostly for overshoot
		debug.SetMemoryLimit(budget - spare)
	}
	if e.Workers > 0 && e.Workers < runtime.GOMAXPROCS(0) {
		runtime.GOMAXPROCS(e.Workers)
	}
	return nil
}

const (
	// The heap is mostly matrices, which cost nothing to mark, so collecting sooner than Go would is cheaper than fresh memory.
	gcPercent     = 40
	ballastBytes  = 70 << 20
	hugeHeapBytes = 512 << 20
)

// ballast is never touched, so it takes no memory. The collector counts it as live, and so
// does not run each time that a small heap doubles.
var ballast []byte

// prepareHeap removes two costs that are together a third of a short run: early collections,
// and a page fault for each 4 KiB of fresh memory. For the second, it marks a block for huge
// pages and gives it back untouched, so that the heap grows into it.
func prepareHeap() {
	debug.SetGCPercent(-1)
	defer debug.SetGCPercent(gcPercent)
	ballast = make([]byte, ballastBytes)
	adviseHugePages(make([]byte, hugeHeapBytes))
	runtime.GC()
	runtime.KeepAlive(ballast)
}
