// Package atomicfile writes a user's file so that a reader sees the old content or the new, never a part.
// It also holds the one test of whether a file is runpipe's own: it still has the [Digest] that it was written with.
package atomicfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// TempPattern matches the name that a file has until it is whole.
const TempPattern = ".runpipe-*.tmp"

// Fault is called before each operation that changes the file at path, and an error from it is the operation's. Only tests replace it.
var Fault = func(op, path string) error { return nil }

func try(op, path string, do func() error) error {
	if err := Fault(op, path); err != nil {
		return &fs.PathError{Op: op, Path: path, Err: err}
	}
	return do()
}

// Write replaces the file at path with what fill writes. Only the user may read it.
func Write(path string, fill func(io.Writer) error) error {
	return write(path, fill, false)
}

// WriteDurably is [Write] for a file that must also survive a power cut.
func WriteDurably(path string, fill func(io.Writer) error) error {
	if err := write(path, fill, true); err != nil {
		return err
	}
	if dir, err := os.Open(filepath.Dir(Target(path))); err == nil {
		defer dir.Close()
		_ = dir.Sync() // This keeps the rename. Not every system can sync a folder.
	}
	return nil
}

// Bytes returns a fill function that writes data.
func Bytes(data []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

// Target returns the file that a write to path changes, since it goes through a link and not over it.
func Target(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

func write(path string, fill func(io.Writer) error, durably bool) error {
	path = Target(path)
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("cannot write %s: it is a folder or a device; name a file", path)
	}
	var file *os.File
	err := try("create", path, func() (err error) {
		file, err = os.CreateTemp(filepath.Dir(path), TempPattern)
		return err
	})
	if err != nil {
		return explain(path, err)
	}
	err = try("write", path, func() error { return fill(file) })
	if err == nil && durably {
		err = file.Sync()
	}
	if err == nil {
		err = try("close", path, file.Close)
	}
	if err == nil {
		err = Rename(file.Name(), path)
	}
	if err != nil {
		_ = file.Close()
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

// Append adds text to the file at path, which it creates if need be.
func Append(path, text string) error {
	return try("append", path, func() error {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
		if err != nil {
			return err
		}
		_, err = file.WriteString(text)
		return errors.Join(err, file.Close())
	})
}

// Rename is [os.Rename].
func Rename(from, to string) error {
	return try("rename", to, func() error { return os.Rename(from, to) })
}

// SetAside renames the regular file at path, if there is one, so that a command can write there and lose nothing.
// It tells warn the new name.
func SetAside(path string, warn func(string)) error {
	info, _ := os.Stat(path)
	if info == nil || !info.Mode().IsRegular() {
		return nil // The write reports whatever is wrong with the path.
	}
	extension, aside := filepath.Ext(path), path
	for n := 1; info != nil; n++ {
		aside = fmt.Sprintf("%s.kept%d%s", strings.TrimSuffix(path, extension), n, extension)
		info, _ = os.Lstat(aside)
	}
	if err := Rename(path, aside); err != nil {
		return err
	}
	warn(fmt.Sprintf("%s is not known to be as runpipe wrote it, so it is kept as %s.", path, filepath.Base(aside)))
	return nil
}

// Remove removes a file, unless it has gone already.
func Remove(path string) error {
	err := try("remove", path, func() error { return os.Remove(path) })
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
