package load

import "path/filepath"

// ReadFile returns the bytes of one image file for [Decode], within the limit that a dataset's files have.
// Its error does not name the file.
func ReadFile(path string) ([]byte, error) {
	data, err := readWhole(disk(filepath.Dir(path)), filepath.Base(path), new([]byte))
	return data, cause(err)
}
