package tree

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"example.com/runpipe/internal/openfiles"
	"example.com/runpipe/internal/slice"
)

// Disk is the tree under a folder. Unlike [os.DirFS], it also takes names that are absolute or not UTF-8.
type Disk string

// Path returns the path by which the system knows a name.
func (d Disk) Path(name string) string {
	if name = filepath.FromSlash(name); filepath.IsAbs(name) {
		return name
	}
	return string(d) + string(filepath.Separator) + name
}

// openFile waits for its turn where the limit on open files is low.
func openFile(path string) (*os.File, error) {
	return openfiles.Retry(func() (*os.File, error) { return os.Open(path) })
}

func (d Disk) Open(name string) (io.ReadCloser, int64, error) {
	f, err := openFile(d.Path(name))
	if err != nil {
		return nil, 0, err
	}
	return f, entryOf(f.Stat()).Size, nil
}

func (d Disk) List(dir string) ([]Child, error) {
	f, err := openFile(d.Path(dir))
	if err != nil {
		return nil, err
	}
	defer f.Close()
	found, err := f.ReadDir(-1) // os.ReadDir would sort them, in another order than the one needed
	return slice.Map(found, func(e fs.DirEntry) Child {
		return Child{Entry{Mode: e.Type()}, e.Name(), !e.Type().IsRegular() && !e.IsDir()}
	}), err
}

func (d Disk) Stat(name string) Entry { return entryOf(os.Stat(d.Path(name))) }
func (Disk) Close() error             { return nil }

func (d Disk) Real(name string) string { return realPath(d.Path(name)) }

// realPath returns the absolute path without links, as far as that can be found.
func realPath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	return path
}
