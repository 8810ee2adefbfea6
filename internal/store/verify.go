package store

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"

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
	err = parallel.For(ctx, len(found.files), func(i int) error {
		err := found.files[i].verify()
		if damaged[i] = errors.Is(err, errDamaged); damaged[i] {
			found.files[i].salvage(artifacts)
			err = OS{}.Remove(found.files[i].path)
		}
		if errors.Is(err, fs.ErrNotExist) {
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

func (f cacheFile) verify() error {
	file, err := openMatching(OS{}, f.path, f.digest, func(file File, size int64) (Digest, error) {
		if f.kind != pack {
			return sumFile(file, size)
		}
		_, entries, err := readDirectory(file, size, f.fileName)
		for _, e := range entries {
			if _, err := e.read(file); err != nil {
				return Digest{}, err
			}
		}
		return f.digest, err
	})
	if err != nil {
		return err
	}
	return file.Close()
}

// salvage copies a damaged pack's sound entries to a new one. What it cannot read or write is recomputed later.
func (f cacheFile) salvage(artifacts string) {
	if f.kind != pack {
		return
	}
	file, size, err := openSized(OS{}, f.path)
	if err != nil {
		return
	}
	defer file.Close()
	dataset, entries, _ := readDirectory(file, size, f.fileName)
	s := Open(artifacts, Options{Dataset: dataset})
	defer s.Close()
	scope := s.listScope(filepath.Dir(f.path))
	defer scope.close()
	for _, e := range entries {
		if data, err := e.read(file); err == nil {
			scope.Put(f.stage, e.key, e.label, data)
		}
	}
}
