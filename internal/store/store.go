// Package store is the content-addressed cache. The manual gives its layout and invariants.
//
// Small entries share a file, which is called a pack. One [packWriter] fills packs and one [index] finds entries in them,
// under two kinds of key: a [StepIndex] goes by a step's key, and an [ImageIndex] by an image's content. A large entry, or a
// memo of what an earlier run saw, has a file of its own. Each [Version] of a dataset says which steps and images are its own.
//
// A file is written under a temporary name and renamed; its final name holds its digest, which
// every read checks. So a reader sees a whole, correct entry or none, without locks or fsync.
package store

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/gofrs/flock"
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

	open sync.Map // Its keys are the packs whose files stay open.

	mu       sync.Mutex
	steps    map[Key]*StepIndex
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
	return &Store{Options: o, dir: Dir(artifacts), steps: map[Key]*StepIndex{}, used: map[string]bool{}}
}

func (s *Store) create(artifacts string) error {
	temp := filepath.Join(s.dir, tempFolder)
	if _, err := os.Stat(temp); err == nil {
		return nil
	}
	// The temporary folder comes last: until it is there, every run does all this again.
	if err := MakePrivate(artifacts); err != nil {
		return err
	}
	if err := s.FS.MkdirAll(s.dir); err != nil {
		return err
	}
	if err := ignoreInGit(s.dir); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(s.dir, tagName), []byte(tag), 0o600); err != nil {
		return err
	}
	return s.FS.MkdirAll(temp)
}

// Flush writes the entries that are still in memory.
func (s *Store) Flush() {
	s.mu.Lock()
	indexes := slices.Collect(maps.Values(s.steps))
	s.mu.Unlock()
	for _, x := range indexes {
		x.flush()
	}
}

// Close flushes the store, marks the files that it used, and lets go of it.
func (s *Store) Close() {
	s.Flush()
	for p := range s.open.Range {
		p.(*pack).close()
	}
	if s.ReadOnly {
		return
	}
	now := time.Now()
	for path := range s.used {
		_ = os.Chtimes(path, now, now) // the time of use only orders gc's choices
	}
	_ = s.lock.Close()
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
	s.writeErr = fmt.Errorf("cannot write to the cache %s (%w); %s, or choose another folder with --artifacts DIR",
		s.dir, withoutPath(err), fix)
}

func (s *Store) markUsed(path string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.used[path] = true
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

// publish fills a temporary file, and moves it into dir under a name that fill may complete.
// If that name is taken, the file is not new. The name holds the digest, so the one that is there is as good.
func (s *Store) publish(dir string, name *fileName, fill func(io.Writer) error) (isNew bool, err error) {
	if s.ReadOnly {
		return false, errReadOnly
	}
	defer func() { s.noteFailure(err) }()
	file, err := s.createTemp()
	if err != nil {
		return false, err
	}
	err = fill(file)
	err = errors.Join(err, file.Close())
	path := filepath.Join(dir, name.String())
	if err == nil {
		err = s.move(file.Name(), path)
	}
	if err == nil {
		return true, nil
	}
	_ = s.FS.Remove(file.Name())
	if errors.Is(err, fs.ErrExist) {
		s.markUsed(path)
		return false, nil
	}
	return false, err
}

// move renames a file, and makes the new name's folder if need be.
func (s *Store) move(from, to string) error {
	if err := s.FS.Rename(from, to); !vanished(err) {
		return err
	}
	if err := s.FS.MkdirAll(filepath.Dir(to)); err != nil {
		return err
	}
	return s.FS.Rename(from, to)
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
