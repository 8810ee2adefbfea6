package table

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"

	"example.com/runpipe/internal/scratch"
)

// keeper holds the bytes of a table's features or pictures: in memory as far as its allowance goes, and the rest
// on disk. There they stay in the user's own file if they lie in it as they are needed, and else go to a scratch file.
type keeper struct {
	allowance atomic.Int64
	scratch   func() (scratchFile, error)
	written   atomic.Int64 // to the scratch file
	original  *unchangedFile
}

func newKeeper(o ReadOptions) *keeper {
	k := &keeper{scratch: sync.OnceValues(func() (scratchFile, error) { return newScratchFile(o.Scratch) })}
	k.allowance.Store(cmp.Or(o.Memory, 8*maxValues))
	return k
}

// extent is a run of kept bytes.
type extent struct {
	data   []byte      // nil if they are on disk
	file   io.ReaderAt // which holds them at offset
	offset int64
}

// read returns size bytes from the given one on. They are put in *buf unless they are in memory already.
func (e *extent) read(from, size int, buf *[]byte) ([]byte, error) {
	if e.file == nil {
		return e.data[from : from+size], nil
	}
	data := resize(buf, size)
	_, err := e.file.ReadAt(data, e.offset+int64(from))
	return data, err
}

// resize returns so many unspecified items, in *buf, which it grows as needed.
func resize[T any](buf *[]T, length int) []T {
	if cap(*buf) < length {
		*buf = make([]T, length)
	}
	return (*buf)[:length]
}

// room returns space for so many bytes. It is new memory to keep, unless the allowance is used up: then it is in *buf.
func (k *keeper) room(size int, buf *[]byte) (data []byte, isKept bool) {
	if k.allowance.Add(-int64(size)) >= 0 {
		return make([]byte, size), true
	}
	return resize(buf, size), false
}

// keep copies data to memory or to the scratch file. Many goroutines may call it at once.
func (k *keeper) keep(data []byte) (extent, error) {
	if k.allowance.Add(-int64(len(data))) >= 0 {
		return extent{data: append([]byte{}, data...)}, nil
	}
	offset := k.written.Add(int64(len(data))) - int64(len(data))
	file, err := k.scratch()
	if err == nil {
		_, err = file.WriteAt(data, offset)
	}
	return extent{file: file, offset: offset}, err
}

// closeOriginalIfUnused closes the user's file if all its rows are in memory.
// A run may have a table for each of hundreds of folds, and could not keep so many files open.
func (k *keeper) closeOriginalIfUnused() {
	if k.original != nil && k.allowance.Load() >= 0 {
		_ = k.original.Close() // it was only read
		k.original = nil
	}
}

func (k *keeper) close() {
	if k.original != nil {
		_ = k.original.Close() // it was only read
	}
	if k.written.Load() > 0 {
		if file, err := k.scratch(); err == nil {
			_ = file.Close() // its content is no longer wanted
		}
	}
}

// scratchFile is a scratch file whose errors say what to do.
type scratchFile struct{ *scratch.File }

// newScratchFile falls back on the system's folder, since a read-only cache must not stop a run.
func newScratchFile(folder string) (scratchFile, error) {
	file, err := scratch.Create(folder)
	if err != nil {
		if file, err = scratch.Create(""); err != nil {
			return scratchFile{}, scratchError(err)
		}
	}
	return scratchFile{file}, nil
}

func (f scratchFile) WriteAt(data []byte, offset int64) (int, error) {
	n, err := f.File.WriteAt(data, offset)
	if err != nil {
		err = scratchError(err)
	}
	return n, err
}

func scratchError(err error) error {
	return fmt.Errorf("the table does not fit in memory, and a scratch file failed (%w); make room, or raise --memory", err)
}

// unchangedFile is a user's file that is read while a run goes on. The cache's keys stand for what
// it held when it was opened, so a read fails once it has been written to.
type unchangedFile struct {
	*os.File
	opened fs.FileInfo
}

// reopen returns a handle on p's file that outlives p.
func (p *part) reopen() (*unchangedFile, error) {
	opened, err := p.file.Stat()
	if err != nil {
		return nil, err
	}
	file, err := os.Open(p.path)
	return &unchangedFile{file, opened}, err
}

func (f *unchangedFile) ReadAt(data []byte, offset int64) (int, error) {
	n, err := f.File.ReadAt(data, offset)
	now, statErr := f.Stat()
	if statErr == nil && (now.Size() != f.opened.Size() || !now.ModTime().Equal(f.opened.ModTime())) {
		return n, fmt.Errorf("%s changed while it was in use; run again", f.Name())
	}
	return n, errors.Join(err, statErr)
}
