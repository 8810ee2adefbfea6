package store

import (
	"context"
	"errors"
	"io"
	"math"
	"os"

	"github.com/zeebo/xxh3"

	"example.com/runpipe/internal/parallel"
)

// Audit is what [Verify] found.
type Audit struct {
	Files   int      `json:"files"`
	Bytes   int64    `json:"bytes"`
	Damaged []string `json:"damaged"` // removed, so that runs recompute them
	Foreign []string `json:"foreign"` // not runpipe's: never read, never removed
}

// Verify checks every digest in the cache, and removes the files that fail. A pack's sound entries are kept.
func Verify(ctx context.Context, artifacts string) (*Audit, error) {
	found, err := takeInventory(artifacts)
	if err != nil {
		return nil, err
	}
	damaged := make([]bool, len(found.files))
	writer := newStore(artifacts, Options{})
	err = parallel.For(ctx, len(found.files), func(i int) error {
		file := found.files[i]
		err := file.verify(writer)
		damaged[i] = errors.Is(err, errDamaged)
		if damaged[i] {
			if file.isPack() {
				writer.salvage(file.path, err)
			}
			err = os.Remove(file.path)
		}
		if vanished(err) {
			return nil
		}
		return err
	})
	audit := &Audit{Files: len(found.files), Damaged: []string{}, Foreign: append([]string{}, found.foreign...)}
	for i, file := range found.files {
		audit.Bytes += file.size
		if damaged[i] {
			audit.Damaged = append(audit.Damaged, file.path)
		}
	}
	return audit, err
}

func (f *cacheFile) verify(s *Store) error {
	if !f.isPack() {
		return f.verifyWhole()
	}
	p, _, err := s.readPack(f.path)
	if err != nil {
		return err
	}
	defer p.close()
	return p.verify()
}

// verifyWhole checks a file of one entry, without holding it in memory.
func (f *cacheFile) verifyWhole() error {
	file, err := OS{}.Open(f.path)
	if err != nil {
		return err
	}
	defer file.Close()
	hash := xxh3.New()
	if _, err := io.Copy(hash, io.NewSectionReader(file, 0, math.MaxInt64)); err != nil || hash.Sum128().Bytes() == f.digest {
		return err
	}
	return errDamaged
}
