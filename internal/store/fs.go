package store

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"example.com/runpipe/internal/openfiles"
)

// FS is the file operations that a [Store] performs. Tests wrap it to make each of them fail.
type FS interface {
	MkdirAll(dir string) error
	ReadDir(dir string) ([]fs.DirEntry, error)
	Open(path string) (File, error)
	CreateTemp(dir, pattern string) (File, error)
	Rename(from, to string) error
	Remove(path string) error
}

// File is the part of [os.File] that a [Store] uses.
type File interface {
	io.ReaderAt
	io.WriteCloser
	Name() string
	Stat() (fs.FileInfo, error)
}

// OS is the operating system's [FS].
type OS struct{}

func (OS) MkdirAll(dir string) error { return os.MkdirAll(dir, 0o700) }
func (OS) Remove(path string) error  { return os.Remove(path) }

func (OS) ReadDir(dir string) ([]fs.DirEntry, error) {
	return openfiles.Retry(func() ([]fs.DirEntry, error) { return os.ReadDir(dir) })
}

func (OS) Open(path string) (File, error) {
	return openfiles.Retry(func() (File, error) { return os.Open(path) })
}

func (OS) CreateTemp(dir, pattern string) (File, error) {
	return openfiles.Retry(func() (File, error) { return os.CreateTemp(dir, pattern) })
}

// Rename never replaces a file, because on NFS that breaks the reads of every host that has it open.
// If the new name is taken, the error is [fs.ErrExist].
func (OS) Rename(from, to string) error {
	err := os.Link(from, to)
	if err == nil {
		_ = os.Remove(from) // gc clears what is left
	}
	if err == nil || errors.Is(err, fs.ErrExist) || vanished(err) {
		return err
	}
	// This file system has no hard links.
	if _, err := os.Lstat(to); err == nil {
		return fs.ErrExist
	}
	return os.Rename(from, to)
}

// vanished reports whether err says that a file is gone. NFS says ESTALE of a file that another host has removed.
func vanished(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ESTALE)
}

// revalidate makes this host forget what it remembers of a folder. An NFS client takes a name that it
// once failed to find for missing, for up to a minute, unless it opens the folder and finds it changed.
func revalidate(dir string) {
	if folder, err := os.Open(dir); err == nil {
		folder.Close()
	}
}

// MakePrivate creates a folder for files that hold faces: only the user may enter it, and
// git ignores it. A folder that already holds anything is someone's own, and is left as it is.
func MakePrivate(dir string) error {
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return nil
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return ignoreInGit(dir)
}

// IsPrivate reports whether [MakePrivate] made the folder.
func IsPrivate(dir string) bool {
	text, _ := os.ReadFile(filepath.Join(dir, ".gitignore"))
	return string(text) == ignoreAll
}

const ignoreAll = "*\n"

func ignoreInGit(dir string) error {
	path := filepath.Join(dir, ".gitignore")
	err := os.WriteFile(path, []byte(ignoreAll), 0o600)
	if err != nil {
		_ = os.Remove(path) // a full disk leaves an empty file, which would be taken for the user's own
	}
	return err
}
