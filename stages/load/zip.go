package load

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/klauspost/compress/zip"
	"golang.org/x/text/encoding/charmap"
)

// A zip may expand to maxExpansion times its size, or to freeExpansion bytes if that is more.
const (
	maxExpansion  = 200
	freeExpansion = 1 << 30
)

// archive is the tree in a zip file. Nothing is unpacked to disk.
type archive struct{ *zip.ReadCloser }

func openZip(file string) (tree, error) {
	size := entryOf(os.Stat(file)).size
	r, err := zip.OpenReader(file)
	if err != nil {
		return nil, fmt.Errorf("%s is not a whole zip file (%w); download or copy it again", file, cause(err))
	}
	var total float64 // the library holds each member to its declared size
	for _, f := range r.File {
		const encrypted = 1
		total += float64(f.UncompressedSize64)
		f.Name = strings.ReplaceAll(asText(f.Name, charmap.CodePage437), `\`, "/") // as some Windows tools write them
		if f.Flags&encrypted != 0 {
			err = fmt.Errorf("%s has a password; unpack it and give the folder", file)
		} else if f.Method != zip.Store && f.Method != zip.Deflate {
			err = fmt.Errorf("%s uses compression method %d, not Deflate; unpack it and give the folder", file, f.Method)
		}
	}
	if total > max(freeExpansion, maxExpansion*float64(size)) {
		err = fmt.Errorf("%s expands from %s to %s, past the limit of %d times; if you trust it, unpack it and give the folder",
			file, humanize.IBytes(uint64(size)), humanize.IBytes(uint64(min(total, 1<<63))), maxExpansion)
	}
	if err != nil {
		return nil, errors.Join(err, r.Close())
	}
	// tar lists the top folder as "./", and the library then refuses to list the folder at all.
	r.File = slices.DeleteFunc(r.File, func(f *zip.File) bool { return path.Clean("/"+f.Name) == "/" })
	return archive{r}, nil
}

// asText returns a name as UTF-8, which the tables and reports need. Different names stay different.
func asText(name string, legacy *charmap.Charmap) string {
	if !utf8.ValidString(name) {
		name, _ = legacy.NewDecoder().String(name) // every byte has a character
	}
	return name
}

func (a archive) open(name string) (fs.File, error) { return a.Open(name) }
func (a archive) stat(name string) entry            { return entryOf(fs.Stat(a, name)) }
func (archive) stamp(string) Stamp                  { return Stamp{} }

func (a archive) read(name string, buf *[]byte) ([]byte, Stamp, error) {
	data, err := readWhole(a, name, buf)
	return data, Stamp{}, err
}
