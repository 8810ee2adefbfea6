package stages

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"

	"example.com/runpipe/internal/kernel"
	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/stages/internal/gram"
)

// noise returns n random images, whose Max goes round the given whites.
func noise(n int, size Size, whites ...int) ImageList {
	rng := rand.New(rand.NewPCG(1, 2))
	images := make(ImageList, n)
	for i := range images {
		images[i] = NewGray(size, whites[i%len(whites)])
		for p := range size.Pixels() {
			images[i].SetSample(p, rng.IntN(images[i].Max+1))
		}
	}
	return images
}

// streamed hands its images out through the caller's buffer, as a list on disk does, and counts the reads.
type streamed struct {
	ImageList
	reads atomic.Int64
	fail  error // what reading the last image returns
}

func (s *streamed) Read(i int, buf *[]byte) (Gray, error) {
	s.reads.Add(1)
	if i == s.Len()-1 && s.fail != nil {
		return Gray{}, s.fail
	}
	g := s.ImageList[i]
	*buf = append((*buf)[:0], g.Pix...)
	g.Pix = *buf
	return g, nil
}

func dot(t testing.TB, workers int, f *Features, rows, cols []int) Matrix {
	t.Helper()
	dst := NewMatrix(len(rows), len(cols)+1)
	for i := range dst.Data {
		dst.Data[i] = math.NaN()
	}
	dst.Cols--
	if err := f.Dot(parallel.WithWorkers(t.Context(), workers), rows, cols, dst); err != nil {
		t.Fatal(err)
	}
	return dst
}

func TestDotValues(t *testing.T) {
	kernel.Each(t, func(t *testing.T) {
		for _, size := range []Size{{1, 1}, {3, 3}, {67, 63}} {
			for _, whites := range [][]int{{255}, {255, 1, 100}, {255, 65535, 200, 256}} {
				images := noise(27, size, whites...)
				got := dot(t, 2, FromImages(images), Span(0, 27), Span(0, 27))
				for i, a := range images {
					for j, b := range images {
						var sum int64
						for p := range size.Pixels() {
							sum += int64(a.Sample(p)) * int64(b.Sample(p))
						}
						want, tolerance := float64(sum)/(float64(a.Max)*float64(b.Max)), 0.0
						if a.Deep() || b.Deep() {
							tolerance = 1e-13 * want
						}
						if !(math.Abs(got.At(i, j)-want) <= tolerance) {
							t.Fatalf("%v, whites %v: (%d, %d) is %v, want %v", size, whites, i, j, got.At(i, j), want)
						}
					}
				}
			}
		}
	})
}

func TestDotOfLargeImagesDoesNotOverflow(t *testing.T) {
	size := Size{701, 499}
	white, black := Gray{size, 255, slices.Repeat([]byte{255}, size.Pixels())}, NewGray(size, 255)
	f := FromImages(ImageList{white, black})
	kernel.Each(t, func(t *testing.T) {
		for _, pairs := range []int{1, 8} {
			rows := slices.Repeat([]int{0, 1}, pairs)
			got := dot(t, 2, f, rows, rows[1:])
			if got.At(0, 0) != 0 || got.At(1, 0) != 0 {
				t.Errorf("white and black times black are %v and %v", got.At(0, 0), got.At(1, 0))
			}
			if got := dot(t, 2, f, rows, rows).At(0, 0); got != float64(size.Pixels()) {
				t.Errorf("white times white is %v, want %d", got, size.Pixels())
			}
		}
	})
}

func TestDotDependsOnItsTwoRowsAlone(t *testing.T) {
	const n = 60
	size, all := Size{25, 21}, Span(0, n)
	shuffled := rand.New(rand.NewPCG(3, 4)).Perm(n)
	table, err := FromImages(noise(n, size, 999)).Gather(t.Context(), all)
	if err != nil {
		t.Fatal(err)
	}
	kinds := map[string]func() *Features{
		"8-bit":  func() *Features { return FromImages(&streamed{ImageList: noise(n, size, 255, 90)}) },
		"deep":   func() *Features { return FromImages(&streamed{ImageList: noise(n, size, 4095)}) },
		"mixed":  func() *Features { return FromImages(&streamed{ImageList: noise(n, size, 255, 255, 65535)}) },
		"matrix": func() *Features { return FromMatrix(table) },
	}
	lists := [][]int{nil, {0}, {2}, {3, 0, 3}, Span(5, 40), shuffled[:31], shuffled}
	defer func(held, passing int) { gram.HeldValues, gram.PassingValues = held, passing }(gram.HeldValues, gram.PassingValues)

	kernel.Each(t, func(t *testing.T) {
		for kind, features := range kinds {
			gram.HeldValues, gram.PassingValues = 1<<20, 1<<20
			whole := dot(t, 1, features(), all, all)
			gram.HeldValues, gram.PassingValues = 1700, 1100
			for _, f := range []*Features{features(), features().KeepGram(8 * n * n)} {
				for _, rows := range lists {
					norms, err := f.SquaredNorms(t.Context(), rows)
					if err != nil {
						t.Fatal(err)
					}
					for i, row := range rows {
						if norms[i] != whole.At(row, row) {
							t.Fatalf("%s: row %d's squared norm is %v, want %v", kind, row, norms[i], whole.At(row, row))
						}
					}
					for _, cols := range lists {
						got := dot(t, 3, f, rows, cols)
						for i, row := range rows {
							for j, col := range cols {
								if got.At(i, j) != whole.At(row, col) {
									t.Fatalf("%s, %d x %d: (%d, %d) is %v, want %v",
										kind, len(rows), len(cols), row, col, got.At(i, j), whole.At(row, col))
								}
							}
						}
					}
				}
			}
		}
	})
}

