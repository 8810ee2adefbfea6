package synth

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"example.com/runpipe/stages"
)

var small = Options{Classes: 3, PerClass: 4, Size: stages.Size{Width: 23, Height: 28}, Seed: 1}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestNoTwoFacesAreTheSame(t *testing.T) {
	seen := map[string]bool{}
	for seed := range uint64(3) {
		o := Options{Size: stages.Size{Width: minSide, Height: minSide}, Seed: seed}
		for i := range 2500 {
			pix := string(Face(o, i/50, i%50).Pix)
			if seen[pix] {
				t.Fatalf("seed %d, class %d, image %d was drawn before", seed, i/50, i%50)
			}
			seen[pix] = true
		}
	}
}

func TestWriteSavesEachFaceLabelledSynthetic(t *testing.T) {
	dir, o := t.TempDir(), small
	o.PerClass = 260 // more than one worker's run
	var calls atomic.Int64
	must(t, Write(t.Context(), dir, o, func() { calls.Add(1) }))
	files, _ := filepath.Glob(filepath.Join(dir, "synthetic-*", "*.pgm"))
	if len(files) != 780 || calls.Load() != 780 {
		t.Errorf("%d files and %d progress calls, want 780", len(files), calls.Load())
	}
	data, err := os.ReadFile(filepath.Join(dir, "synthetic-3", "258.pgm"))
	must(t, err)
	header, ok := bytes.CutSuffix(data, Face(small, 2, 257).Pix)
	if !ok || !bytes.HasPrefix(header, []byte("P5\n# synthetic")) || !bytes.HasSuffix(header, []byte("\n23 28\n255\n")) {
		t.Errorf("the file is not a labelled PGM of the face: %.90q", data)
	}
	if !Drawn([]string{ClassName(0), ClassName(7)}) || Drawn([]string{ClassName(0), "s1"}) || Drawn(nil) {
		t.Error("Drawn does not tell synthetic class names from others")
	}
}

func TestWriteAgainOnlyFinishesTheSet(t *testing.T) {
	dir := t.TempDir()
	must(t, Write(t.Context(), dir, small, nil))
	whole, cut := filepath.Join(dir, "synthetic-1", "1.pgm"), filepath.Join(dir, "synthetic-1", "2.pgm")
	past := time.Unix(1e9, 0)
	must(t, os.Chtimes(whole, past, past))
	must(t, os.Truncate(cut, 100))
	must(t, Write(t.Context(), dir, small, nil))
	if info, err := os.Stat(whole); err != nil || !info.ModTime().Equal(past) {
		t.Errorf("a whole file was written again (%v)", err)
	}
	if data, _ := os.ReadFile(cut); !bytes.HasSuffix(data, Face(small, 0, 1).Pix) {
		t.Error("a file that was cut short was not finished")
	}
}

func TestWriteLeavesOtherFilesAlone(t *testing.T) {
	for name, ownFolder := range map[string]bool{"notes.txt": false, "README.txt": false, "synthetic-2/3.pgm": true} {
		dir := t.TempDir()
		if ownFolder {
			must(t, Write(t.Context(), dir, small, nil))
		}
		path := filepath.Join(dir, name)
		must(t, os.WriteFile(path, []byte("mine"), 0o666))
		if err := Write(t.Context(), dir, small, nil); err == nil || !strings.Contains(err.Error(), filepath.Base(name)) {
			t.Errorf("%s: got error %v", name, err)
		}
		if data, _ := os.ReadFile(path); string(data) != "mine" {
			t.Errorf("%s was replaced", name)
		}
	}
	dir, more := t.TempDir(), small
	more.Classes++
	must(t, Write(t.Context(), dir, small, nil))
	if Write(t.Context(), dir, more, nil) == nil {
		t.Error("two sets were mixed")
	}
}

func TestWriteRefusesBadOptions(t *testing.T) {
	for want, o := range map[string]Options{
		"--classes is 0":    {PerClass: 1, Size: small.Size},
		"--per-class is -1": {Classes: 1, PerClass: -1, Size: small.Size},
		"lower --classes":   {Classes: 1 << 30, PerClass: 1 << 30, Size: small.Size},
		"--size is 5x9":     {Classes: 1, PerClass: 1, Size: stages.Size{Width: 5, Height: 9}},
		"--size is 9x5000":  {Classes: 1, PerClass: 1, Size: stages.Size{Width: 9, Height: 5000}},
	} {
		if err := Write(t.Context(), t.TempDir(), o, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestWriteStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	var calls atomic.Int64
	err := Write(ctx, t.TempDir(), Options{Classes: 1, PerClass: 200, Size: small.Size}, func() { calls.Add(1); cancel() })
	if !errors.Is(err, context.Canceled) || calls.Load() != 1 {
		t.Errorf("got %v after %d images", err, calls.Load())
	}
}

func BenchmarkFace(b *testing.B) {
	for _, size := range []stages.Size{{Width: 92, Height: 112}, {Width: 32, Height: 32}} {
		b.Run(size.String(), func(b *testing.B) {
			for n := 0; b.Loop(); n++ {
				Face(Options{Size: size}, n, n)
			}
		})
	}
}
