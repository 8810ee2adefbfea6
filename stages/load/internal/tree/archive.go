package tree

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/klauspost/compress/zip"
	"github.com/zeebo/xxh3"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages/load/internal/words"
)

// An archive may expand to maxExpansion times its size, or to freeExpansion bytes if that is more.
const (
	maxExpansion  = 200
	freeExpansion = 1 << 30
	maxNameBytes  = 4096
)

// Archive is the tree in a zip or tar file. No member is ever written under its own name,
// so a name such as ../x is harmless. Once it is open, many goroutines may read it.
type Archive struct {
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
	Entry
	children []string // a folder's
	target   string   // a symbolic link's, as it is written

	zipped *zip.File
	offset int64  // of its content, in a tar
	start  []byte // as much of its content as a tar's listing keeps
}

// openArchive opens the file, and calls list to add its members.
func openArchive(name string, list func(*Archive) error) (Tree, error) {
	file, err := os.Open(realPath(name))
	if err != nil {
		return nil, words.Cause(err)
	}
	a := &Archive{file: file, size: entryOf(file.Stat()).Size, fileStamp: stampOfOpen(file)}
	a.members = map[string]*member{".": {Entry: Entry{Mode: fs.ModeDir}}}
	if err := list(a); err != nil {
		return nil, errors.Join(err, a.Close())
	}
	return a, nil
}

// memberName returns the one spelling of a name in an archive: "./a//b" and "/a/b" are both "a/b".
func memberName(name string) string { return path.Clean("." + path.Clean("/"+name)) }

// add lists a member, and any folders above it that the archive leaves out. Of two files with one name the later wins, as in unpacking.
func (a *Archive) add(name string, m *member) error {
	switch {
	case len(name) > maxNameBytes:
		return fmt.Errorf("it holds a name that is past the limit of %d bytes", maxNameBytes)
	case len(a.members) > maxFiles:
		return errTooMany
	}
	name = memberName(name)
	if old := a.members[name]; old != nil {
		if !old.Mode.IsDir() {
			*old = *m
		}
		return nil
	}
	a.members[name] = m
	dir := path.Dir(name)
	if parent := a.members[dir]; parent == nil || !parent.Mode.IsDir() {
		if err := a.add(dir, &member{Entry: Entry{Mode: fs.ModeDir}}); err != nil {
			return err
		}
	}
	a.members[dir].children = append(a.members[dir].children, path.Base(name))
	return nil
}

// limit returns the most bytes that the archive may expand to.
func (a *Archive) limit() int64 { return max(freeExpansion, maxExpansion*a.size) }

func (a *Archive) checkExpansion(bytes float64) error {
	if bytes <= float64(a.limit()) {
		return nil
	}
	return fmt.Errorf("it expands from %s to %s, past the limit of %d times; if you trust it, unpack it and give the folder",
		humanize.IBytes(uint64(a.size)), humanize.IBytes(uint64(min(bytes, 1<<63))), maxExpansion)
}

var errOutside = errors.New("what it leads to is not in the archive; " +
	"pack the files in place of the links, with tar --dereference or with zip and no -y")

// find follows the symbolic links in a name as a file system does, and returns the member that it leads to with that member's own name.
// If it leads nowhere, the member's Err says why.
func (a *Archive) find(name string) (*member, string) {
	if m := a.members[name]; m != nil && !m.isLink() {
		return m, name
	}
	const mostLinks = 40
	at, rest, missing := ".", strings.Split(name, "/"), fs.ErrNotExist
	for links := 0; len(rest) > 0; {
		next := path.Join(at, rest[0])
		rest = rest[1:]
		switch m := a.members[next]; {
		case m == nil || path.IsAbs(name):
			return &member{Entry: Entry{Err: missing}}, name
		case !m.isLink():
			at = next
		case links == mostLinks:
			return &member{Entry: Entry{Err: errors.New("its links form a loop")}}, name
		case path.IsAbs(m.target):
			return &member{Entry: Entry{Err: errOutside}}, name
		default:
			if len(rest) == 0 {
				missing = errOutside
			}
			rest = append(strings.Split(m.target, "/"), rest...)
			links++
		}
	}
	return a.members[at], at
}

func (m *member) isLink() bool { return m.Mode&fs.ModeSymlink != 0 }

func (a *Archive) Stat(name string) Entry {
	m, _ := a.find(name)
	return m.Entry
}

func (a *Archive) Real(name string) string {
	_, name = a.find(name)
	return filepath.Join(a.file.Name(), name)
}

func (a *Archive) Open(name string) (io.ReadCloser, int64, error) {
	m, _ := a.find(name)
	if !m.IsFile() {
		return nil, 0, cmp.Or(m.Err, errors.New("not a file"))
	}
	r, err := a.content(m)
	return r, m.Size, err
}

func (a *Archive) List(dir string) ([]Child, error) {
	folder, dir := a.find(dir)
	if !folder.Mode.IsDir() {
		return nil, errors.New("not a folder")
	}
	return slice.Map(folder.children, func(name string) Child {
		m := a.members[path.Join(dir, name)]
		return Child{m.Entry, name, m.isLink()}
	}), nil
}

func (a *Archive) Stamp(name string) Stamp { return a.fileStamp.OfPart(xxh3.HashString(name)) }

func (a *Archive) Read(name string, buf *[]byte) ([]byte, Stamp, error) {
	data, err := ReadWhole(a, name, buf)
	return data, a.Stamp(name), err
}

func (a *Archive) Close() error {
	if a.spool != nil {
		a.spool.close()
	}
	return a.file.Close()
}
