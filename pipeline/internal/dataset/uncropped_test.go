package dataset

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load"
	"example.com/runpipe/stages/load/align"
	"example.com/runpipe/stages/load/synth"
)

// drawScenes writes uncropped pictures of two people, and returns their folder and the pictures by path.
func drawScenes(t *testing.T, each int, width func(person int) int) (string, map[string]stages.Gray) {
	dir, pictures := t.TempDir(), map[string]stages.Gray{}
	for i := range 2 * each {
		person := i / each
		o := synth.Options{Size: stages.Size{Width: 60, Height: 72}, Scene: stages.Size{Width: width(person), Height: 150}}
		g, path := synth.Face(o, person, i), fmt.Sprintf("%d/%d.pgm", person, i)
		pictures[path] = g
		writeInto(t, dir, path, fmt.Sprintf("P5 %d %d 255\n%s", g.Width, g.Height, g.Pix))
	}
	return dir, pictures
}

func writeInto(t *testing.T, dir, path, content string) string {
	path = filepath.Join(dir, path)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

func sceneOptions(t *testing.T) Options {
	cache := store.Open(t.TempDir(), store.Options{})
	t.Cleanup(cache.Close)
	return Options{
		Sizes: []stages.Size{{}}, Store: cache, Allowance: 1 << 30, FailFast: true,
		OnSteps: func(int, int) {}, OnProgress: func(int, int) {},
	}
}

func TestPhotographsOfMixedSizesAreRefusedBeforeAllAreDecoded(t *testing.T) {
	dir, _ := drawScenes(t, 30, func(person int) int { return 200 + 10*person })
	o, decoded := sceneOptions(t), 0
	o.OnSteps = func(_, n int) { decoded = n }
	_, err := Open(parallel.WithWorkers(t.Context(), 1), dir, o)
	if sizes, ok := errors.AsType[*load.SizesError](err); !ok || !sizes.Uncropped || decoded > samples {
		t.Errorf("after decoding %d images, got %v", decoded, err)
	}
}

func TestOneLateOddSizeIsRefusedAtOnce(t *testing.T) {
	dir, _ := drawScenes(t, 30, func(int) int { return 200 })
	writeInto(t, dir, "1/99.pgm", "P2 2 2 255 1 2 3 4")
	for _, skipBad := range []bool{false, true} {
		o, decoded := sceneOptions(t), 0
		o.Load = load.Options{SkipBad: skipBad, MinPerClass: 2}
		o.OnSteps = func(_, n int) { decoded = n }
		for range 2 { // the second time, the cache has the first image
			_, err := Open(parallel.WithWorkers(t.Context(), 1), dir, o)
			if !strings.Contains(fmt.Sprint(err), "1/99.pgm is 2x2") || decoded != 1 {
				t.Errorf("SkipBad %v: after loading %d images, got %v", skipBad, decoded, err)
			}
		}
	}
}

func TestAnOddSizeThatIsLeftOutStopsNothing(t *testing.T) {
	dir, _ := drawScenes(t, 3, func(int) int { return 200 })
	writeInto(t, dir, "alone/1.pgm", "P2 2 2 255 1 2 3 4")
	writeInto(t, dir, "alone/notes.txt", "only one picture")
	writeInto(t, dir, "1/cut.pgm", "P5 9 9 255 short")
	writeInto(t, dir, "half/1.pgm", "P2 2 2 255 1 2 3 4")
	writeInto(t, dir, "half/2.pgm", "P5 9 9 255 short")
	o := sceneOptions(t)
	o.Load.MinPerClass, o.Load.SkipBad = 2, true
	d, err := Open(t.Context(), dir, o)
	if err != nil {
		t.Fatal(err)
	}
	d.Close()
}

func TestBoxesThatMissTheFacesAreDoubted(t *testing.T) {
	dir, pictures := drawScenes(t, 3, func(int) int { return 200 })
	for name, c := range map[string]struct {
		scale, shift float64
		doubted      bool
	}{"right": {1, 0, false}, "rough": {1, 0.1, false}, "of a smaller copy": {0.5, 0, true}, "by their middles": {1, 0.5, true}} {
		boxes := "path,x,y,width,height\n"
		for path, g := range pictures {
			var x, y, side float64
			found := align.Describe([]align.Face{align.Find(g)})
			if _, err := fmt.Sscan(found[0].Values[0]+" "+found[1].Values[0]+" "+found[2].Values[0], &x, &y, &side); err != nil {
				t.Fatal(err)
			}
			boxes += fmt.Sprintf("%s,%f,%f,%f,%[4]f\n", path, c.scale*x+c.shift*side, c.scale*y+c.shift*side, c.scale*side)
		}
		o := sceneOptions(t)
		o.Load = load.Options{Align: align.Box, Meta: []string{writeInto(t, t.TempDir(), "boxes.csv", boxes)}, SkipBad: true}
		d, err := Open(t.Context(), dir, o)
		if err != nil {
			t.Fatal(err)
		}
		d.Close()
		if strings.Contains(fmt.Sprint(d.Notes), "miss the face") != c.doubted {
			t.Errorf("boxes %s gave the notes %q", name, d.Notes)
		}
	}
}

func TestEveryCropIsCutFromOneAlignedFace(t *testing.T) {
	dir, pictures := drawScenes(t, 2, func(int) int { return 200 })
	o, decoded, size := sceneOptions(t), 0, stages.Size{Width: 20, Height: 24}
	o.Sizes, o.OnSteps = []stages.Size{size}, func(_, n int) { decoded = n }
	for i, window := range []string{"80x60+8+30", "", "20x24+30+40", "96x120+0+0"} {
		crop, _ := load.ParseCrop(window)
		o.Load = load.Options{Align: align.Auto, Crop: crop}
		d, err := Open(t.Context(), dir, o)
		if err != nil {
			t.Fatal(err)
		}
		defer d.Close()
		x, err := d.Features(t.Context(), size)
		if err != nil {
			t.Fatal(err)
		}
		if i > 0 && decoded > 0 {
			t.Errorf("--crop %q decoded %d of %d images again", window, decoded, len(pictures))
		}
		for row, path := range d.Index.Paths {
			data, _ := os.ReadFile(filepath.Join(dir, path))
			want, _ := o.Load.Decode(data)
			got, err := x.Images().Read(row, new([]byte))
			if err != nil || d.Size != want.Size || !bytes.Equal(got.Pix, load.Resize(want, size).Pix) {
				t.Errorf("--crop %q: %s differs from a fresh decoding (%v)", window, path, err)
			}
		}
	}
}

func TestLargePhotographsAreNotReadAgainForTheirTraces(t *testing.T) {
	dir, _ := drawScenes(t, 2, func(person int) int { return []int{200, 3400}[person] })
	o := sceneOptions(t)
	o.Load.Align = align.Auto
	d, err := Open(t.Context(), dir, o)
	if err != nil {
		t.Fatal(err)
	}
	defer d.Close()
	want, err := o.Load.Traces(t.Context(), []string{"0", "0", "1", "1"}, d.ReadOriginal)
	if err := errors.Join(err, os.RemoveAll(filepath.Join(dir, "1"))); err != nil {
		t.Fatal(err)
	}
	if got, err := d.Traces(t.Context(), stages.Span(0, 4)); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("the traces differ from those of the files (%v)", err)
	}
}
