package load

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load/internal/tree"
)

func TestLayouts(t *testing.T) {
	for _, c := range []struct {
		name, paths string
		options     Options
		want, note  string
	}{
		{name: "any depth", paths: "a/x/y/1 a/2 b/1", want: "a/2=a a/x/y/1=a b/1=b"},
		{name: "wrappers", paths: "x/y/a/1 x/y/b/1", want: "a/1=a b/1=b", note: "x/y/"},
		{name: "any script", paths: "王/1 Jose\u0301/1", want: "Jose\u0301/1=José 王/1=王"},
		{
			name: "train and test", paths: "Training/a/1 Training/b/1 test/a/1",
			want: "Training/a/1=a:train test/a/1=a:test Training/b/1=b:train",
		},
		{
			name: "doubled", paths: "seg_train/seg_train/a/1 seg_train/seg_train/b/1 FaceTestSet/a/x/1",
			want: "FaceTestSet/a/x/1=a:test seg_train/seg_train/a/1=a:train seg_train/seg_train/b/1=b:train",
		},
		{name: "val as test", paths: "train/a/1 val/b/1", want: "train/a/1=a:train val/b/1=b:test"},
		{
			name: "val beside test", paths: "train/a/1 val/b/1 test/c/1", want: "train/a/1=a:train val/b/1=b test/c/1=c:test",
			note: "val are neither",
		},
		{name: "a gallery", paths: "train/a/1 gallery/b/1 probe/b/1", want: "train/a/1=a:train gallery/b/1=b:gallery probe/b/1=b:test"},
		{
			name: "people with clips", paths: "a/clip1/1 a/clip2/1 a/clip3/1 b/clip1/1 b/clip2/1",
			want: "a/clip1/1=a a/clip2/1=a a/clip3/1=a b/clip1/1=b b/clip2/1=b",
		},
		{name: "a zip for each person", paths: "a/a/1 b/b/1 John_Test/1", want: "John_Test/1=John_Test a/a/1=a b/b/1=b"},
		{name: "raw files", paths: "a/1.JPG a/1.NEF b/1.jpg b/1.dng", want: "a/1.JPG=a b/1.jpg=b"},
		{
			name: "patterns in either Unicode form", paths: "Zoe\u0301/1 Zoé2/1 Jose\u0301/1 b/1", want: "Jose\u0301/1=José b/1=b",
			options: Options{Exclude: []string{"Zoé", "Zoe\u03012"}, Label: "^(José|b)/"},
		},
		{name: "a class called train", paths: "bus/1 train/1", want: "bus/1=bus train/1=train", note: "train is taken as a class"},
		{name: "lettered clips", paths: "x/a/1 x/b/1 x/c/1 y/a/1", want: "x/a/1=x x/b/1=x x/c/1=x y/a/1=y"},
		{
			name: "people with named clips", paths: "p1/beach/1 p1/home/1 p1/work/1 p2/home/1",
			want: "p1/beach/1=p1 p1/home/1=p1 p1/work/1=p1 p2/home/1=p2",
		},
		{name: "two people's shots", paths: "a/IMG_1 a/IMG_2 b/IMG_1 b/IMG_2", want: "a/IMG_1=a a/IMG_2=a b/IMG_1=b b/IMG_2=b"},
		{name: "two people's poses", paths: "a/sad a/wink b/sad b/wink", want: "a/sad=a a/wink=a b/sad=b b/wink=b"},
		{
			name: "two people's clips", paths: "a/clip1_1 a/clip2_1 b/clip1_1 b/clip2_1",
			want: "a/clip1_1=a a/clip2_1=a b/clip1_1=b b/clip2_1=b",
		},
		{name: "sides within people", paths: "a/train/1 a/test/1 b/train/1", want: "a/test/1=a a/train/1=a b/train/1=b"},
		{
			name: "flat", paths: "w/KA.AN1.39.tiff w/NA.AN1.4.tiff", options: Options{Label: `^(\w+)\.`},
			want: "KA.AN1.39.tiff=KA NA.AN1.4.tiff=NA", note: `2 classes: KA.AN1.39.tiff is "KA"`,
		},
		{name: "flat sides", paths: "train/a_1 test/b_1", options: Options{Label: `/(.+)_`}, want: "train/a_1=a:train test/b_1=b:test"},
		{
			name: "small class", paths: "a/1 a/2 b/1 c/1 c/2", options: Options{MinPerClass: 2}, want: "a/1=a a/2=a c/1=c c/2=c",
			note: "1 class with fewer than 2",
		},
		{name: "a glob spares folders", paths: "1/1 1/2 12/2", options: Options{Exclude: []string{"1*"}}, want: "1/2=1 12/2=12"},
		{
			name: "folders excluded", paths: "w/a/1 w/a/2 w/b/1 w/c/x/1 w/d1/1 w/e/x/1 other/1",
			options: Options{Exclude: []string{"a/2", "c", "d*/", "e/*", "other", "typo"}}, want: "a/1=a b/1=b",
			note: "'typo' matches nothing",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			for _, path := range []string{pictures(c.paths).write(t), pictures(c.paths).zip(t), pictures(c.paths).tgz(t)} {
				d := mustLoad(t, path, c.options)
				wantEqual(t, rows(d.Index), c.want)
				wantText(t, d.Notes, c.note)
			}
		})
	}
}

