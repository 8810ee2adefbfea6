package store

import (
	"path/filepath"
	"sync"
	"time"
)

// Scope is one folder of the cache, holding entries that are wanted together, such as one
// dataset's. It is listed once, so a lookup costs no system call however large the cache is.
type Scope struct {
	store *Store
	dir   string

	mu      sync.Mutex
	files   map[Key][]fileName  // the entries that are files of their own
	unread  map[string][]string // by stage, the packs whose directories are not yet in entries
	entries map[Key]entry       // the entries in packs, written or pending
	pending map[string]*draft   // by stage
	handles map[string]File     // open packs
	timer   *time.Timer         // flushes pending; nil while it is empty

	flushing sync.Mutex // held throughout a flush, so that the next one waits for what the timer began
}

// Scope returns the folder with the given key.
func (s *Store) Scope(key Key) *Scope {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.scopes[key] == nil {
		s.scopes[key] = s.listScope(filepath.Join(s.dir, key.String()))
	}
	return s.scopes[key]
}

func (s *Store) listScope(dir string) *Scope {
	scope := &Scope{
		store: s, dir: dir,
		files: map[Key][]fileName{}, unread: map[string][]string{}, entries: map[Key]entry{},
		pending: map[string]*draft{}, handles: map[string]File{},
	}
	listing, _ := s.FS.ReadDir(dir) // what cannot be listed is not cached
	for _, item := range listing {
		switch name, ok := parseFileName(item.Name()); {
		case !ok || !item.Type().IsRegular():
		case name.packed():
			scope.unread[name.stage] = append(scope.unread[name.stage], item.Name())
		default:
			scope.files[name.key] = append(scope.files[name.key], name)
		}
	}
	return scope
}

func (s *Scope) path(name fileName) string { return filepath.Join(s.dir, name.String()) }

func (s *Scope) close() {
	s.flush()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closeHandles()
}
