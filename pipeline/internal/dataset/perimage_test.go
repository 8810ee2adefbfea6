package dataset

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/png"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/stages"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// numbered is a dataset of two-pixel images, each of which spells its own number, and a cache for it.
type numbered struct {
	*testing.T
	dir, artifacts string
	fs             store.FS
	decoded        atomic.Int64
	computed       atomic.Int64
}

func newNumbered(t *testing.T, images int) *numbered {
	n := &numbered{T: t, dir: t.TempDir(), artifacts: t.TempDir()}
	n.write(0, images)
	return n
}

func (n *numbered) path(i int) string { return filepath.Join(n.dir, fmt.Sprintf("c%d/%d.pgm", i%2, i)) }

func (n *numbered) write(from, to int) {
	for i := from; i < to; i++ {
		check(n.T, os.MkdirAll(filepath.Dir(n.path(i)), 0o700))
		check(n.T, os.WriteFile(n.path(i), append([]byte("P5 2 1 255\n"), byte(i), byte(i>>8)), 0o600))
	}
}

func (n *numbered) options(cache *store.Store) Options {
	onSteps := func(_, decoded int) { n.decoded.Store(int64(decoded)) }
	return Options{Store: cache, Sizes: []stages.Size{{}}, OnProgress: func(int, int) {}, OnSteps: onSteps}
}

// run loads the dataset, and checks features that are each image's number and its double. It calls between before it reads them.
func (n *numbered) run(hold bool, between func()) (decoded, computed int64) {
	n.Helper()
	cache := store.Open(n.artifacts, store.Options{Dataset: "numbered", FS: n.fs, Warn: func(text string) { n.Error(text) }})
	defer cache.Close()
	d, err := Open(n.Context(), n.dir, n.options(cache))
	check(n.T, err)
	defer d.Close()
	p := PerImage{What: []string{"number"}, Stage: "project", RowBytes: 16, Hold: hold}
	compute := func(ctx context.Context, rows []int) (stages.Matrix, error) {
		n.computed.Add(int64(len(rows)))
		x, err := d.Features(ctx, d.Size)
		m := stages.NewMatrix(len(rows), 2)
		for i := 0; i < len(rows) && err == nil; i++ {
			var g stages.Gray
			if g, err = x.Images().Read(rows[i], new([]byte)); err == nil {
				number := float64(g.Sample(0) + g.Sample(1)<<8)
				copy(m.Row(i), []float64{number, 2 * number})
			}
		}
		return m, err
	}
	p.Start = func(context.Context, int) (ComputeRows, error) { return compute, nil }
	lacking := len(d.Lacking(p))
	x, err := d.PerImage(n.Context(), p)
	check(n.T, err)
	if int64(lacking) != n.computed.Load() {
		n.Errorf("%d rows were said to be lacking, and %d were computed", lacking, n.computed.Load())
	}
	between()
	m, err := x.Gather(n.Context(), stages.Span(0, d.Index.Len()))
	check(n.T, err)
	for row, path := range d.Index.Paths {
		if got := m.Row(row); filepath.Base(path) != fmt.Sprint(got[0], ".pgm") || got[1] != 2*got[0] {
			n.Fatalf("%s has the features %v", path, got)
		}
	}
	return n.decoded.Swap(0), n.computed.Swap(0)
}

func (n *numbered) expect(what string, hold bool, want int64) {
	n.Helper()
	if decoded, computed := n.run(hold, func() {}); decoded != want || computed != want {
		n.Errorf("%s: decoded %d images and computed %d rows; want %d", what, decoded, computed, want)
	}
}

func TestOnlyNewImagesAreComputed(t *testing.T) {
	for _, hold := range []bool{false, true} {
		n := newNumbered(t, 300)
		n.expect("cold", hold, 300)
		n.expect("warm", !hold, 0)
		check(t, os.Rename(n.path(4), filepath.Join(n.dir, "c1", "4.pgm")))
		n.expect("a label fixed", hold, 0)
		n.write(300, 303)
		check(t, os.Remove(n.path(7)))
		n.expect("three added and one removed", hold, 3)
	}
}

func TestAMonthOfReplacedImagesLeavesFewCopies(t *testing.T) {
	const images, nightly = 40, 10
	n := newNumbered(t, images)
	imageBytes := func() int64 {
		listing, err := store.List(n.artifacts)
		check(t, err)
		return listing.Datasets[0].ImageBytes
	}
	n.expect("cold", false, images)
	first := imageBytes()
	for night := range 30 {
		for i := range nightly {
			check(t, os.Remove(n.path(night*nightly+i)))
		}
		n.write(images+night*nightly, images+(night+1)*nightly)
		n.expect(fmt.Sprint("night ", night), false, nightly)
	}
	if last := imageBytes(); last > 2*first {
		t.Errorf("the images took %d bytes, and now take %d", first, last)
	}
}

