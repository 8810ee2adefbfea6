// Package store is the content-addressed cache. docs/cache.md gives its layout and invariants.
//
// A file is written under a temporary name and renamed; its final name holds its digest, which
// every read checks. So a reader sees a whole, correct entry or none, without locks or fsync.
package store

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"example.com/runpipe/internal/openfiles"
)

const (
	// folder carries the format version: a new format gets a new folder and never reads this one.
	folder     = "cache-v1"
	tempFolder = "tmp"
	tempPrefix = "runpipe-"
	lockName   = "writers.lock"
	tagName    = "CACHEDIR.TAG"
	// tag asks backup tools to pass over the folder; see https://bford.info/cachedir/.
	tag = "Signature: 8a477f597d28d172789f06886806bc55\n"
)

// Dir returns the cache's folder under an artifacts folder.
func Dir(artifacts string) string { return filepath.Join(artifacts, folder) }

// Options says how a run uses the cache.
type Options struct {
	Dataset  string       // the name that new entries are listed under
	ReadOnly bool         // change nothing, not even damaged files or times of use
	Warn     func(string) // told of each damaged file; may be nil
	FS       FS           // nil means OS
}

// Store is one run's view of a cache that other processes may be using too.
// A failure to write is not fatal: the entry is merely not kept, and [Store.Err] says why.
type Store struct {
	Options
	dir  string
	lock *flock.Flock

	mu       sync.Mutex
	scopes   map[Key]*Scope
	kept     []File // segments that stay open until Close
	used     map[string]bool
	writeErr error
}

// Open returns the cache under an artifacts folder, creating it if need be.
func Open(artifacts string, o Options) *Store {
	s := newStore(artifacts, o)
	revalidate(artifacts)
	revalidate(s.dir)
	if !o.ReadOnly {
		s.noteFailure(s.create(artifacts))
		// The shared lock only tells gc that temporary files and empty folders have a live owner.
		// Nothing else rests on it, so a file system without locks will do.
		s.lock = flock.New(filepath.Join(s.dir, tempFolder, lockName))
		_ = s.lock.RLock()
	}
	return s
}

func newStore(artifacts string, o Options) *Store {
	if o.FS == nil {
		o.FS = OS{}
	}
	return &Store{Options: o, dir: Dir(artifacts), scopes: map[Key]*Scope{}, used: map[string]bool{}}
}

func (s *Store) create(artifacts string) error {
	temp := filepath.Join(s.dir, tempFolder)
	if _, err := os.Stat(temp); err == nil {
		return nil
	}
	// The temporary folder comes last: until it is there, every run does all this again.
	if err := cmp.Or(MakePrivate(artifacts), s.FS.MkdirAll(s.dir), ignoreInGit(s.dir)); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(s.dir, tagName), []byte(tag), 0o600); err != nil {
		return err
	}
	return s.FS.MkdirAll(temp)
}

// Flush writes the entries that are still in memory.
func (s *Store) Flush() {
	for _, scope := range s.openScopes() {
		scope.flush()
	}
}

// Close flushes the store, marks the files that it used, and lets go of it.
func (s *Store) Close() {
	for _, scope := range s.openScopes() {
		scope.close()
	}
	for _, file := range s.kept {
		file.Close()
		openfiles.Release()
	}
	s.kept = nil
	if s.ReadOnly {
		return
	}
	now := time.Now()
	for path := range s.used {
		_ = os.Chtimes(path, now, now) // the time of use only orders gc's choices
	}
	_ = s.lock.Close()
}

func (s *Store) openScopes() []*Scope {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Values(s.scopes))
}

// Err returns the first failure to write to the cache.
func (s *Store) Err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.writeErr
}

func (s *Store) noteFailure(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err == nil || s.writeErr != nil {
		return
	}
	fix := "check that it is a folder that you may write to"
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		fix = "free some space, as with `runpipe cache gc --max-size SIZE`"
	}
	s.writeErr = fmt.Errorf("cannot write to the cache %s (%w); %s, or choose another folder with --artifacts DIR", s.dir, withoutPath(err), fix)
}

func (s *Store) markUsed(path string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.used[path] = true
}

// keepOpen takes over a file until the store is closed, if the limit on open files leaves room.
func (s *Store) keepOpen(file File) bool {
	if !openfiles.Keep() {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.kept = append(s.kept, file)
	return true
}

// Now returns the earlier of this host's time and the file system's, which may be a server's.
func (s *Store) Now() time.Time {
	now := time.Now()
	if s.ReadOnly {
		return now
	}
	file, err := s.createTemp()
	if err != nil {
		return now
	}
	defer s.FS.Remove(file.Name()) //nolint:errcheck // gc clears what is left
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.ModTime().Before(now) {
		return info.ModTime()
	}
	return now
}

// TempDir returns the cache's folder for temporary files, which lies on a disk that has room for
// a dataset, as the system's may not. It returns "" if the cache cannot be written.
func (s *Store) TempDir() string {
	if s.ReadOnly || s.Err() != nil {
		return ""
	}
	return filepath.Join(s.dir, tempFolder)
}

func (s *Store) createTemp() (File, error) {
	return s.FS.CreateTemp(filepath.Join(s.dir, tempFolder), tempPrefix+"*.tmp")
}

var errReadOnly = errors.New("the cache is open for reading only")

// publish fills a temporary file, and moves it into dir under the name that fill returns.
func (s *Store) publish(dir string, fill func(File) (fileName, error)) (name fileName, err error) {
	if s.ReadOnly {
		return name, errReadOnly
	}
	defer func() { s.noteFailure(err) }()
	file, err := s.createTemp()
	if err != nil {
		return name, err
	}
	name, err = fill(file)
	if err = errors.Join(err, file.Close()); err == nil {
		err = s.moveInto(dir, file.Name(), name)
	}
	if err != nil {
		_ = s.FS.Remove(file.Name())
	}
	return name, err
}

func (s *Store) moveInto(dir, temp string, name fileName) error {
	path := filepath.Join(dir, name.String())
	err := s.FS.Rename(temp, path)
	if vanished(err) { // the folder is new
		if err = s.FS.MkdirAll(dir); err == nil {
			err = s.FS.Rename(temp, path)
		}
	}
	if errors.Is(err, fs.ErrExist) { // the name holds the digest, so that file is as good as this one
		s.markUsed(path)
		_ = s.FS.Remove(temp)
		return nil
	}
	return err
}

var errDamaged = errors.New("its content does not match its digest")

// discard reports a file that could not be read, and removes it so that it is reported once.
// A file that has gone is no fault: gc may run at any time.
func (s *Store) discard(path string, cause error) {
	if vanished(cause) {
		return
	}
	problem := fmt.Sprintf("cannot be read (%v)", withoutPath(cause))
	if errors.Is(cause, errDamaged) {
		problem = fmt.Sprintf("is damaged (%v)", cause)
		if !s.ReadOnly {
			_ = s.FS.Remove(path)
		}
	}
	if s.Warn != nil {
		s.Warn(fmt.Sprintf("The cache file %s %s. What is needed of it is recomputed.", path, problem))
	}
}

// withoutPath returns the system's reason for a failure, without the long name of the cache's file.
func withoutPath(err error) error {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno
	}
	return err
}
