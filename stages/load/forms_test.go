package load

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"io"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/image/bmp"

	"example.com/runpipe/internal/testenv"
	"example.com/runpipe/stages"
)

func binaryPGM(g stages.Gray) string {
	return fmt.Sprintf("P5\n%d %d\n255\n%s", g.Width, g.Height, g.Pix)
}

func deepPGM(g stages.Gray) string {
	data := fmt.Appendf(nil, "P5 %d %d 65535\n", g.Width, g.Height)
	for _, v := range g.Pix {
		data = append(data, v, v)
	}
	return string(data)
}

func plainPGM(g stages.Gray) string {
	data := fmt.Appendf(nil, "P2\r\n# plain\r\n%d %d\r\n255\r\n", g.Width, g.Height)
	for _, v := range g.Pix {
		data = append(strconv.AppendInt(data, int64(v), 10), ' ')
	}
	return string(data)
}

func encoder(t *testing.T, encode func(io.Writer, image.Image) error) func(stages.Gray) string {
	return func(g stages.Gray) string {
		var data bytes.Buffer
		must(t, encode(&data, &image.Gray{Pix: g.Pix, Stride: g.Width, Rect: image.Rect(0, 0, g.Width, g.Height)}))
		return data.String()
	}
}

// checkForms saves a dataset of s1/1.pgm, s1/2.pgm... in each way that people have it, and loads it again.
func checkForms(t *testing.T, want stages.Index, images stages.ImageList) {
	as := func(name string, encode func(stages.Gray) string) files {
		fs := files{}
		for row, path := range want.Paths {
			class, number, _ := strings.Cut(strings.TrimSuffix(path, ".pgm"), "/")
			fs[fmt.Sprintf(name, class, number)] = encode(images[row])
		}
		return fs
	}
	list := func(format string) string {
		var text string
		for row, path := range want.Paths {
			text = fmt.Sprintf(format, path, want.Classes[want.Labels[row]]) + text // last row first
		}
		return text
	}
	check := func(name, path string, o Options, samePaths bool) {
		t.Run(name, func(t *testing.T) {
			d, got, err := Load(t.Context(), path, o, stages.Size{})
			must(t, err)
			if !samePaths {
				d.Index.Paths, d.Index.Relative = want.Paths, nil
			}
			wantEqual(t, d.Index, want)
			if !reflect.DeepEqual(got, images) {
				t.Error("the pixels differ")
			}
		})
	}
	plain, wrapped := as("%s/%s.pgm", binaryPGM), as("download/all faces/%s/%s.pgm", binaryPGM)
	litter := files{
		"README": "P1 is the first person", ".DS_Store": "x", "docs/notes.txt": "x", "s1/Thumbs.db": "x", "s1/WS_FTP.LOG": "x",
		"s1/._1.pgm":        "x",
		"__MACOSX/s1/1.pgm": "x", "s2/1.pgm.bad": plain["s1/1.pgm"], "s2/1.pgm~": plain["s1/1.pgm"], "s2/.thumbs/1.pgm": plain["s1/1.pgm"],
		"artifacts/CACHEDIR.TAG": "", "artifacts/mean.pgm": plain["s1/1.pgm"],
	}
	check("BMP", as("%s/%s.bmp", encoder(t, bmp.Encode)).write(t), Options{}, false)
	check("PNG named as PGM", as("%s/%s.pgm", encoder(t, (&png.Encoder{CompressionLevel: png.NoCompression}).Encode)).write(t),
		Options{}, true)
	check("16-bit PGM", as("%s/%s.pgm", deepPGM).zip(t), Options{}, true)
	check("ASCII PGM", as("%s/%s.pgm", plainPGM).zip(t), Options{}, true)
	check("flat", as("%s_%s.sad", binaryPGM).write(t), Options{Label: "^([^_]+)_"}, false)
	check("littered", plain.with(litter).write(t), Options{}, true)
	check("zipped, wrapped and littered", wrapped.with(files{"README": "x", "__MACOSX/download/._a": "x"}).zip(t), Options{}, true)
	check("zipped flat with a list", as("%s-%s.pgm", binaryPGM).with(files{"a.csv": strings.ReplaceAll(list("%s,%s\n"), "/", "-")}).zip(t),
		Options{}, false)

	dir := wrapped.with(files{
		"list.csv":    "Path,Label\n" + list("download/all faces/%s,%s\n"),
		"windows.csv": strings.ReplaceAll(list("C:/Users/me/faces/%s;%s\r\n"), "/", `\`),
	}).write(t)
	check("wrapped", dir, Options{}, true)
	check("listed", filepath.Join(dir, "list.csv"), Options{}, false)
	check("listed elsewhere", filepath.Join(dir, "windows.csv"), Options{Root: filepath.Join(dir, "download", "all faces")}, false)
}

func TestFormsOfGeneratedSet(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	want := stages.Index{Classes: []string{"s1", "s2", "s10"}, Twins: stages.Span(0, 9)}
	var images stages.ImageList
	for label, class := range want.Classes {
		for _, number := range []string{"1", "2", "10"} {
			g := stages.NewGray(stages.Size{Width: 7, Height: 5}, 255)
			_, _ = random.Read(g.Pix)
			g.Pix[0] = "\n #"[label]
			want.Paths, want.Labels, images = append(want.Paths, class+"/"+number+".pgm"), append(want.Labels, label), append(images, g)
		}
	}
	checkForms(t, want, images)
}

func TestFormsOfORL(t *testing.T) {
	d, images, err := Load(t.Context(), testenv.Shared(t, "data/orl"), Options{}, stages.Size{})
	must(t, err)
	wantEqual(t, d.Sizes, []Count{{"92x112", 400, "s1/1.pgm"}})
	wantEqual(t, d.Skipped, []Skip{{"README", "not an image"}})
	list := images.(stages.ImageList)
	checkForms(t, d.Index, list)

	for row, g := range list {
		_, info := Decode([]byte(strings.ReplaceAll(binaryPGM(g), "\n", "\r\n")), nil)
		if strings.Contains(info.Problem, "text-mode") != bytes.Contains(g.Pix, []byte("\n")) {
			t.Errorf("%s after a text-mode transfer: problem %q", d.Index.Paths[row], info.Problem)
		}
	}
}

func TestYaleBAsPublished(t *testing.T) {
	dir := testenv.Shared(t, "data/yaleb")
	_, _, err := Load(t.Context(), dir, Options{}, stages.Size{})
	wantText(t, err, "28 of 2452 images are 640x480 and the rest 168x192", "--exclude '*Ambient*'", "--size 168x192")
	d := mustLoad(t, dir, Options{Exclude: []string{"*Ambient*"}})
	wantEqual(t, []int{d.Index.Len(), len(d.Index.Classes), len(d.Skipped)}, []int{2414, 38, 38 + 38 + 38 + 18 + 1})
}
