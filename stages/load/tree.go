package load

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"example.com/runpipe/internal/filekind"
	"example.com/runpipe/internal/openfiles"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages/internal/imagefile"
)

// The limits lie far above any ordinary dataset. Past them the input is refused, before it is allocated.
const (
	maxFileBytes = 1 << 30
	maxFiles     = 20_000_000
)

var (
	errTooLarge = fmt.Errorf("the file is past the limit of %d GiB", maxFileBytes>>30)
	errTooMany  = fmt.Errorf("it holds more than the limit of %d million files", maxFiles/1_000_000)
)

// headBytes is enough of a file's start to tell its format.
const headBytes = max(imagefile.HeadBytes, filekind.HeadBytes)

// Stamp changes whenever a file's content may have. The zero Stamp, which files have on
// systems without change times, says nothing: such a file must always be read.
type Stamp struct {
	Device, Inode     uint64
	Size              int64
	Modified, Changed int64 // in nanoseconds since 1970
}

// ofPart returns the Stamp of one part of the file, such as a member of an archive. It changes with the file's, and differs between parts.
func (s Stamp) ofPart(part uint64) Stamp {
	if s != (Stamp{}) {
		s.Inode ^= part
	}
	return s
}

// tree is where a dataset's files are: a folder or an archive. Names have forward slashes, and "." is the top.
type tree interface {
	open(name string) (content io.ReadCloser, size int64, err error)
	// list returns the names in a folder, in any order. Their entries need have only the mode.
	list(dir string) ([]child, error)
	// stat describes what a name leads to, through any links.
	stat(name string) entry
	stamp(name string) Stamp
	// read returns a whole file in *buf, and the Stamp that it had just before.
	read(name string, buf *[]byte) ([]byte, Stamp, error)
	io.Closer
}

// entry is what a name leads to.
type entry struct {
	mode fs.FileMode // the type bits
	size int64
	err  error
}

func (e entry) isFile() bool { return e.err == nil && e.mode.IsRegular() }

func entryOf(info fs.FileInfo, err error) entry {
	if err != nil {
		return entry{err: cause(err)}
	}
	return entry{mode: info.Mode().Type(), size: info.Size()}
}

// child is a name in a folder.
type child struct {
	entry
	name   string
	isLink bool // or a junction
}

// disk is the tree under a folder. Unlike [os.DirFS], it also takes names that are absolute or not UTF-8.
type disk string

func (d disk) path(name string) string {
	if name = filepath.FromSlash(name); filepath.IsAbs(name) {
		return name
	}
	return string(d) + string(filepath.Separator) + name
}

// openFile waits for its turn where the limit on open files is low.
func openFile(path string) (*os.File, error) {
	return openfiles.Retry(func() (*os.File, error) { return os.Open(path) })
}

func (d disk) open(name string) (io.ReadCloser, int64, error) {
	f, err := openFile(d.path(name))
	if err != nil {
		return nil, 0, err
	}
	return f, entryOf(f.Stat()).size, nil
}

func (d disk) list(dir string) ([]child, error) {
	f, err := openFile(d.path(dir))
	if err != nil {
		return nil, err
	}
	defer f.Close()
	found, err := f.ReadDir(-1) // os.ReadDir would sort them, in another order than the one needed
	return slice.Map(found, func(e fs.DirEntry) child {
		return child{entry{mode: e.Type()}, e.Name(), !e.Type().IsRegular() && !e.IsDir()}
	}), err
}

func (d disk) stat(name string) entry { return entryOf(os.Stat(d.path(name))) }
func (disk) Close() error             { return nil }

// readWhole reads a file into *buf. It reads on to the end, where a zip file checks its member's sum.
func readWhole(t tree, name string, buf *[]byte) ([]byte, error) {
	f, size, err := t.open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if size > maxFileBytes {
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

// mayBeImage is [IsImage] for a file that has not been read. One that cannot be read may be an image.
func mayBeImage(t tree, name string) bool {
	if imagefile.Named(name) {
		return true
	}
	start := head(t, name)
	return start == nil || imagefile.Format(start) != ""
}

// head returns enough of a file to tell its format, or nil if it cannot be read.
func head(t tree, name string) []byte {
	f, _, err := t.open(name)
	if err != nil {
		return nil
	}
	defer f.Close()
	start, err := io.ReadAll(io.LimitReader(f, headBytes))
	if err != nil {
		return nil
	}
	return start
}
