package load

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"example.com/runpipe/internal/filekind"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/testenv"
	"example.com/runpipe/stages"
)

func (fs files) tar(t testing.TB) string {
	t.Helper()
	var data bytes.Buffer
	w := tar.NewWriter(&data)
	for _, name := range slices.Sorted(maps.Keys(fs)) {
		must(t, w.WriteHeader(&tar.Header{Name: name, Size: int64(len(fs[name]))}))
		fmt.Fprint(w, fs[name])
	}
	must(t, w.Close())
	return data.String()
}

func gzipped(t testing.TB, text string) string {
	t.Helper()
	var data bytes.Buffer
	w := gzip.NewWriter(&data)
	fmt.Fprint(w, text)
	must(t, w.Close())
	return data.String()
}

// saved puts one file in a new folder, and returns its path.
func saved(t testing.TB, name, text string) string {
	t.Helper()
	return filepath.Join(files{name: text}.write(t), name)
}

// tgz puts the files in a new compressed tar.
func (fs files) tgz(t testing.TB) string {
	t.Helper()
	return saved(t, "faces.tar.gz", gzipped(t, fs.tar(t)))
}

func TestFilesOfGNUTar(t *testing.T) {
	program := testenv.Program(t, "tar")
	if version, _ := exec.Command(program, "--version").Output(); !bytes.Contains(version, []byte("GNU")) {
		t.Skip("tar is not GNU tar")
	}
	long := "lfw/" + strings.Repeat("Zoë", 20) + "/" + strings.Repeat("x", 60) + ".pgm"
	dir := pictures("lfw/a/1.pgm lfw/a/2 lfw/b/1.pgm " + long).with(files{"lfw/README": "x"}).write(t)
	must(t, os.Link(filepath.Join(dir, "lfw/a/1.pgm"), filepath.Join(dir, "lfw/b/hard.pgm")))
	must(t, os.Symlink("../a/2", filepath.Join(dir, "lfw/b/soft.pgm")))
	must(t, os.Symlink("a", filepath.Join(dir, "lfw/latest")))
	want, wantImages, err := Load(t.Context(), dir, Options{}, stages.Size{})
	must(t, err)
	for name, args := range map[string]string{
		"gnu.tar": "--format=gnu lfw", "pax.tar.gz": "-z --format=posix --pax-option=comment=x .", "ustar.tgz": "-z --format=ustar ./lfw",
		"download": "-z lfw lfw/a",
	} {
		path := filepath.Join(t.TempDir(), name)
		pack := exec.Command(program, append([]string{"-C", dir, "-cf", path}, strings.Fields(args)...)...)
		if out, err := pack.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v: %s", name, err, out)
		}
		got, images, err := Load(t.Context(), path, Options{}, stages.Size{})
		must(t, err)
		wantEqual(t, got.Index, want.Index)
		wantEqual(t, images, wantImages)
	}
}

func TestAContiguousFileInATarIsARegularOne(t *testing.T) {
	var data bytes.Buffer
	w := tar.NewWriter(&data)
	for name, text := range pictures("a/1 b/1") {
		must(t, w.WriteHeader(&tar.Header{Name: name, Size: int64(len(text)), Typeflag: tar.TypeCont}))
		fmt.Fprint(w, text)
	}
	must(t, w.Close())
	wantEqual(t, rows(mustLoad(t, saved(t, "faces.tar", data.String()), Options{}).Index), "a/1=a b/1=b")
}

