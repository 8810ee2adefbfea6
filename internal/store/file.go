package store

import (
	"bytes"
	"io"
	"maps"
	"path/filepath"
	"slices"

	"github.com/zeebo/xxh3"
)

// listFiles returns the files in a folder that hold one entry each.
func (s *Store) listFiles(dir string) map[Key][]fileName {
	files := map[Key][]fileName{}
	listing, _ := s.FS.ReadDir(dir) // What cannot be listed is not cached.
	for _, item := range listing {
		if name, ok := parseFileName(item.Name()); ok && !name.isPack() && item.Type().IsRegular() {
			files[name.key] = append(files[name.key], name)
		}
	}
	return files
}

func (x *StepIndex) path(name fileName) string { return filepath.Join(x.dir, name.String()) }

// HasFile reports whether key has a file of its own, and counts that as a use. It does not check the content.
func (x *StepIndex) HasFile(key Key) bool {
	name, ok := x.findFile(key)
	if ok {
		x.store.markUsed(x.path(name))
	}
	return ok
}

// FileKeys lists the keys that have files of their own.
func (x *StepIndex) FileKeys() []Key {
	x.mu.Lock()
	defer x.mu.Unlock()
	return slices.SortedFunc(maps.Keys(x.files), func(a, b Key) int { return bytes.Compare(a[:], b[:]) })
}

func (x *StepIndex) findFile(key Key) (fileName, bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if names := x.files[key]; len(names) > 0 {
		return names[0], true
	}
	return fileName{}, false
}

// PutFile stores what write produces as key's own file, in place of any that it had. It reports whether it could.
func (x *StepIndex) PutFile(stage string, key Key, kind Kind, write func(io.Writer) error) bool {
	name := fileName{stage: stage, key: key, kind: kind}
	_, err := x.store.publish(x.dir, &name, func(file io.Writer) error {
		hash := xxh3.New()
		err := write(io.MultiWriter(file, hash))
		name.digest = hash.Sum128().Bytes()
		return err
	})
	if err != nil {
		return false
	}
	x.mu.Lock()
	older := x.files[key]
	x.files[key] = []fileName{name}
	x.mu.Unlock()
	for _, old := range older {
		if old != name {
			_ = x.store.FS.Remove(x.path(old))
		}
	}
	return true
}

// WriteFile is [StepIndex.PutFile] for content that is already in memory.
func (x *StepIndex) WriteFile(stage string, key Key, kind Kind, data []byte) bool {
	return x.PutFile(stage, key, kind, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// ReadFile returns the verified content of key's file.
func (x *StepIndex) ReadFile(key Key) ([]byte, bool) {
	for {
		name, ok := x.findFile(key)
		if !ok {
			return nil, false
		}
		data, err := x.readWhole(name)
		if err == nil {
			x.store.markUsed(x.path(name))
			return data, true
		}
		if x.forgetFile(name) {
			x.store.discard(x.path(name), err)
		}
	}
}

func (x *StepIndex) readWhole(name fileName) ([]byte, error) {
	file, size, err := openSized(x.store.FS, x.path(name))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data := make([]byte, size)
	if err := readFully(file, data, 0); err != nil {
		return nil, err
	}
	if Sum(data) != name.digest {
		return nil, errDamaged
	}
	return data, nil
}

// forgetFile reports whether name was still listed: of several readers that fail, one reports it.
func (x *StepIndex) forgetFile(name fileName) bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	names := x.files[name.key]
	i := slices.Index(names, name)
	if i >= 0 {
		x.files[name.key] = slices.Delete(names, i, i+1)
	}
	return i >= 0
}

func openSized(fsys FS, path string) (File, int64, error) {
	file, err := fsys.Open(path)
	if err != nil {
		return nil, 0, err
	}
	info, err := file.Stat()
	if err != nil {
		file.Close()
		return nil, 0, err
	}
	return file, info.Size(), nil
}
