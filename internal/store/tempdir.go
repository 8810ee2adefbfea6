package store

import "path/filepath"

// TempDir returns the cache's folder for temporary files, which lies on a disk that has room for
// a dataset, as the system's may not. It returns "" if the cache cannot be written.
func (s *Store) TempDir() string {
	if s.ReadOnly || s.Err() != nil {
		return ""
	}
	return filepath.Join(s.dir, tempFolder)
}
