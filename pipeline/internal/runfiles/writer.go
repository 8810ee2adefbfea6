package runfiles

import (
	"context"
	"io"
	"maps"
	"os"
	"path/filepath"
	"sync"

	"example.com/runpipe/internal/atomicfile"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/pipeline/internal/config"
)

// Writer writes the files of a run's folder, and then their record. Many goroutines may write at once.
type Writer struct {
	before *Record
	warn   func(string)
	unlock func()

	mu    sync.Mutex
	files map[string]atomicfile.Digest
}

// Lock waits until no other run is claiming the folder or writing in it, which never takes long.
func Lock(folder string) (unlock func()) {
	unlock, _ = atomicfile.Lock(context.Background(), filepath.Join(folder, RecordFile))
	return unlock
}

// NewWriter waits until no other run is writing in the folder. The caller closes the Writer.
func NewWriter(folder string, warn func(string)) (*Writer, error) {
	unlock := Lock(folder)
	if err := Mark(folder); err != nil {
		unlock()
		return nil, err
	}
	return &Writer{before: Read(folder), warn: warn, unlock: unlock, files: map[string]atomicfile.Digest{}}, nil
}

// Close lets other runs write in the folder. Without [Writer.Finish], the folder stays unfinished.
func (w *Writer) Close() { w.unlock() }

// Write replaces a file with what fill writes. Its name is its path in the folder, with slashes.
func (w *Writer) Write(name string, fill func(io.Writer) error) error {
	path := w.before.Path(name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if !w.before.Owns(name) {
		if err := atomicfile.SetAside(path, w.warn); err != nil {
			return err
		}
	}
	if err := atomicfile.Append(w.before.Path(Unfinished), "\n"+begunPrefix+name); err != nil {
		return err
	}
	var digest atomicfile.Digest
	if err := atomicfile.Write(path, atomicfile.Digesting(&digest, fill)); err != nil {
		return err
	}
	w.add(name, digest)
	return nil
}

// WriteBytes is [Writer.Write] for a file in memory. It leaves an equal file alone, since replacing one makes some file systems flush it.
func (w *Writer) WriteBytes(name string, data []byte) error {
	if w.Keep(map[string]atomicfile.Digest{name: atomicfile.DigestOf(data)}) {
		return nil
	}
	return w.Write(name, atomicfile.Bytes(data))
}

// Files returns the digests of the files that w has written, by their names.
func (w *Writer) Files() map[string]atomicfile.Digest {
	w.mu.Lock()
	defer w.mu.Unlock()
	return maps.Clone(w.files)
}

// Keep reports whether the folder has all these files already. If so, they count as written.
func (w *Writer) Keep(files map[string]atomicfile.Digest) bool {
	for name, digest := range files {
		if !digest.Matches(w.before.Path(name)) {
			return false
		}
	}
	for name, digest := range files {
		w.add(name, digest)
	}
	return true
}

func (w *Writer) add(name string, digest atomicfile.Digest) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.files[name] = digest
}

// Finish removes the earlier runs' files that this run of e did not write again, writes the record, and takes away the marks.
func (w *Writer) Finish(e config.Experiment, people []store.Person) error {
	for _, name := range w.before.Names() {
		if w.files[name] == "" && w.before.Owns(name) {
			if err := atomicfile.Remove(w.before.Path(name)); err != nil {
				return err
			}
		}
	}
	data, err := encodeRecord(w.files, people)
	if err != nil {
		return err
	}
	if err := atomicfile.Write(w.before.Path(RecordFile), atomicfile.Bytes(data)); err != nil {
		return err
	}
	for _, mark := range slice.Filter(nameMarks(e), exists) {
		if err := atomicfile.Remove(mark); err != nil {
			return err
		}
	}
	return atomicfile.Remove(w.before.Path(Unfinished))
}
