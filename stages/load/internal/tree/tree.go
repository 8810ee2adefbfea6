// Package tree gives the files of a dataset in one way, whether they lie in a folder, a zip file or a tar file.
//
// [Locate] opens the [Tree] that a path names. [Walk] lists all of it, and sets aside what names alone show to be no data.
package tree

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"example.com/runpipe/internal/filekind"
	"example.com/runpipe/stages/load/internal/words"
)

// The limits lie far above any ordinary dataset. Past them the input is refused, before it is allocated.
const (
	MaxFileBytes = 1 << 30
	maxFiles     = 20_000_000
)

var (
	errTooLarge = fmt.Errorf("the file is past the limit of %d GiB", MaxFileBytes>>30)
	errTooMany  = fmt.Errorf("it holds more than the limit of %d million files", maxFiles/1_000_000)
)

// Stamp changes whenever a file's content may have. The zero Stamp, which files have on
// systems without change times, says nothing: such a file must always be read.
type Stamp struct {
	Device, Inode     uint64
	Size              int64
	Modified, Changed int64 // in nanoseconds since 1970
}

// OfPart returns the Stamp of one part of the file, such as a member of an archive. It changes with the file's, and differs between parts.
func (s Stamp) OfPart(part uint64) Stamp {
	if s != (Stamp{}) {
		s.Inode ^= part
	}
	return s
}

// Tree is where a dataset's files are: a folder or an archive. Names have forward slashes, and "." is the top.
type Tree interface {
	Open(name string) (content io.ReadCloser, size int64, err error)
	// List returns the names in a folder, in any order. Their entries need have only the mode.
	List(dir string) ([]Child, error)
	// Stat describes what a name leads to, through any links.
	Stat(name string) Entry
	// Real returns the absolute path, without links, of what a name leads to.
	Real(name string) string
	Stamp(name string) Stamp
	// Read returns a whole file in *buf, and the Stamp that it had just before.
	Read(name string, buf *[]byte) ([]byte, Stamp, error)
	io.Closer
}

// Entry is what a name leads to.
type Entry struct {
	Mode fs.FileMode // the type bits
	Size int64
	Err  error
}

// IsFile reports whether the name leads to a regular file.
func (e Entry) IsFile() bool { return e.Err == nil && e.Mode.IsRegular() }

func entryOf(info fs.FileInfo, err error) Entry {
	if err != nil {
		return Entry{Err: words.Cause(err)}
	}
	return Entry{Mode: info.Mode().Type(), Size: info.Size()}
}

// Child is a name in a folder.
type Child struct {
	Entry
	Name   string
	IsLink bool // or a junction
}

// ReadWhole reads a file into *buf. It reads on to the end, where a zip file checks its member's sum.
func ReadWhole(t Tree, name string, buf *[]byte) ([]byte, error) {
	f, size, err := t.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if size > MaxFileBytes {
		return nil, errTooLarge
	}
	data := room(buf, size)
	if _, err := io.ReadFull(f, data[:size]); err != nil {
		return nil, err
	}
	if _, err := io.ReadFull(f, data[size:]); !errors.Is(err, io.EOF) {
		return nil, cmp.Or(err, errors.New("the file grew while it was read"))
	}
	return data[:size], nil
}

// room returns size bytes of *buf and one more, so that a read which fills it shows the file to be longer.
func room(buf *[]byte, size int64) []byte {
	*buf = slices.Grow((*buf)[:0], int(size)+1)
	return (*buf)[:size+1]
}

// MayBeImage reports whether a file is named as an image or starts as one. A file that cannot be read may be an image.
func MayBeImage(t Tree, name string) bool {
	if filekind.NamedImage(name) {
		return true
	}
	start := Head(t, name)
	return start == nil || filekind.ImageFormat(start) != ""
}

// Head returns enough of a file to tell its format, or nil if it cannot be read.
func Head(t Tree, name string) []byte {
	f, _, err := t.Open(name)
	if err != nil {
		return nil
	}
	defer f.Close()
	start, err := io.ReadAll(io.LimitReader(f, filekind.HeadBytes))
	if err != nil {
		return nil
	}
	return start
}
