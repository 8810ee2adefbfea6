//go:build unix

package table

import (
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// mapFile returns a file's bytes without reading them. They are read-only.
func mapFile(file *os.File) ([]byte, error) {
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil || size == 0 {
		return nil, err
	}
	return unix.Mmap(int(file.Fd()), 0, int(size), unix.PROT_READ, unix.MAP_PRIVATE)
}

func unmap(mapped []byte) { _ = unix.Munmap(mapped) } // it fails only for an empty file

// forget stops the pages that have been read from counting as this process's memory. They can be read again.
func forget(mapped []byte) { _ = unix.Madvise(mapped, unix.MADV_DONTNEED) }
