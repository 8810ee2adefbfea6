package load

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/klauspost/compress/gzip"
)

// spool is a compressed tar, inflated into a temporary file so that its members can be read in any order.
// The file is made once, when it is first needed: a run that finds everything in its cache never makes it.
type spool struct {
	lifetime context.Context // whose end stops the inflating
	archive  *archive
	dir      string

	once sync.Once
	file *os.File
	err  error

	// These serve only while the file is being filled.
	inflated io.Reader
	out      *bufio.Writer
	written  int64
	ended    bool // the whole stream has been inflated, and its sum is right
}

// spoolError says why the temporary file cannot grow, which is no damage to the archive.
type spoolError struct{ error }

func (e spoolError) Unwrap() error { return e.error }

func (s *spool) failed(err error) error {
	return spoolError{fmt.Errorf("cannot inflate it in %s (%w); make room there, or unpack it and give the folder", cmp.Or(s.dir, os.TempDir()), cause(err))}
}

// fill inflates the archive, unless that has been done, and lets scan read the stream as it passes.
func (s *spool) fill(scan func(positioned) error) error {
	s.once.Do(func() { s.err = s.inflate(scan) })
	return s.err
}

func (s *spool) inflate(scan func(positioned) error) (err error) {
	const bufferBytes = 1 << 20
	if s.inflated, err = gzip.NewReader(bufio.NewReaderSize(io.NewSectionReader(s.archive.file, 0, s.archive.size), bufferBytes)); err != nil {
		return damagedTar(err)
	}
	if s.file, err = os.CreateTemp(s.dir, "runpipe-*.tar"); err != nil {
		return s.failed(err)
	}
	_ = os.Remove(s.file.Name()) // so that even a killed run leaves nothing behind; Windows refuses, and close tries again
	s.out = bufio.NewWriterSize(s.file, bufferBytes)
	if err := scan(s); err != nil {
		return err
	}
	// gzip checks its sum at the very end. What follows that is padding, which it reports as a bad header.
	if _, err := io.Copy(io.Discard, s); err != nil && !errors.Is(err, gzip.ErrHeader) {
		return damagedTar(err)
	}
	if err := s.out.Flush(); err != nil {
		return s.failed(err)
	}
	return nil
}

// Read passes on the next inflated bytes, and keeps them in the file.
func (s *spool) Read(p []byte) (int, error) {
	if err := s.lifetime.Err(); err != nil {
		return 0, spoolError{err}
	}
	n, err := s.inflated.Read(p)
	if _, err := s.out.Write(p[:n]); err != nil {
		return 0, s.failed(err)
	}
	if s.written += int64(n); s.written > s.archive.limit() {
		return 0, spoolError{s.archive.checkExpansion(float64(s.written))}
	}
	s.ended = errors.Is(err, io.EOF)
	return n, err
}

func (s *spool) position() int64 { return s.written }

func (s *spool) ReadAt(p []byte, offset int64) (int, error) {
	if err := s.fill(func(positioned) error { return nil }); err != nil {
		return 0, err
	}
	return s.file.ReadAt(p, offset)
}

func (s *spool) close() {
	if s.file != nil {
		_, _ = s.file.Close(), os.Remove(s.file.Name()) // its content is of no further use
	}
}