func TestTarDamage(t *testing.T) {
	const tarBlock = 512
	whole := pictures("a/1.pgm b/1.pgm b/2.pgm").tar(t)
	packed := gzipped(t, whole)
	extended := pictures("a/1.pgm b/1.pgm b/é.pgm").tar(t) // PAX records fill the fifth and sixth blocks
	var bomb bytes.Buffer
	must(t, tar.NewWriter(&bomb).WriteHeader(&tar.Header{Name: "a/1.pgm", Size: 1 << 40}))
	for _, c := range []struct{ data, want string }{
		{whole[:4*tarBlock], "cut short"},
		{extended[:6*tarBlock], "cut short"},
		{gzipped(t, extended[:6*tarBlock-100]), "cut short"},
		{whole + whole, "several archives joined"},
		{packed + packed, "several archives joined"},
		{whole[:2*tarBlock] + string(make([]byte, 2*tarBlock)) + whole[4*tarBlock:], "damaged"},
		{whole[:3*tarBlock+5], "cut short"},
		{whole[:2*tarBlock] + "x" + whole[2*tarBlock+1:], "damaged"},
		{packed[:len(packed)/2], "cut short"},
		{packed[:len(packed)-3], "cut short"},
		{packed[:len(packed)-8] + "wrongsum", "damaged (gzip: invalid checksum)"},
		{gzipped(t, "path,label"), "holds no tar archive"},
		{gzipped(t, bomb.String()), "to 1.0 TiB, past the limit"},
		{files{strings.Repeat("a/", 4096) + "1": ""}.tar(t), "limit of 4096 bytes"},
	} {
		_, err := Open(t.Context(), saved(t, "faces", c.data), Options{})
		wantText(t, err, c.want)
	}
	wantEqual(t, mustLoad(t, saved(t, "padded.tgz", packed+strings.Repeat("\x00", 100)), Options{}).Index.Len(), 3)
	wantEqual(t, mustLoad(t, saved(t, "members.tgz", gzipped(t, whole[:700])+gzipped(t, whole[700:])), Options{}).Index.Len(), 3)
}

func TestCancellingStopsTheInflating(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("files have no stamps here")
	}
	path, o := pictures("a/1.pgm b/1.pgm").tgz(t), Options{Listings: listingsInMemory{}}
	mustLoad(t, path, o)
	ctx, cancel := context.WithCancel(t.Context())
	s, err := Open(ctx, path, o)
	cancel()
	must(t, err)
	if _, err := s.Read(s.Files[0], new([]byte)); !errors.Is(err, context.Canceled) {
		t.Errorf("a read after the cancellation gave %v", err)
	}
	must(t, s.Close())
}

type listingsInMemory map[Stamp][]byte

func (l listingsInMemory) Get(s Stamp) []byte          { return l[s] }
func (l listingsInMemory) Put(s Stamp, listing []byte) { l[s] = listing }

func TestAnUnchangedArchiveIsNotReadAgain(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("files have no stamps here")
	}
	all := pictures("1 2.pgm").with(files{"labels.csv": "1,a\n2.pgm,b\n" + strings.Repeat("\n", 2*filekind.HeadBytes)})
	for _, path := range []string{all.zip(t), all.tgz(t)} {
		o := Options{Listings: listingsInMemory{}, TempDir: t.TempDir()}
		open := func() (*Source, []Stamp) {
			s, err := Open(t.Context(), path, o)
			must(t, err)
			t.Cleanup(func() { must(t, s.Close()) })
			return s, slice.Map(s.Files, s.Stamp)
		}
		_, first := open()
		o.TempDir = filepath.Join(o.TempDir, "later") // while it is missing, an archive cannot be inflated
		s, second := open()
		must(t, os.Mkdir(o.TempDir, 0o700))
		if !slices.Equal(first, second) || first[0] == first[1] || first[0] == (Stamp{}) {
			t.Errorf("%s: got the stamps %v, then %v", path, first, second)
		}
		data, err := s.Read(s.Files[1], new([]byte))
		must(t, err)
		wantEqual(t, string(data), all["2.pgm"])
		left, err := os.ReadDir(o.TempDir)
		must(t, err)
		wantEqual(t, len(left), 0)

		must(t, os.Rename(all.with(files{"labels.csv": "1,c\n2.pgm,d"}).tgz(t), path))
		if s, third := open(); third[0] == first[0] || s.Files[0].Label != "c" {
			t.Errorf("%s was replaced, and still gives %v", path, s.Files)
		}
	}
}

func FuzzArchive(f *testing.F) {
	all := pictures("a/1.pgm b/1").with(files{"l.csv": "a/1.pgm,a"})
	zipped, err := os.ReadFile(all.zip(f))
	must(f, err)
	for _, seed := range []string{
		all.tar(f), gzipped(f, all.tar(f)), string(zipped), "path,label,fold\n1.pgm,a,1\n2 b", `{"file": "1", "y": 2}`,
	} {
		f.Add([]byte(seed))
	}
	dir := pictures("1.pgm 2.pgm").write(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		path := filepath.Join(dir, "input")
		must(t, os.WriteFile(path, data, 0o600))
		d, images, err := Load(t.Context(), path, Options{}, stages.Size{Width: 1, Height: 1})
		if err == nil && images.Len() != d.Index.Len() {
			t.Errorf("%d images for %d rows", images.Len(), d.Index.Len())
		}
	})
}
