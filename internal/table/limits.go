package table

import (
	"fmt"
	"runtime/debug"

	"github.com/apache/arrow-go/v18/arrow/memory"
)

// This file keeps a damaged or oversized table from bringing the program down.

func damaged(cause error) error { return fmt.Errorf("%w (%w)", errDamaged, cause) }

// survive calls read, and turns a panic into an error. That includes the fault of reading a mapped file that has shrunk.
func survive(read func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w (%v)", errDamaged, cause)
		}
	}()
	return read()
}

// cautiousAllocator panics, which can be survived, at a buffer far larger than the file could expand to.
type cautiousAllocator struct {
	memory.Allocator
	largest int64
}

func (p *part) allocator() cautiousAllocator {
	const anyFile, expansion, mostGrowth = 64 << 20, 256, 4 << 30
	size := int64(len(p.data))
	return cautiousAllocator{memory.NewGoAllocator(), min(anyFile+expansion*size, size+mostGrowth)}
}

func (a cautiousAllocator) Allocate(size int) []byte { return a.Allocator.Allocate(a.checked(size)) }

func (a cautiousAllocator) Reallocate(size int, b []byte) []byte {
	return a.Allocator.Reallocate(a.checked(size), b)
}

func (a cautiousAllocator) checked(size int) int {
	if int64(size) > a.largest {
		panic(fmt.Sprintf("a buffer claims %d bytes; if that is right, write the table uncompressed", size))
	}
	return size
}

// The limits on a table, with all its parts.
const (
	maxRows   = 20_000_000
	maxWidth  = 1 << 24
	maxValues = 1 << 34
)

// checkSize refuses a table that is past a limit. A reader calls it as soon as it knows the size.
func checkSize(rows, width int64) error {
	switch {
	case rows > maxRows:
		return fmt.Errorf("the table is past the limit of %d million rows; keep fewer", maxRows/1_000_000)
	case width > maxWidth || rows*width > maxValues:
		return fmt.Errorf("%d rows of %d values are past the limit of %d in a row and %d in all; keep fewer",
			rows, width, maxWidth, int64(maxValues))
	}
	return nil
}
