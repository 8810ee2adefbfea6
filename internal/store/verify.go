package store

import (
	"context"
	"errors"
	"os"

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
		err := file.verify()
		if damaged[i] = errors.Is(err, errDamaged); damaged[i] {
			if file.packed() {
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

func (f *cacheFile) verify() error {
	if !f.packed() {
		file, err := openMatching(OS{}, f.path, f.digest, sumFile)
		if err != nil {
			return err
		}
		return file.Close()
	}
	p, err := readPack(OS{}, f.path)
	if err != nil {
		return err
	}
	defer p.Close()
	_, err = p.verify(verifyInPieces)
	return err
}
