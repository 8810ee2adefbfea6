package pipeline

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/runpipe/internal/store"
	"example.com/runpipe/pipeline/internal/plan"
	"example.com/runpipe/pipeline/internal/runfiles"
	"example.com/runpipe/stages"
)

// testingT is what the helpers need of a test or of a property check.
type testingT interface {
	Helper()
	Fatalf(format string, args ...any)
	Context() context.Context
}

func must(t testingT, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

var patternSize = stages.Size{Width: 12, Height: 14}

// pattern is a class's own random image under so much noise that classifiers make mistakes.
// It is made from integers alone, so it is the same on every CPU.
func pattern(size stages.Size, class, n int) stages.Gray {
	own, noise := rand.NewPCG(uint64(class), 0), rand.NewPCG(uint64(class), uint64(n+1))
	image := stages.Gray{Size: size, Max: 255, Pix: make([]byte, size.Pixels())}
	for i := range image.Pix {
		image.Pix[i] = byte(own.Uint64()%72 + noise.Uint64()%184)
	}
	return image
}

func writePGM(t testingT, path string, image stages.Gray) {
	t.Helper()
	data := append(fmt.Appendf(nil, "P5 %d %d 255\n", image.Width, image.Height), image.Pix...)
	must(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, data, 0o600)))
}

// writePatterns fills dir with the files cCLASS/N.pgm, and returns it.
func writePatterns(t testingT, dir string, size stages.Size, classes, perClass int) string {
	t.Helper()
	for class := range classes {
		for n := range perClass {
			writePGM(t, filepath.Join(dir, fmt.Sprintf("c%d/%d.pgm", class, n)), pattern(size, class, n))
		}
	}
	return dir
}

// smallExperiment has every kind of step, and few of each. It has one worker, so that its file operations come in one order.
func smallExperiment(t *testing.T) Experiment {
	return Experiment{
		Dataset: writePatterns(t, t.TempDir(), patternSize, 3, 4), Artifacts: t.TempDir(), Workers: 1,
		Split: []string{"kfold:n=2"}, Project: []string{"meansvd:k=3"}, Fit: []string{"lda"},
	}
}

// widened adds cells to a [smallExperiment] that read all its pixels, tables and models.
func widened(e Experiment) Experiment {
	e.Project, e.Fit = slices.Concat(e.Project, []string{"singular:k=3"}), slices.Concat(e.Fit, []string{"lda:rule=mean"})
	return e
}

// withCacheCopy gives e an artifacts folder of its own that starts with the same cache.
func withCacheCopy(t *testing.T, e Experiment) Experiment {
	t.Helper()
	original := store.Dir(e.Artifacts)
	e.Artifacts = t.TempDir()
	if _, err := os.Stat(original); err == nil {
		must(t, os.CopyFS(store.Dir(e.Artifacts), os.DirFS(original)))
	}
	return e
}

// attempt is all that one run gave.
type attempt struct {
	*Results
	err  error
	told []string          // notes and warnings
	seen map[string]string // whatever must not depend on the cache, by name
}

func tryRun(ctx context.Context, e Experiment, a plan.Access) attempt {
	got := attempt{seen: map[string]string{}}
	e.OnNote = func(text string) { got.told = append(got.told, text) }
	if got.Results, got.err = run(ctx, e, a); got.Results == nil {
		got.seen["error"] = got.err.Error()
		return got
	}
	plain := *got.Results
	plain.Stages, plain.Out = Stages{}, filepath.Base(plain.Out)
	text, err := json.Marshal(plain)
	got.seen["results"], got.seen["error"] = string(text), fmt.Sprint(errors.Join(got.err, err))
	for _, name := range runfiles.Outputs {
		data, _ := os.ReadFile(filepath.Join(got.Out, name)) // a missing file differs from a fresh run's
		got.seen[name] = string(data)
	}
	return got
}