// staleFS is a file system on which the files that are open become stale handles, as on NFS when another host removes them.
type staleFS struct {
	store.OS
	removals *atomic.Int64
}

type staleFile struct {
	store.File
	isStale func() bool
}

func (s staleFS) Open(path string) (store.File, error) {
	file, err := s.OS.Open(path)
	atOpen := s.removals.Load()
	return staleFile{file, func() bool { return s.removals.Load() > atOpen }}, err
}

func (f staleFile) ReadAt(p []byte, offset int64) (int, error) {
	if f.isStale() {
		return 0, &fs.PathError{Op: "read", Path: f.Name(), Err: syscall.ESTALE}
	}
	return f.File.ReadAt(p, offset)
}

func TestRowsWhoseFileGoesStaleAreComputedAgain(t *testing.T) {
	n, removals := newNumbered(t, 20), new(atomic.Int64)
	n.fs = staleFS{removals: removals}
	n.expect("cold", false, 20)
	decoded, computed := n.run(false, func() {
		_, err := store.Collect(n.artifacts, store.Policy{MaxBytes: new(int64(0))})
		check(t, err)
		removals.Add(1)
	})
	if decoded != 20 || computed != 20 {
		t.Errorf("decoded %d images and computed %d rows; want all 20 again", decoded, computed)
	}
}

func TestSharesBetweenThemDecodeEachImageOnce(t *testing.T) {
	n, byShares := newNumbered(t, 50), int64(0)
	for share := range 3 {
		cache := store.Open(n.artifacts, store.Options{})
		if _, err := OpenCached(t.Context(), n.dir, n.options(cache)); err != ErrNotCached { //nolint:errorlint // it is not wrapped
			t.Errorf("before share %d, the error is %v", share, err)
		}
		check(t, Decode(t.Context(), n.dir, n.options(cache), share, 3))
		cache.Close()
		byShares += n.decoded.Load()
	}
	if decoded, _ := n.run(true, func() {}); byShares != 50 || decoded != 0 {
		t.Errorf("the shares decoded %d images, and the run %d more", byShares, decoded)
	}
}

func TestDecodingStaysWithinItsMemory(t *testing.T) {
	dir := t.TempDir()
	for i := range 4 {
		var file bytes.Buffer
		picture := image.NewGray(image.Rect(0, 0, 500, 500))
		picture.Pix[i] = 1
		check(t, png.Encode(&file, picture))
		check(t, os.MkdirAll(filepath.Join(dir, fmt.Sprint("c", i/2)), 0o700))
		check(t, os.WriteFile(filepath.Join(dir, fmt.Sprintf("c%d/%d.png", i/2, i)), file.Bytes(), 0o600))
	}
	for _, c := range []struct {
		working int64
		side    int
		fits    bool
	}{{1200 << 10, 10, true}, {500 << 10, 10, false}, {1200 << 10, 9000, false}} {
		cache := store.Open(t.TempDir(), store.Options{})
		o := new(numbered).options(cache)
		o.Working, o.Sizes = c.working, []stages.Size{{Width: c.side, Height: c.side}}
		d, err := Open(parallel.WithWorkers(t.Context(), 4), dir, o)
		if (err == nil) != c.fits || err != nil && !strings.Contains(err.Error(), "raise --memory") {
			t.Errorf("%+v: the error is %v", c, err)
		}
		if d != nil {
			d.Close()
		}
		cache.Close()
	}
}

func TestPackedImagesComeBackAndCutsAreRefused(t *testing.T) {
	want := stages.ImageList{stages.NewGray(stages.Size{Width: 2, Height: 3}, 255), stages.NewGray(stages.Size{Width: 1, Height: 2}, 1023)}
	want[1].SetSample(1, 1000)
	data := Pack(want)
	got, err := Unpack(data)
	same := func(a, b stages.Gray) bool { return a.Size == b.Size && a.Max == b.Max && bytes.Equal(a.Pix, b.Pix) }
	check(t, err)
	if !slices.EqualFunc(got, want, same) {
		t.Errorf("got %v", got)
	}
	for cut := 1; cut <= len(data); cut++ {
		if _, err := Unpack(data[cut:]); err == nil {
			t.Errorf("images without their first %d bytes were accepted", cut)
		}
	}
}