func TestGramIsKeptOnlyWithinItsBudget(t *testing.T) {
	const n, calls = 20, 6
	for budget, want := range map[int64]int64{8 * n * n: n, 8*n*n - 1: calls * n} {
		images := &streamed{ImageList: noise(n, Size{4, 4}, 255)}
		f := FromImages(images).KeepGram(budget)
		ctx := parallel.WithWorkers(t.Context(), 3)
		err := parallel.For(ctx, calls, func(int) error { return f.Dot(ctx, Span(0, n), Span(0, n), NewMatrix(n, n)) })
		if got := images.reads.Load(); err != nil || got != want {
			t.Errorf("a budget of %d read %d images, want %d (error %v)", budget, got, want, err)
		}
	}
}

func TestDotReportsReadErrors(t *testing.T) {
	damaged, all := errors.New("damaged"), Span(0, 20)
	for _, white := range []int{255, 1000} {
		for _, budget := range []int64{0, 1 << 20} {
			f := FromImages(&streamed{ImageList: noise(20, Size{4, 4}, white), fail: damaged}).KeepGram(budget)
			for _, rows := range [][]int{{0}, {19}, all} {
				if err := f.Dot(t.Context(), rows, all, NewMatrix(len(rows), 20)); !errors.Is(err, damaged) {
					t.Errorf("white %d, budget %d, %d rows: got %v", white, budget, len(rows), err)
				}
			}
			if _, err := f.SquaredNorms(t.Context(), all); !errors.Is(err, damaged) {
				t.Errorf("white %d, budget %d, norms: got %v", white, budget, err)
			}
		}
	}
}

func TestCancelledGramIsNotKept(t *testing.T) {
	images, all := noise(20, Size{4, 4}, 255), Span(0, 20)
	f := FromImages(images).KeepGram(1 << 20)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := f.Dot(ctx, all, all, NewMatrix(20, 20)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the context's error", err)
	}
	if got, want := dot(t, 1, f, all, all).Row(7), dot(t, 1, FromImages(images), all, all).Row(7); !slices.Equal(got, want) {
		t.Errorf("after a cancelled call, got %v, want %v", got, want)
	}
}

// BenchmarkDot counts a multiplication and an addition for each pixel of each distinct pair.
func BenchmarkDot(b *testing.B) {
	for _, c := range []struct {
		rows, n, white int
		size           Size
	}{
		{1, 400, 255, Size{92, 112}}, {80, 400, 255, Size{92, 112}}, {400, 400, 255, Size{92, 112}},
		{2414, 2414, 255, Size{168, 192}}, {2414, 2414, 65535, Size{168, 192}},
	} {
		pairs := float64(c.rows * c.n)
		if c.rows == c.n {
			pairs = float64(c.n*(c.n+1)) / 2
		}
		b.Run(fmt.Sprintf("%dx%dx%v,max=%d", c.rows, c.n, c.size, c.white), func(b *testing.B) {
			f, dst := FromImages(noise(c.n, c.size, c.white)), NewMatrix(c.rows, c.n)
			kernel.Each(b, func(b *testing.B) {
				for b.Loop() {
					if err := f.Dot(b.Context(), Span(0, c.rows), Span(0, c.n), dst); err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric(2*pairs*float64(c.size.Pixels())*float64(b.N)/float64(b.Elapsed().Nanoseconds()), "GOP/s")
			})
		})
	}
}

func TestCombinationsOfEveryDepth(t *testing.T) {
	images, rows := noise(70, Size{41, 39}, 255, 65535, 100), append(Span(3, 70), 0)
	table, err := FromImages(images).Gather(t.Context(), Span(0, len(images)))
	if err != nil {
		t.Fatal(err)
	}
	coef := table.Slice(0, 5, 0, len(rows))
	var first Matrix
	for workers, f := range []*Features{FromMatrix(table), FromImages(images), FromImages(&streamed{ImageList: images})} {
		got := table.RowRange(0, coef.Rows).Clone()
		if err := f.AddCombinations(parallel.WithWorkers(t.Context(), 1+workers), coef, rows, got); err != nil {
			t.Fatal(err)
		}
		if workers == 0 {
			first = got
		} else if !slices.Equal(got.Data, first.Data) {
			t.Errorf("images on %d workers differ from their table on one", 1+workers)
		}
	}
	for i := range first.Rows {
		for p, got := range first.Row(i) {
			want := table.At(i, p)
			for j, row := range rows {
				want += coef.At(i, j) * table.At(row, p)
			}
			if !(math.Abs(got-want) <= 1e-12) {
				t.Fatalf("(%d, %d) is %v, want %v", i, p, got, want)
			}
		}
	}
	unreadable := &streamed{ImageList: images, fail: errors.New("gone")}
	if err := FromImages(unreadable).AddCombinations(t.Context(), coef, rows, first); !errors.Is(err, unreadable.fail) {
		t.Errorf("an unreadable image gave %v", err)
	}
}
