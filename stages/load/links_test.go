package load

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
)

// withLinks returns a folder, a zip file and a tar file, each of the pictures and of symbolic links to the targets.
func withLinks(t *testing.T, pictures, targets files) []string {
	dir := pictures.write(t)
	var zipped, tarred bytes.Buffer
	z, w := zip.NewWriter(&zipped), tar.NewWriter(&tarred)
	for name, text := range pictures.with(targets) {
		header := &zip.FileHeader{Name: name, Method: zip.Deflate}
		if targets[name] == "" {
			must(t, w.WriteHeader(&tar.Header{Name: name, Size: int64(len(text))}))
			fmt.Fprint(w, text)
		} else {
			if err := os.Symlink(text, filepath.Join(dir, name)); err != nil {
				t.Skip("this system has no symbolic links:", err)
			}
			must(t, w.WriteHeader(&tar.Header{Name: name, Linkname: text, Typeflag: tar.TypeSymlink}))
			header.SetMode(fs.ModeSymlink | 0o777)
		}
		member, err := z.CreateHeader(header)
		must(t, err)
		fmt.Fprint(member, text)
	}
	must(t, errors.Join(z.Close(), w.Close()))
	return []string{dir, saved(t, "faces.zip", zipped.String()), saved(t, "faces.tar", tarred.String())}
}

func TestLinksMeanTheSameHoweverADatasetIsPacked(t *testing.T) {
	all := pictures("a/1.pgm b/1.pgm .store/c/1.pgm .store/2.pgm")
	paths := withLinks(t, all.with(files{"list.csv": "c/1.pgm,x\nlatest/2.pgm,y"}), files{
		"a/2.pgm": "1.pgm", "a/3.pgm": "./2.pgm", "c": ".store/c/", "latest": "a", "a/up": "..",
		"b/2.pgm": "../c/1.pgm", "b/3.pgm": "../c/../2.pgm", // which leads up from where c really is
		"b/gone.pgm": "0.pgm", "b/loop.pgm": "loop.pgm", "b/outside.pgm": "../../a/1.pgm", "b/absolute.pgm": "/a/1.pgm",
	})
	for _, path := range paths {
		d, images, err := Load(t.Context(), path, Options{SkipBad: true}, stages.Size{})
		must(t, err)
		wantEqual(t, rows(d.Index), "a/1.pgm=a a/2.pgm=a a/3.pgm=a b/1.pgm=b b/2.pgm=b b/3.pgm=b c/1.pgm=c")
		wantEqual(t, slice.Map(images.(stages.ImageList), func(g stages.Gray) string { return string(g.Pix) }),
			strings.Fields("0000 0000 0000 0001 0002 0003 0002"))
		wantText(t, d.Skipped, "a/up a link that loops", "latest a link to a folder that is already",
			"gone.pgm a broken link", "loop.pgm a broken link", "outside.pgm a broken link", "absolute.pgm a broken link")
		wantEqual(t, rows(mustLoad(t, filepath.Join(path, "list.csv"), Options{}).Index), "c/1.pgm=x latest/2.pgm=y")
	}
}

func TestAZipMembersUnicodePathIsItsName(t *testing.T) {
	var data bytes.Buffer
	w := zip.NewWriter(&data)
	for i, m := range []struct{ name, summed, unicode string }{
		{"\xcd\xf5/1.pgm", "\xcd\xf5/1.pgm", "王/1.pgm"},
		{"\xb3\x5c\\1.pgm", "\xb3\x5c\\1.pgm", `許\1.pgm`}, // in Big5, the letter ends in a backslash
		{"renamed/1.pgm", "earlier/1.pgm", "earlier/1.pgm"},
	} {
		extra := []byte{0xfe, 0xca, 0, 0, 0x75, 0x70, byte(5 + len(m.unicode)), 0, 1} // an empty field of another kind comes first
		extra = binary.LittleEndian.AppendUint32(extra, crc32.ChecksumIEEE([]byte(m.summed)))
		member, err := w.CreateHeader(&zip.FileHeader{Name: m.name, NonUTF8: true, Extra: append(extra, m.unicode...)})
		must(t, err)
		fmt.Fprint(member, "P5 1 1 255\n", i)
	}
	must(t, w.Close())
	d := mustLoad(t, saved(t, "faces.zip", data.String()), Options{})
	wantEqual(t, rows(d.Index), "renamed/1.pgm=renamed 王/1.pgm=王 許/1.pgm=許")
	wantEqual(t, d.Notes, nil)
}

func TestLinksMayNotMultiplyAnArchiveWithoutLimit(t *testing.T) {
	all, targets := pictures("b/1.pgm"), files{"a": ".0"}
	for i := range 13 { // each folder doubles the files
		folder, next := fmt.Sprintf(".%d/", i), fmt.Sprintf("../.%d", i+1)
		all[folder+"1.pgm"] = all["b/1.pgm"]
		targets[folder+"left"], targets[folder+"right"] = next, next
	}
	for _, archive := range withLinks(t, all, targets)[1:] {
		_, err := Open(t.Context(), archive, Options{})
		wantText(t, err, "past the limit of 200 times")
	}
}
