package load

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/klauspost/compress/zip"
	"golang.org/x/text/encoding/charmap"
)

// legacyNames is the remedy for [archive].legacyNames. Debian's unzip cannot be told an encoding, and Python's can.
const legacyNames = "the zip file's names are not UTF-8, and were read in code page 437; if they look wrong, " +
	"unpack it in their encoding, as with `python3 -m zipfile --metadata-encoding gbk -e FILE.zip NEW`, and give the folder"

// listZip adds the members of a zip file, from the directory at its end.
func (a *archive) listZip() error {
	r, err := zip.NewReader(a.file, a.size)
	if err != nil {
		return fmt.Errorf("it is not a whole zip file (%w); download or copy it again", cause(err))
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
		a.legacyNames = a.legacyNames || !utf8.ValidString(f.Name)
		f.Name = strings.ReplaceAll(asText(f.Name, charmap.CodePage437), `\`, "/") // as some Windows tools write them
		if err := a.add(f.Name, &member{entry: entry{mode: f.Mode().Type(), size: int64(f.UncompressedSize64)}, zipped: f}); err != nil {
			return err
		}
	}
	return a.checkExpansion(total)
}

// asText returns a name as UTF-8, which the tables and reports need. Different names stay different.
func asText(name string, legacy *charmap.Charmap) string {
	if !utf8.ValidString(name) {
		name, _ = legacy.NewDecoder().String(name) // every byte has a character
	}
	return name
}