func TestErrorsNameTheFix(t *testing.T) {
	for _, c := range []struct {
		files   files
		options Options
		want    []string
	}{
		{files{}, Options{}, []string{"holds no files"}},
		{files{"a/x.txt": "x"}, Options{}, []string{"holds no images", "a/x.txt: not an image"}},
		{pictures("a/1 b/1 all[1].png"), Options{}, []string{"loose images", `--exclude 'all\[1\].png'`}},
		{pictures("train/a/1 train/b/1 test/1.png"), Options{}, []string{"images in test/ are not in class folders", "--label"}},
		{pictures("a/1 b/1 b/2.nef"), Options{}, []string{"b/2.nef: a camera's raw file"}},
		{pictures("train/a/1 test/a/1 extra/1"), Options{}, []string{"--exclude 'extra'"}},
		{
			pictures("mine/ann_1.jpg mine/bob_1.jpg yours/ann_1.png yours/bob_1.png"), Options{},
			[]string{"look like versions", "--exclude 'yours'"},
		},
		{
			pictures("yale/subject01.sad yale/subject02.sad data/data/subject01.sad data/data/subject02.sad"), Options{},
			[]string{"look like versions"},
		},
		{
			pictures("faces/1.jpg faces/2.jpg faces_cropped/1.jpg faces_cropped/2.jpg"), Options{},
			[]string{"look like versions", "--label '^([^/]+)/'"},
		},
		{pictures("m-046-21.jpg m-047-1.jpg"), Options{}, []string{"m-047-1.jpg", `'^(.+)-\d+\.'`, `as "m-046"`}},
		{pictures("a/1 a/2"), Options{}, []string{"one class", "folder above"}},
		{pictures("a_1 b_1"), Options{Label: `(x)`}, []string{"matches none", "a_1"}},
		{pictures("a_1 b_1 c"), Options{Label: `(.)_`}, []string{"c: --label '(.)_' finds no label", "--skip-bad"}},
		{pictures("a_1 a_2"), Options{Label: `(.)_`}, []string{`only one class, "a"`, "--label"}},
		{pictures("a/1 b/1"), Options{MinPerClass: 2}, []string{"--min-per-class"}},
		{pictures("a/1 b/1"), Options{Root: "x"}, []string{"--root is for"}},
		{
			pictures("a/1 b/1"), Options{Crop: &Crop{stages.Size{Width: 4, Height: 1}, 1, 0}},
			[]string{"--crop 4x1+1+0 does not fit in its 4x1"},
		},
		{pictures("a/1 b/1"), Options{LabelColumn: "x"}, []string{"--label-column names a column of a list"}},
		{pictures("a/1 b/1"), Options{Features: "x"}, []string{"--features names a column of a table"}},
		{nil, Options{Label: "(a)", LabelColumn: "x"}, []string{"give one"}},
		{nil, Options{Label: "a.*"}, []string{"has no group"}},
		{nil, Options{Label: "(a"}, []string{"--label '(a'"}},
		{nil, Options{Exclude: []string{"[a"}}, []string{"not a valid glob"}},
	} {
		_, _, err := Load(t.Context(), c.files.write(t), c.options, stages.Size{})
		wantText(t, err, c.want...)
	}
}

func TestWhatIsNoDataset(t *testing.T) {
	dir := pictures("face").with(files{
		"a.tar": "", "a.zip": "PK", "a.xlsx": "PK\x03\x04" + strings.Repeat("\x00", 26) + "[Content_Types].xml",
	}).write(t)
	for name, want := range map[string]string{
		"gone": "does not exist", "face": "one image", "a.tar": "cut short", "a.zip": "not a whole zip", "a.xlsx": "CSV",
	} {
		_, err := Open(t.Context(), filepath.Join(dir, name), Options{})
		wantText(t, err, name, want)
	}
}

func TestEverythingLeftOutIsListed(t *testing.T) {
	dir := pictures("w/a/1 w/a/2 w/a/3.orig w/a/4 w/b/1 w/b/2 w/c/1 w/out/x.png").
		with(files{"LICENSE": "x", "w/.git/x": "x", "w/a/log": "x", "w/c/log": "x", "w/d/log": "x"}).write(t)
	d := mustLoad(t, dir, Options{MinPerClass: 2, Exclude: []string{"4"}, Ignore: []string{filepath.Join(dir, "w", "out")}})
	wantEqual(t, d.Skipped, []Skip{
		{"../LICENSE", "not an image"}, {".git", "hidden"}, {"a/3.orig", "a set-aside copy"}, {"a/4", "--exclude '4'"},
		{"a/log", "not an image"},
		{"c/1", "its class has 1 image, and --min-per-class is 2"}, {"c/log", "not an image"}, {"d/log", "not an image"},
	})
}

