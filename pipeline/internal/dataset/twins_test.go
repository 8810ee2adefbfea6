package dataset

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"example.com/runpipe/internal/store"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load"
	"example.com/runpipe/stages/load/synth"
)

func TestCopiesAreFoundOnceAndOnlyWhenWanted(t *testing.T) {
	dir, cacheDir := t.TempDir(), t.TempDir()
	drawn := synth.Options{Classes: 2, PerClass: 3, Size: stages.Size{Width: 46, Height: 56}}
	if err := synth.Write(t.Context(), dir, drawn, nil); err != nil {
		t.Fatal(err)
	}
	smaller := load.Resize(synth.Face(drawn, 0, 1), stages.Size{Width: 33, Height: 40})
	if err := os.WriteFile(filepath.Join(dir, "synthetic-1/4.pgm"), append([]byte("P5 33 40 255 "), smaller.Pix...), 0o600); err != nil {
		t.Fatal(err)
	}
	check := func(keep bool, size stages.Size, want [][]int) {
		t.Helper()
		cache := store.Open(cacheDir, store.Options{})
		defer cache.Close()
		d, err := Open(t.Context(), dir, Options{
			Load: load.Options{KeepDuplicates: keep}, Sizes: []stages.Size{size}, Store: cache, Allowance: 1 << 20,
			OnSteps: func(int, int) {}, OnProgress: func(int, int) {},
		})
		if err != nil {
			t.Fatal(err)
		}
		defer d.Close()
		if !slices.EqualFunc(d.Duplicates, want, slices.Equal) {
			t.Errorf("keep %v, size %v: got the twins %v, want %v", keep, size, d.Duplicates, want)
		}
	}
	fingerprints := func() []string {
		files, _ := filepath.Glob(filepath.Join(cacheDir, "*", "*", fmt.Sprintf("%s.*.%s", twinsStage, store.Facts)))
		return files
	}
	small, found := stages.Size{Width: 4, Height: 4}, [][]int{{1, 3}}

	check(true, small, nil)
	if fingerprints() != nil {
		t.Error("fingerprints were taken although duplicates are kept")
	}
	check(false, small, found)
	if fingerprints() == nil {
		t.Fatal("no fingerprints were stored")
	}
	for _, file := range fingerprints() {
		if err := os.Remove(file); err != nil {
			t.Fatal(err)
		}
	}
	check(false, small, found)
	if fingerprints() != nil {
		t.Error("a repeated run searched again")
	}
	check(false, drawn.Size, found)
	check(true, small, nil)
}
