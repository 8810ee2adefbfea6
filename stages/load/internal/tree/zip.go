package tree

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/klauspost/compress/zip"
	"golang.org/x/text/encoding/charmap"

	"example.com/runpipe/stages/load/internal/words"
)

// listZip adds the members of a zip file, from the directory at its end.
func (a *Archive) listZip() error {
	r, err := zip.NewReader(a.file, a.size)
	if err != nil {
		return fmt.Errorf("it is not a whole zip file (%w); download or copy it again", words.Cause(err))
	}
	a.content = func(m *member) (io.ReadCloser, error) { return m.zipped.Open() }
	var total float64 // the library holds each member to its declared size
	for _, f := range r.File {
		const encrypted = 1
		switch {
		case f.Flags&encrypted != 0:
			return errors.New("it has a password; unpack it and give the folder")
		case f.Method != zip.Store && f.Method != zip.Deflate:
			return fmt.Errorf("it uses compression method %d, not Deflate; unpack it and give the folder", f.Method)
		}
		total += float64(f.UncompressedSize64)
		name := cmp.Or(unicodePath(f), f.Name)
		a.legacyNames = a.legacyNames || !utf8.ValidString(name)
		f.Name = zipName(name) // the library tells a folder by the slash that ends its name
		m := &member{Entry: Entry{Mode: f.Mode().Type(), Size: int64(f.UncompressedSize64)}, zipped: f}
		if m.isLink() {
			m.target, err = linkTarget(f)
			if err != nil {
				m.Entry = Entry{Err: err}
			}
		}
		if err := a.add(f.Name, m); err != nil {
			return err
		}
	}
	return a.checkExpansion(total)
}

// zipName returns a name as UTF-8, and without the backslashes that some Windows tools write.
func zipName(name string) string {
	return strings.ReplaceAll(words.Decode(name, charmap.CodePage437), `\`, "/")
}

// unicodePath returns the UTF-8 name that WinRAR and Info-ZIP store beside a legacy one, or "" (APPNOTE 4.6.9).
// The field holds a version, the legacy name's sum and the name. A wrong sum means that another tool has since renamed the member.
func unicodePath(f *zip.File) string {
	const id, version, nameAt = 0x7075, 1, 5
	for extra := f.Extra; len(extra) >= 4; {
		end := min(len(extra), 4+int(binary.LittleEndian.Uint16(extra[2:])))
		field := extra[4:end]
		if binary.LittleEndian.Uint16(extra) == id && len(field) > nameAt && field[0] == version &&
			binary.LittleEndian.Uint32(field[1:]) == crc32.ChecksumIEEE([]byte(f.Name)) && utf8.Valid(field[nameAt:]) {
			return string(field[nameAt:])
		}
		extra = extra[end:]
	}
	return ""
}

// linkTarget returns where a symbolic link leads, which a zip file stores as the link's content.
func linkTarget(f *zip.File) (string, error) {
	r, err := f.Open()
	if err != nil {
		return "", err
	}
	defer r.Close()
	target, err := io.ReadAll(io.LimitReader(r, maxNameBytes))
	return zipName(string(target)), err
}

// HasLegacyNames reports whether t is a zip file that does not say how its names are encoded, so that they may have been misread.
func HasLegacyNames(t Tree) bool {
	a, isArchive := t.(*Archive)
	return isArchive && a.legacyNames
}

// LegacyNames is the remedy for [HasLegacyNames]. Debian's unzip cannot be told an encoding, and Python's can.
const LegacyNames = "the zip file's names are not UTF-8, and were read in code page 437; if they look wrong, " +
	"unpack it in their encoding, as with `python3 -m zipfile --metadata-encoding gbk -e FILE.zip NEW`, and give the folder"
