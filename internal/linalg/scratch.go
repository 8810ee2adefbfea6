package linalg

import (
	"math/bits"
	"sync"
)

// spare holds released storage by its capacity. Fresh memory costs a small problem as much as its arithmetic.
var spare struct {
	sync.Mutex
	pools map[int]*sync.Pool // of *[]float64
}

// spareFor returns the pool whose storage suits n values, and its capacity. Small capacities are powers
// of two, so that many shapes share them; large ones waste at most a sixteenth.
func spareFor(n int) (pool *sync.Pool, capacity int) {
	const largeBits = 20
	step := 1 << bits.Len(uint(max(n, 1)-1))
	if step > 1<<largeBits {
		step /= 32
	}
	capacity = step * ceilDiv(n, step)
	spare.Lock()
	defer spare.Unlock()
	if spare.pools == nil {
		spare.pools = map[int]*sync.Pool{}
	}
	if spare.pools[capacity] == nil {
		spare.pools[capacity] = new(sync.Pool)
	}
	return spare.pools[capacity], capacity
}

// Borrow returns a rows x cols matrix of unspecified values, as scratch space. The package that borrows it may [Release] it,
// but need not. It must never release one that it has handed to another package to keep.
func Borrow(rows, cols int) Matrix {
	pool, capacity := spareFor(rows * cols)
	if data, ok := pool.Get().(*[]float64); ok {
		return Wrap(rows, cols, *data)
	}
	return Wrap(rows, cols, make([]float64, capacity))
}

// Zeros is [Borrow] for a matrix of zeros.
func Zeros(rows, cols int) Matrix {
	m := Borrow(rows, cols)
	clear(m.Data)
	return m
}

// Release lets [Borrow] reuse m's storage. Nothing may use it afterwards, through m or through any other view.
func Release(m Matrix) {
	data := m.Data
	if pool, capacity := spareFor(cap(data)); capacity == cap(data) {
		pool.Put(&data)
	}
}
