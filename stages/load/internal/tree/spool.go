package tree

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"

	"github.com/klauspost/compress/gzip"

	"example.com/runpipe/internal/scratch"
	"example.com/runpipe/stages/load/internal/words"
)

// spool is a compressed tar, inflated into a temporary file so that its members can be read in any order.
// It is inflated only as far as it is read, so a run that finds everything in its cache never makes the file.
type spool struct {
	lifetime context.Context // whose end stops the inflating
	archive  *Archive
	dir      string

	mu       sync.Mutex
	inflated io.Reader
	file     *scratch.File
	size     int64
	err      error // why the file grows no more: io.EOF if it is whole
}

// spoolError is a spool's error, which is already worded for the user.
type spoolError struct{ error }

func (e spoolError) Unwrap() error { return e.error }

func isWorded(err error) bool { return errors.As(err, new(spoolError)) }

func (s *spool) ReadAt(p []byte, offset int64) (int, error) {
	if err := s.growTo(offset + int64(len(p))); err != nil {
		return 0, spoolError{err}
	}
	return s.file.ReadAt(p, offset)
}

// growTo inflates the archive up to the given size, or to its end.
func (s *spool) growTo(size int64) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.size < size && s.err == nil {
		s.err = s.grow()
	}
	if s.size >= size || errors.Is(s.err, io.EOF) {
		return nil
	}
	return s.err
}

func (s *spool) grow() (err error) {
	const step = 1 << 20
	if err := s.lifetime.Err(); err != nil {
		return err
	}
	if err := s.archive.checkExpansion(float64(s.size)); err != nil {
		return err
	}
	if s.file == nil {
		packed := bufio.NewReaderSize(io.NewSectionReader(s.archive.file, 0, s.archive.size), step)
		if s.inflated, err = gzip.NewReader(packed); err != nil {
			return damagedTar(err)
		}
		if s.file, err = scratch.Create(s.dir); err != nil {
			return s.noRoom(err)
		}
	}
	n, err := io.CopyN(s.file, s.inflated, step)
	s.size += n
	switch failure, isOfAFile := errors.AsType[*fs.PathError](err); {
	case err == nil:
		return nil
	case errors.Is(err, io.EOF), errors.Is(err, gzip.ErrHeader): // what follows gzip's sum is padding, which it reports as a bad header
		return io.EOF
	case isOfAFile && failure.Path == s.file.Name():
		return s.noRoom(err)
	}
	return damagedTar(err)
}

func (s *spool) noRoom(err error) error {
	return fmt.Errorf("cannot inflate it in %s (%w); make room there, or unpack it and give the folder",
		cmp.Or(s.dir, os.TempDir()), words.Cause(err))
}

func (s *spool) close() {
	if s.file != nil {
		_ = s.file.Close() // its content is of no further use
	}
}
