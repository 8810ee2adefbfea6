// Package atomicfile writes a user's file so that a reader sees the old content or the new, never a part.
package atomicfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Write replaces the file at path with what fill writes. Only the user may read it.
func Write(path string, fill func(io.Writer) error) error {
	return write(path, func(file *os.File) error { return fill(file) })
}

// WriteDurably is [Write] for a file that must also survive a power cut.
func WriteDurably(path string, fill func(io.Writer) error) error {
	var folder string
	err := write(path, func(file *os.File) error {
		if err := fill(file); err != nil {
			return err
		}
		folder = filepath.Dir(file.Name())
		return file.Sync()
	})
	if dir, openErr := os.Open(folder); openErr == nil {
		defer dir.Close()
		_ = dir.Sync() // which keeps the rename; not every system can sync a folder
	}
	return err
}

// Bytes returns a fill function that writes data.
func Bytes(data []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

func write(path string, fill func(*os.File) error) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target // write through a link, not over it
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("cannot write %s: it is a folder or a device; name a file", path)
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".runpipe-*.tmp")
	if err != nil {
		return explain(path, err)
	}
	if err = cmp.Or(fill(file), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name())
	}
	return explain(path, err)
}

// explain names the file that the user asked for in place of the temporary one.
func explain(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok && filepath.Ext(pathErr.Path) == ".tmp" {
		return fmt.Errorf("cannot write %s: %w; check that its folder exists, is writable and has room", path, pathErr.Err)
	}
	return err
}