func TestLinks(t *testing.T) {
	dir := pictures("set/a/1 set/.store/1 elsewhere/1 elsewhere/2").write(t)
	for link, target := range map[string]string{
		"set/b": "../elsewhere", "set/c": ".store", "set/a/2": "../../elsewhere/2", "set/a/3": "gone",
		"set/a/up": "../..", "set/latest": "a", "elsewhere/back": "../set", "elsewhere/self": ".",
	} {
		if err := os.Symlink(target, filepath.Join(dir, link)); err != nil {
			t.Skip("this system has no symbolic links:", err)
		}
	}
	d := mustLoad(t, filepath.Join(dir, "set"), Options{SkipBad: true})
	wantEqual(t, rows(d.Index), "a/1=a a/2=a b/1=b b/2=b c/1=c")
	wantText(t, d.Skipped, "a/3 a broken link", "a/up a link that loops",
		"b/back a link that loops", "b/self a link that loops", "latest a link to a folder that is already")
}

func TestZipNames(t *testing.T) {
	d := mustLoad(t, pictures("Jos\x82\\1.pgm b\\1.pgm").zip(t), Options{})
	wantEqual(t, rows(d.Index), "José/1.pgm=José b/1.pgm=b")
}

func TestZipThatListsItsTopFolder(t *testing.T) {
	d := mustLoad(t, pictures("./a/1 ./b/1").with(files{"./": "", "./a/": ""}).zip(t), Options{})
	wantEqual(t, rows(d.Index), "a/1=a b/1=b")
}

// İ and Ⱥ have another length in lower case.
func TestListInAZipAtAnyPath(t *testing.T) {
	for _, folder := range []string{"İzmir", "ȺȺȺȺȺȺȺȺȺȺȺȺ", "unpacked.zip"} {
		zipped := filepath.Join(files{folder + "/x": ""}.write(t), folder, "Faces.ZIP")
		must(t, os.Rename(pictures("1 2").with(files{"l.csv": "1,a\n2,b"}).zip(t), zipped))
		wantEqual(t, rows(mustLoad(t, filepath.Join(zipped, "l.csv"), Options{}).Index), "1=a 2=b")
	}
}

func TestZipDamage(t *testing.T) {
	path := pictures("a/1 b/1").zip(t)
	data, err := os.ReadFile(path)
	must(t, err)
	must(t, os.WriteFile(path, bytes.Replace(data, []byte("\n0001"), []byte("\n0007"), 1), 0o600))
	_, _, err = Load(t.Context(), path, Options{}, stages.Size{})
	wantText(t, err, "b/1: zip: checksum error")
}

// The stream gives all the bytes, and stops before its last block. So the library never checks the sum, which is wrong.
func TestZipMemberThatNeverEnds(t *testing.T) {
	const stream = "\x00\x0c\x00\xf3\xff" + "P5 1 1 255 a"
	var data bytes.Buffer
	w := zip.NewWriter(&data)
	f, err := w.CreateRaw(&zip.FileHeader{
		Name: "a/1.pgm", Method: zip.Deflate, CRC32: 1, CompressedSize64: uint64(len(stream)), UncompressedSize64: 12,
	})
	must(t, err)
	fmt.Fprint(f, stream)
	must(t, w.Close())
	_, _, err = Load(t.Context(), filepath.Join(files{"a.zip": data.String()}.write(t), "a.zip"), Options{Label: "(1)"}, stages.Size{})
	wantText(t, err, "1.pgm: unexpected EOF")
}

func TestLimits(t *testing.T) {
	var data bytes.Buffer
	w := zip.NewWriter(&data)
	_, err := w.CreateRaw(&zip.FileHeader{Name: "a/1.pgm", Method: zip.Deflate, UncompressedSize64: 1 << 40})
	must(t, errors.Join(err, w.Close()))
	_, err = Open(t.Context(), filepath.Join(files{"big": data.String()}.write(t), "big"), Options{})
	wantText(t, err, "to 1.0 TiB, past the limit")

	dir := pictures("a/1 a/2.pgm b/1").with(files{"b/film": "x"}).write(t)
	must(t, os.Truncate(filepath.Join(dir, "a", "2.pgm"), tree.MaxFileBytes+1))
	must(t, os.Truncate(filepath.Join(dir, "b", "film"), tree.MaxFileBytes+1))
	d := mustLoad(t, dir, Options{SkipBad: true})
	wantEqual(t, d.Skipped, []Skip{{"a/2.pgm", "the file is past the limit of 1 GiB"}, {"b/film", "not an image"}})
}

func TestFileChangedAfterOpen(t *testing.T) {
	dir := pictures("a/1 b/1").write(t)
	s, err := Open(t.Context(), dir, Options{})
	must(t, err)
	for _, want := range []string{"", "short", "longer than the file was when it was listed"} {
		must(t, os.WriteFile(filepath.Join(dir, "a", "1"), []byte(want), 0o600))
		got, err := s.Read(s.Files[0], new([]byte))
		must(t, err)
		wantEqual(t, string(got), want)
	}
}

func TestOpenHonoursContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Open(ctx, pictures("a/1 b/1").write(t), Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
