package load

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"

	"github.com/dustin/go-humanize"
	"github.com/klauspost/compress/zip"
	"github.com/zeebo/xxh3"

	"example.com/runpipe/internal/slice"
)

// An archive may expand to maxExpansion times its size, or to freeExpansion bytes if that is more.
const (
	maxExpansion  = 200
	freeExpansion = 1 << 30
	maxNameBytes  = 4096
)

// archive is the tree in a zip or tar file. No member is ever written under its own name,
// so a name such as ../x is harmless. Once it is open, many goroutines may read it.
type archive struct {
	file      *os.File
	size      int64
	fileStamp Stamp
	members   map[string]*member // by their clean names; "." is the top folder

	content     func(*member) (io.ReadCloser, error)
	spool       *spool // nil unless the archive is a compressed tar
	legacyNames bool   // some of a zip's names are not UTF-8
}

// member is a file or a folder in an archive.
type member struct {
	entry
	children []string // a folder's

	zipped *zip.File
	offset int64  // of its content, in a tar
	start  []byte // as much of its content as a tar's listing keeps
}

// openArchive opens the file, and calls list to add its members.
func openArchive(name string, list func(*archive) error) (tree, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, cause(err)
	}
	a := &archive{file: file, size: entryOf(file.Stat()).size, fileStamp: stampOfOpen(file)}
	a.members = map[string]*member{".": {entry: entry{mode: fs.ModeDir}}}
	if err := list(a); err != nil {
		return nil, errors.Join(err, a.Close())
	}
	return a, nil
}

// memberName returns the one spelling of a name in an archive: "./a//b" and "/a/b" are both "a/b".
func memberName(name string) string { return path.Clean("." + path.Clean("/"+name)) }

// add lists a member, and any folders above it that the archive leaves out. Of two files with one name the later wins, as in unpacking.
func (a *archive) add(name string, m *member) error {
	switch {
	case len(name) > maxNameBytes:
		return fmt.Errorf("it holds a name that is past the limit of %d bytes", maxNameBytes)
	case len(a.members) > maxFiles:
		return errTooMany
	}
	name = memberName(name)
	if old := a.members[name]; old != nil {
		if !old.mode.IsDir() {
			*old = *m
		}
		return nil
	}
	a.members[name] = m
	dir := path.Dir(name)
	if parent := a.members[dir]; parent == nil || !parent.mode.IsDir() {
		if err := a.add(dir, &member{entry: entry{mode: fs.ModeDir}}); err != nil {
			return err
		}
	}
	a.members[dir].children = append(a.members[dir].children, path.Base(name))
	return nil
}

// limit returns the most bytes that the archive may expand to.
func (a *archive) limit() int64 { return max(freeExpansion, maxExpansion*a.size) }

func (a *archive) checkExpansion(bytes float64) error {
	if bytes <= float64(a.limit()) {
		return nil
	}
	return fmt.Errorf("it expands from %s to %s, past the limit of %d times; if you trust it, unpack it and give the folder",
		humanize.IBytes(uint64(a.size)), humanize.IBytes(uint64(min(bytes, 1<<63))), maxExpansion)
}

func (a *archive) stat(name string) entry {
	if m := a.members[name]; m != nil {
		return m.entry
	}
	return entry{err: fs.ErrNotExist}
}

func (a *archive) open(name string) (io.ReadCloser, int64, error) {
	e := a.stat(name)
	if e.err != nil {
		return nil, 0, e.err
	} else if !e.isFile() {
		return nil, 0, errors.New("not a file")
	}
	r, err := a.content(a.members[name])
	return r, e.size, err
}

func (a *archive) list(dir string) ([]child, error) {
	if e := a.stat(dir); !e.mode.IsDir() {
		return nil, errors.New("not a folder")
	}
	return slice.Map(a.members[dir].children, func(name string) child { return child{entry: a.stat(path.Join(dir, name)), name: name} }), nil
}

func (a *archive) stamp(name string) Stamp { return a.fileStamp.ofPart(xxh3.HashString(name)) }

func (a *archive) read(name string, buf *[]byte) ([]byte, Stamp, error) {
	data, err := readWhole(a, name, buf)
	return data, a.stamp(name), err
}

func (a *archive) Close() error {
	if a.spool != nil {
		a.spool.close()
	}
	return a.file.Close()
}
