package pipeline

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"example.com/runpipe/pipeline/model"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load/synth"
)

func TestAModelsNumPyExportHoldsOneBatchAtATime(t *testing.T) {
	const images, copies = 8, 16
	faces, out, size := filepath.Join(t.TempDir(), "faces"), t.TempDir(), stages.Size{Width: 400, Height: 400}
	if err := synth.Write(t.Context(), faces, synth.Options{Classes: 2, PerClass: images / 2, Size: size, Seed: 1}, nil); err != nil {
		t.Fatal(err)
	}
	e := Experiment{Dataset: faces, Artifacts: t.TempDir(), Project: []string{"pixels"}, Fit: []string{"nearest"}}
	m, err := Train(t.Context(), e, 0)
	if err != nil {
		t.Fatal(err)
	}
	var held []int64
	in := model.Input{Paths: slices.Repeat([]string{faces}, copies), OnProgress: func(_, _ int) {
		var memory runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&memory)
		held = append(held, int64(memory.HeapAlloc))
	}}
	if _, err := ExportCoordinates(t.Context(), m, in, ExportOptions{To: filepath.Join(out, "x.npy")}); err != nil {
		t.Fatal(err)
	}
	const header = 128
	values := int64(8 * images * copies * size.Pixels())
	if grown := held[len(held)-1] - held[1]; len(held) < 5 || grown > values/4 {
		t.Errorf("the memory grew by %d bytes over %d batches of %d bytes in all", grown, len(held)-1, values)
	}
	if info, err := os.Stat(filepath.Join(out, "x.npy")); err != nil || info.Size() != header+values {
		t.Errorf("got %v, %v; want %d bytes", info, err, header+values)
	}
	if left, _ := filepath.Glob(filepath.Join(out, ".*.tmp")); left != nil {
		t.Errorf("left behind %v", left)
	}
}
