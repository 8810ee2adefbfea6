package load

import (
	"strings"
	"testing"

	"example.com/runpipe/stages"
)

func TestBadFilesAreReportedTogether(t *testing.T) {
	dir := pictures("a/1 a/2 b/1 b/2 c/1").with(files{"a/3.png": "", "c/2": "P5 4 1 255\nab"}).write(t)
	d, _, err := Load(t.Context(), dir, Options{MinPerClass: 2}, stages.Size{})
	wantText(t, err, "2 bad files", "a/3.png: the file is empty", "c/2: bad PGM: the file is cut short", "--skip-bad")
	skipping := mustLoad(t, dir, Options{MinPerClass: 2, SkipBad: true})
	wantEqual(t, rows(skipping.Index), "a/1=a a/2=a b/1=b b/2=b")
	wantText(t, skipping.Notes, "2 bad files", "1 class with fewer")
	wantText(t, skipping.Skipped, "a/3.png the file is empty", "c/1 its class has 1 image")
	wantEqual(t, d.Skipped, skipping.Skipped)
}

func TestMixedSizes(t *testing.T) {
	dir := pictures("a/1 b/1").with(files{"b/2": "P2 2 1 9 0 9"}).write(t)
	d, _, err := Load(t.Context(), dir, Options{}, stages.Size{})
	wantText(t, err, "1 of 3 images is 2x1 and the rest 4x1", "--exclude 'b/2'", "--size 4x1")
	wantEqual(t, d.Sizes, []Count{{"4x1", 2, "a/1"}, {"2x1", 1, "b/2"}})

	small := stages.Size{Width: 2, Height: 1}
	d, _, err = Load(t.Context(), dir, Options{}, small)
	must(t, err)
	wantText(t, d.Notes, "1 of 3 images is 2x1")
	wantEqual(t, mustLoad(t, dir, Options{Crop: &Crop{Size: small}}).Size, small)
}

func TestTwins(t *testing.T) {
	d := mustLoad(t, files{
		"a/1": "P2 2 1 255 51 255", "a/2": "P2 2 1 255 0 1", "a/3": "P2 2 1 65535 0 257", "a/4": "P2 2 1 65535 0 256",
		"b/1": "P3 2 1 5 1 1 1 5 5 5", "b/2": "P2 2 1 254 0 1",
	}.write(t), Options{})
	wantEqual(t, d.Index.Twins, []int{0, 1, 1, 3, 0, 5})
	wantEqual(t, d.Duplicates, [][]int{{0, 4}, {1, 2}})
	wantEqual(t, d.Notes, []string{"the same picture is under two labels in 1 case: a/1 (a) = b/1 (b)"})
}

func TestFromRows(t *testing.T) {
	paths, labels := strings.Fields("p10 p2 q r1 r2 r3"), strings.Fields("10 10 1 9 9 9")
	d, err := FromRows(Rows{Paths: paths, Labels: labels}, Options{MinPerClass: 2, Exclude: []string{"r2"}})
	must(t, err)
	wantEqual(t, rows(d.Index), "r1=9 r3=9 p2=10 p10=10")
	wantEqual(t, d.Files, []int{3, 5, 1, 0})
	_, err = FromRows(Rows{Paths: []string{"a", "b", "a"}, Labels: labels[:3]}, Options{})
	wantText(t, err, "rows 0 and 2", `"a"`)
}
