package runfiles

import (
	"maps"

	"example.com/runpipe/internal/atomicfile"
)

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
