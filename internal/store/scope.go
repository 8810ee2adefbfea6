package store

// Scope is another name for [StepIndex].
type Scope = StepIndex

// Scope is [Store.ByStep].
func (s *Store) Scope(key Key) *Scope { return s.ByStep(key) }
