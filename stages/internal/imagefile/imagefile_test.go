package imagefile

import (
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/runpipe/internal/testenv"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/exif"
)

func contents(t testing.TB, path ...string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func decoded(t *testing.T, path ...string) stages.Gray {
	t.Helper()
	g, err := Decode(contents(t, path...))
	if err != nil {
		t.Fatalf("%s: %v", filepath.Join(path...), err)
	}
	return g
}

func samples(t testing.TB) []string {
	paths, _ := filepath.Glob("testdata/samples/*")
	if len(paths) == 0 {
		t.Fatal("no samples")
	}
	return paths
}

// difference returns the largest and the mean gap between two images of one size, in b's levels.
func difference(a, b stages.Gray) (largest int, mean float64) {
	for i := range a.Pixels() {
		gap := a.Sample(i)*b.Max/a.Max - b.Sample(i)
		largest = max(largest, gap, -gap)
		mean += float64(max(gap, -gap)) / float64(a.Pixels())
	}
	return largest, mean
}

func TestSamplesMatchPillow(t *testing.T) {
	for _, path := range samples(t) {
		got, want := decoded(t, path), decoded(t, "testdata/pillow", filepath.Base(path)+".pgm")
		if got.Size != want.Size || got.Deep() != want.Deep() {
			t.Errorf("%s: got %s to %d, want %s to %d", path, got.Size, got.Max, want.Size, want.Max)
			continue
		}
		rounding := 0
		if strings.HasSuffix(path, ".jpg") || strings.Contains(path, "lossy") {
			rounding = 1
		}
		if gap, _ := difference(got, want); gap > rounding {
			t.Errorf("%s is up to %d levels from Pillow's reading", path, gap)
		}
	}
}

func TestSuitesMatchPillowExactly(t *testing.T) {
	dir := testenv.Shared(t, "data/formats")
	lines := strings.Split(strings.TrimSpace(string(contents(t, "testdata/suites.txt"))), "\n")
	if all, _ := filepath.Glob(filepath.Join(dir, "*suite", "*.*")); len(all) != len(lines) {
		t.Errorf("the suites have %d files, and suites.txt %d", len(all), len(lines))
	}
	for _, line := range lines {
		name, want, _ := strings.Cut(line, " ")
		g := decoded(t, dir, name)
		if got := fmt.Sprintf("%s %08x", g.Size, crc32.ChecksumIEEE(g.Pix)); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestRunLengthBMP(t *testing.T) {
	const file = "BM\x00\x00\x00\x00\x00\x00\x00\x00\x3e\x00\x00\x00" + // pixels at byte 62
		"\x28\x00\x00\x00\x02\x00\x00\x00\x02\x00\x00\x00\x01\x00\x08\x00\x01\x00\x00\x00" + // 2x2, 8 bits, run-length
		"\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x02\x00\x00\x00\x00\x00\x00\x00" + "aaa\x00bbb\x00" + // two greys
		"\x04\x00\x00\x00" + "\x04\x01\x00\x00" + "\x00\x01" // rows padded to four pixels, as ImageMagick writes them
	if g, err := Decode([]byte(file)); err != nil || string(g.Pix) != "bbaa" {
		t.Errorf("got %q, %v", g.Pix, err)
	}
	_, err := Decode([]byte(file[:len(file)-6]))
	wantError(t, "without its last row", err, "cut short")
}

// Upright, the photographs differ by compression and a digit in the middle: up to 3.3 levels as Pillow reads them.
// A wrong turn or mirroring is over 30 levels off.
func TestEveryOrientationEndsUpright(t *testing.T) {
	dir := testenv.Shared(t, "data/formats/exif")
	want := decoded(t, dir, "Landscape_1.jpg")
	for i := 2; i <= 8; i++ {
		got := decoded(t, dir, fmt.Sprintf("Landscape_%d.jpg", i))
		if got.Size != want.Size {
			t.Fatalf("orientation %d gives %s, want %s", i, got.Size, want.Size)
		}
		if _, mean := difference(got, want); mean > 4 {
			t.Errorf("orientation %d is %.1f levels off on average", i, mean)
		}
	}
}

func wantError(t *testing.T, name string, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("%s: got error %v, want one with %q", name, err, part)
		}
	}
}

func TestVariantsAreRefusedByName(t *testing.T) {
	for name, variant := range map[string]string{
		"cmyk.tif": "CMYK TIFF", "float.tif": "floating-point", "jpeg.tif": "JPEG-compressed TIFF",
		"animated.webp": "animated WebP", "restarts.jpg": "restart markers", "wavelet.jp2": "JPEG 2000",
		"grey-alpha.tif": "grey TIFF with alpha",
	} {
		_, err := Decode(contents(t, "testdata/refused", name))
		wantError(t, name, err, variant, "in a new folder")
		if strings.Contains(err.Error(), "magick ") || name == "float.tif" && strings.Contains(err.Error(), "convert") {
			t.Errorf("%s: the advice does not work on Debian 12: %v", name, err)
		}
	}
}

func TestPAMIsKnownWhateverItsHeaderStartsWith(t *testing.T) {
	for _, start := range []string{"WIDTH 1\nHEIGHT 1\n", "HEIGHT 1\nWIDTH 1\n", "# a comment\nWIDTH 1\nHEIGHT 1\n"} {
		_, err := Decode([]byte("P7\n" + start + "DEPTH 1\nMAXVAL 255\nENDHDR\n\x80"))
		wantError(t, start, err, "PAM is not supported")
	}
}

func TestBadFiles(t *testing.T) {
	for file, want := range map[string]string{
		"":          "empty",
		"<html>404": "a web page",
		"version https://git-lfs.github.com/spec/v1\n": "git lfs pull",
		"oops":                                   `starts "oops"`,
		"P5 20000 20000 255\n":                   "limit of 100 megapixels",
		"P5 1 16777217 255\n":                    "its size is 1x16777217",
		"GIF89a\xff\xff\xff\xff\x00\x00\x00\x2c": "limit of 100 megapixels",
		"\x89PNG\r\n\x1a\n":                      "bad PNG: the file is cut short",
	} {
		_, err := Decode([]byte(file))
		wantError(t, file, err, want)
	}
}

func TestJPEGsThatViewersShow(t *testing.T) {
	for _, name := range []string{"grey.jpg", "colour.jpg", "progressive.jpg"} {
		file, want := string(contents(t, "testdata/samples", name)), decoded(t, "testdata/samples", name)
		forms := map[string]string{
			"no end marker": file[:len(file)-2], "half an end marker": file[:len(file)-1],
			"padding for an end marker": file[:len(file)-2] + "\x00\x00\x00",
		}
		if name != "progressive.jpg" { // it has tables of its own
			forms["no Huffman tables"] = strings.ReplaceAll(file, "\xff\xc4", "\xff\xfe") // now a comment
			forms["neither"] = strings.TrimSuffix(forms["no Huffman tables"], "\xff\xd9")
		}
		for form, data := range forms {
			if got, err := Decode([]byte(data)); err != nil || string(got.Pix) != string(want.Pix) {
				t.Errorf("%s with %s gives other pixels, or the error %v", name, form, err)
			}
		}
		_, err := Decode([]byte(strings.ReplaceAll(file, "\xff\xdb", "\xff\xfe")))
		wantError(t, name, err, "no quantization table")
		scan := strings.LastIndex(file, "\xff\xda")
		_, err = Decode(append([]byte(file[:(scan+len(file))/2]), make([]byte, 1<<14)...))
		wantError(t, name+" with zeros for its end", err, "cut short")
	}
}

func TestRGBATIFFWithoutExtraSamples(t *testing.T) {
	const extraSamples, unknownTag = "\x52\x01\x03\x00\x01\x00\x00\x00", "\x55\x01\x03\x00\x01\x00\x00\x00"
	for name, like := range map[string]string{"alpha.tif": "alpha.png", "padded.tif": "colour.ppm"} {
		file := strings.Replace(string(contents(t, "testdata/samples", name)), extraSamples, unknownTag, 1)
		if exif.Block(file).Int(exif.ExtraSamples, unstated) != unstated {
			t.Fatalf("%s still has the tag", name)
		}
		if got, err := Decode([]byte(file)); err != nil || string(got.Pix) != string(decoded(t, "testdata/samples", like).Pix) {
			t.Errorf("%s differs from %s, or gives the error %v", name, like, err)
		}
	}
}

func TestARawFileIsNotItsThumbnail(t *testing.T) {
	file := exif.Block(contents(t, "testdata/samples/deep.tif"))
	if _, err := Decode(file.Trading(exif.Planar, exif.NewSubfileType, 1)); !errors.Is(err, ErrRaw) {
		t.Errorf("got the error %v", err)
	}
	if _, err := Decode(file.Trading(exif.Planar, exif.NewSubfileType, 2)); err != nil {
		t.Errorf("a page of a document: %v", err)
	}
}

func TestShallowColourKeepsItsLuma(t *testing.T) {
	g, err := Decode([]byte("P3 2 1 1  1 0 0  1 1 1"))
	if err != nil || g.Max != 255 || string(g.Pix) != "\x4c\xff" {
		t.Errorf("got %+v, %v; want red as 76 and white as 255", g, err)
	}
}

// A file that is cut short says so, unless all its pixels are still there.
func TestTruncation(t *testing.T) {
	for _, path := range samples(t) {
		data, want := contents(t, path), decoded(t, path)
		for n := 0; n < len(data) && !strings.Contains(path, "turned"); n++ {
			got, err := Decode(data[:n])
			if err == nil && string(got.Pix) != string(want.Pix) {
				t.Errorf("the first %d of %s's %d bytes give other pixels", n, path, len(data))
			}
			if err != nil && n > 24 && !strings.Contains(err.Error(), "cut short") {
				t.Errorf("the first %d of %s's %d bytes: %v", n, path, len(data), err)
				break
			}
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, path := range samples(f) {
		f.Add(contents(f, path))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if g, err := Decode(data); err == nil && (g.Pixels() < 1 || g.Max < 1 || len(g.Pix) != g.Bytes()) {
			t.Fatalf("%d bytes for %s to %d", len(g.Pix), g.Size, g.Max)
		}
	})
}
