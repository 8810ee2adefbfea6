package store

import (
	"bytes"
	"io"
	"maps"
	"slices"

	"github.com/zeebo/xxh3"
)

// HasFile reports whether key has a file of its own, and counts that as a use. It does not check the content.
func (s *Scope) HasFile(key Key) bool {
	name, ok := s.findFile(key)
	if ok {
		s.store.markUsed(s.path(name))
	}
	return ok
}

// FileKeys lists the keys that have files of their own.
func (s *Scope) FileKeys() []Key {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.SortedFunc(maps.Keys(s.files), func(a, b Key) int { return bytes.Compare(a[:], b[:]) })
}

func (s *Scope) findFile(key Key) (fileName, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if names := s.files[key]; len(names) > 0 {
		return names[0], true
	}
	return fileName{}, false
}

// PutFile stores what write produces as key's own file, in place of any that it had. It reports whether it could.
func (s *Scope) PutFile(stage string, key Key, kind Kind, write func(io.Writer) error) bool {
	name, err := s.store.publish(s.dir, func(file File) (fileName, error) {
		hash := xxh3.New()
		err := write(io.MultiWriter(file, hash))
		return fileName{stage, key, hash.Sum128().Bytes(), kind}, err
	})
	if err != nil {
		return false
	}
	s.mu.Lock()
	older := s.files[key]
	s.files[key] = []fileName{name}
	s.mu.Unlock()
	for _, old := range older {
		if old != name {
			_ = s.store.FS.Remove(s.path(old))
		}
	}
	return true
}

// WriteFile is [Scope.PutFile] for content that is already in memory.
func (s *Scope) WriteFile(stage string, key Key, kind Kind, data []byte) bool {
	return s.PutFile(stage, key, kind, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// ReadFile returns the verified content of key's file.
func (s *Scope) ReadFile(key Key) ([]byte, bool) {
	for {
		name, ok := s.findFile(key)
		if !ok {
			return nil, false
		}
		data, err := s.readWhole(name)
		if err == nil {
			s.store.markUsed(s.path(name))
			return data, true
		}
		if s.forgetFile(name) {
			s.store.discard(s.path(name), err)
		}
	}
}

func (s *Scope) readWhole(name fileName) ([]byte, error) {
	file, size, err := openSized(s.store.FS, s.path(name))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return entry{digest: name.digest, size: size}.read(file)
}

// forgetFile reports whether name was still listed: of several readers that fail, one reports it.
func (s *Scope) forgetFile(name fileName) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	names := s.files[name.key]
	i := slices.Index(names, name)
	if i >= 0 {
		s.files[name.key] = slices.Delete(names, i, i+1)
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
