// Package step is the one way in which work is looked up in the cache, computed, stored and counted.
// It knows nothing of faces: package plan says what the steps are.
package step

import (
	"cmp"
	"context"
	"sync/atomic"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/store"
)

// Step is one piece of work, whose value is a T.
//
// It promises that:
//   - the value depends on the Key alone, so a cached value and a fresh one are the same;
//   - it is computed at most once, however many goroutines ask for it;
//   - it is stored only if it was finished. Neither a failure nor work cut short reaches the cache.
//
// A step holds its value for as long as the step itself is held. So steps are cheap
// to make, and are made when they are needed and dropped to free their memory.
type Step[T any] struct {
	Cache *Cache
	Stage Stage
	Key   store.Key
	Label string // its settings, for listings of the cache
	// Inputs are the steps whose values Compute asks for. They are finished before it starts.
	Inputs  []Input
	Cost    Cost
	Compute func(context.Context) (T, error)
	// Form is how the value is stored. It is nil for a step that only lives in memory, and is not counted.
	Form *Form[T]
	// OnSurvey is for a step without a Form that stores and counts its value in parts, such as a row for each image.
	OnSurvey func(wanted bool)

	value                parallel.Lazy[T]
	counted, foundWanted atomic.Bool
}

// Input is a [Step] of any type.
type Input interface {
	Survey(wanted bool)
	finish(context.Context) error
}

// Cost is roughly what a step takes, worked out from shapes alone.
type Cost struct {
	Memory, Disk int64   // in bytes
	Work         float64 // in seconds on one core
}

// Form turns a value into its entry in the cache, and back.
type Form[T any] struct {
	// Encode may first put a large part of the value in a file of its own.
	Encode func(T) []byte
	// Decode fails if the entry, or a file that it rests on, cannot be used.
	Decode func(context.Context, []byte) (T, error)
	// HasFile, if set, reports whether the file that the entry rests on is still there.
	HasFile func() bool
}

// Cache is where one dataset's steps are stored, with the ledger that counts them.
type Cache struct {
	*store.StepIndex
	Ledger *Ledger
}

// Get returns the step's value: the one that it holds, or else the cache's, or else a fresh one, which it stores.
func (s *Step[T]) Get(ctx context.Context) (T, error) {
	return s.value.Get(ctx, func() (T, error) {
		if value, ok := s.Load(ctx); ok {
			return value, nil
		}
		value, err := s.compute(ctx)
		err = cmp.Or(ctx.Err(), err)
		if err == nil && s.Form != nil {
			s.Cache.Put(string(s.Stage), s.Key, s.Label, s.Form.Encode(value))
			s.Cache.Ledger.finish(s.Stage, s.Key, s.Cost)
		}
		return value, err
	})
}

func (s *Step[T]) finish(ctx context.Context) error {
	_, err := s.Get(ctx)
	return err
}

func (s *Step[T]) compute(ctx context.Context) (value T, err error) {
	for _, input := range s.Inputs {
		if err := input.finish(ctx); err != nil {
			return value, err
		}
	}
	if s.Stage != "" {
		s.Cache.Ledger.begin(s.Stage)
	}
	return s.Compute(ctx)
}

// Load returns the cache's value, if it has a sound one.
func (s *Step[T]) Load(ctx context.Context) (value T, ok bool) {
	if s.Form == nil {
		return value, false
	}
	data, ok := s.Cache.Get(string(s.Stage), s.Key)
	if !ok {
		return value, false
	}
	value, err := s.Form.Decode(ctx, data)
	if err == nil {
		s.Cache.Ledger.record(s.Stage, s.Key, false, s.Cost)
	}
	return value, err == nil
}

// Cached reports whether the cache seems to have the value, without reading it.
func (s *Step[T]) Cached() bool {
	return s.Form != nil && s.Cache.Has(string(s.Stage), s.Key) && (s.Form.HasFile == nil || s.Form.HasFile())
}

// Survey enters the step, and all that it rests on, in the ledger, and computes nothing. A step is entered as one
// to compute if its value is wanted and the cache lacks it. Only then are the values of its inputs wanted in turn.
func (s *Step[T]) Survey(wanted bool) {
	if s.counted.Swap(true) && (!wanted || s.foundWanted.Load()) {
		return
	}
	if wanted {
		s.foundWanted.Store(true)
	}
	missing := !s.Cached() && wanted
	if s.Form != nil {
		s.Cache.Ledger.record(s.Stage, s.Key, missing, s.Cost)
	} else if s.OnSurvey != nil {
		s.OnSurvey(wanted)
	}
	for _, input := range s.Inputs {
		input.Survey(missing)
	}
}
