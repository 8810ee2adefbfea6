// Package scratch makes files for what does not fit in memory.
package scratch

import (
	"os"

	"example.com/runpipe/internal/atomicfile"
)

// File is a file that is gone once it is closed or, on Unix, once the process ends in any way.
type File struct{ *os.File }

// Create makes an empty File in a folder, or in the system's folder for temporary files if that is "".
func Create(folder string) (*File, error) {
	file, err := os.CreateTemp(folder, atomicfile.TempPattern)
	if err != nil {
		return nil, err
	}
	_ = os.Remove(file.Name()) // Windows refuses while the file is open, so Close tries again
	return &File{file}, nil
}

// Close discards the file.
func (f *File) Close() error {
	defer os.Remove(f.Name())
	return f.File.Close()
}
