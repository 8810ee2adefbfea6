package parallel

import (
	"context"
	"sync"
)

// Lazy is a value that its first user computes. The others wait, and meanwhile lend their
// workers to the computation. The zero value is ready to use.
type Lazy[T any] struct {
	mu    sync.Mutex
	done  bool
	value T
	err   error
}

// Get returns the value, calling compute if no one has. A computation that ctx cut short is not kept.
func (l *Lazy[T]) Get(ctx context.Context, compute func() (T, error)) (T, error) {
	if !l.mu.TryLock() {
		Blocked(ctx, l.mu.Lock)
	}
	defer l.mu.Unlock()
	if !l.done {
		value, err := compute()
		if ctx.Err() != nil {
			var zero T
			return zero, ctx.Err()
		}
		l.value, l.err, l.done = value, err, true
	}
	return l.value, l.err
}

// Memo holds a [Lazy] value for each key. The zero value is ready to use.
type Memo[K comparable, T any] struct {
	mu     sync.Mutex
	values map[K]*Lazy[T]
}

// Get returns key's value, calling compute if no one has.
func (m *Memo[K, T]) Get(ctx context.Context, key K, compute func() (T, error)) (T, error) {
	m.mu.Lock()
	lazy := m.values[key]
	if lazy == nil {
		if m.values == nil {
			m.values = map[K]*Lazy[T]{}
		}
		lazy = new(Lazy[T])
		m.values[key] = lazy
	}
	m.mu.Unlock()
	return lazy.Get(ctx, compute)
}