func goodRun(t testingT, e Experiment) attempt {
	t.Helper()
	got := tryRun(t.Context(), e, plan.Access{})
	must(t, got.err)
	return got
}

// freshRun runs e on an empty cache.
func freshRun(t *testing.T, e Experiment) attempt {
	t.Helper()
	e.Artifacts = t.TempDir()
	return goodRun(t, e)
}

// mustEqual fails unless the results and their files are the fresh ones to the bit.
func (a attempt) mustEqual(t testingT, fresh attempt, when string) {
	t.Helper()
	for _, name := range append([]string{"error", "results"}, runfiles.Outputs...) {
		if a.seen[name] != fresh.seen[name] {
			t.Fatalf("%s: %s is\n%.2000q\nand a fresh run's is\n%.2000q", when, name, a.seen[name], fresh.seen[name])
		}
	}
}

// mentions counts the notes and warnings that hold text.
func (a attempt) mentions(text string) int {
	return len(slices.DeleteFunc(slices.Clone(a.told), func(note string) bool { return !strings.Contains(note, text) }))
}

func computed(s Stages) int {
	return s.Load.Computed + s.Project.Computed + s.Fit.Computed + s.Score.Computed
}

// hookedFS calls before ahead of each file operation. An error from it is the operation's.
type hookedFS struct{ before func(op, path string) error }

func (h hookedFS) try(op, path string, do func() error) error {
	if err := h.before(op, path); err != nil {
		return &fs.PathError{Op: op, Path: path, Err: err}
	}
	return do()
}

func (h hookedFS) MkdirAll(dir string) error {
	return h.try("mkdir", dir, func() error { return store.OS{}.MkdirAll(dir) })
}

func (h hookedFS) Rename(from, to string) error {
	return h.try("rename", to, func() error { return store.OS{}.Rename(from, to) })
}

func (h hookedFS) Remove(path string) error {
	return h.try("remove", path, func() error { return store.OS{}.Remove(path) })
}

func (h hookedFS) ReadDir(dir string) (entries []fs.DirEntry, err error) {
	err = h.try("list", dir, func() (err error) { entries, err = os.ReadDir(dir); return err })
	return entries, err
}

func (h hookedFS) Open(path string) (store.File, error) {
	file := hookedFile{fs: h}
	err := h.try("open", path, func() (err error) { file.File, err = os.Open(path); return err })
	return file, err
}

func (h hookedFS) CreateTemp(dir, pattern string) (store.File, error) {
	file := hookedFile{fs: h, written: true}
	err := h.try("create", dir, func() (err error) { file.File, err = os.CreateTemp(dir, pattern); return err })
	return file, err
}

type hookedFile struct {
	store.File
	fs      hookedFS
	written bool
}

func (f hookedFile) ReadAt(p []byte, offset int64) (n int, err error) {
	err = f.fs.try("read", f.Name(), func() (err error) { n, err = f.File.ReadAt(p, offset); return err })
	return n, err
}

// Write fails half-way, as on a full disk.
func (f hookedFile) Write(p []byte) (int, error) {
	n, err := f.File.Write(p[:len(p)/2])
	if err != nil {
		return n, err
	}
	rest := 0
	err = f.fs.try("write", f.Name(), func() (err error) { rest, err = f.File.Write(p[n:]); return err })
	return n + rest, err
}

func (f hookedFile) Stat() (info fs.FileInfo, err error) {
	err = f.fs.try("stat", f.Name(), func() (err error) { info, err = f.File.Stat(); return err })
	return info, err
}

// Close can fail only after writing, as on a file server.
func (f hookedFile) Close() error {
	err := f.File.Close()
	if !f.written {
		return err
	}
	return f.fs.try("close", f.Name(), func() error { return err })
}

// stride is the step through a long list of cases: all of them, or a sample under -short.
func stride(short int) int {
	if testing.Short() {
		return short
	}
	return 1
}
