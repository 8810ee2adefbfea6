package linalg

import (
	"context"
	"math"

	"example.com/runpipe/internal/kernel"
	"example.com/runpipe/internal/parallel"
)

const (
	searchProbes = 128     // the most in a batch; they share each read of the gallery
	searchValues = 1 << 19 // the float64s that a batch's probes, and its minima, should each fit in
	galleryRun   = 1 << 14 // the float64s of gallery that stay in cache while a batch passes over them
)

// NearestInGroups scores each probe against each group by minus the Euclidean distance to its nearest gallery row.
// The gallery is sorted by group, and group g ends before row ends[g]. An empty group is infinitely far.
//
// For each prefix length dims[v] (rising) and each batch of probes, emit gets the scores (batch x groups)
// in the first dims[v] columns. It may be called concurrently on disjoint probes, and may overwrite the scores,
// which last only until it returns. A score's bits do not depend on the batch or on the other dims.
func NearestInGroups(ctx context.Context, probes, gallery Matrix, ends, dims []int,
	emit func(v, firstProbe int, scores Matrix) error,
) error {
	if len(dims) == 0 {
		return ctx.Err()
	}
	size, longest := kernel.Sizes(), dims[len(dims)-1]
	batch := min(searchProbes, searchValues/max(1, longest, len(ends)*len(dims)), probes.Rows/parallel.Workers(ctx))
	batch = max(1, batch/size.Probes) * size.Probes
	if len(ends)*len(dims)*size.Probes > max(gallery.Rows*longest, searchValues/4) {
		batch = size.Probes / 2 // the minima outweigh the gallery, so it matters more that they stay in the cache
	}
	return parallel.RangesWith(ctx, probes.Rows, batch, func(s *search, lo, hi int) error {
		width := size.Padded(hi - lo)
		// A sweep whose minima would not fit is made in several passes.
		perPass := min(len(dims), max(1, 4*searchValues/max(1, len(ends)*width)))
		s.probes, s.best = s.probes.Reuse(width, longest), s.best.Reuse(perPass*len(ends), width)
		s.scores = s.scores.Reuse(hi-lo, len(ends))
		s.load(probes.Slice(lo, hi, 0, longest))
		for first := 0; first < len(dims); first += perPass {
			pass := dims[first:min(first+perPass, len(dims))]
			if err := s.scan(ctx, gallery, ends, pass); err != nil {
				return err
			}
			for v := range pass {
				s.best.Slice(v*len(ends), (v+1)*len(ends), 0, hi-lo).TransposeInto(s.scores)
				kernel.MinusSqrt(s.scores.Data)
				if err := emit(first+v, lo, s.scores); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// search is one worker's memory for a batch of probes.
type search struct {
	probes Matrix // padded to whole vectors; each run of rows that the kernel takes at once is stored transposed
	best   Matrix // squared distances: a row for each prefix and group, a column for each probe
	scores Matrix // one prefix's, with a row for each probe
}

func (s *search) load(probes Matrix) {
	size := kernel.Sizes()
	clear(s.probes.Data)
	for top := 0; top < probes.Rows; top += size.Probes {
		run := probes.RowRange(top, min(top+size.Probes, probes.Rows))
		run.TransposeInto(Wrap(run.Cols, size.Padded(run.Rows), s.probes.Data[top*run.Cols:]))
	}
}

// scan fills s.best for the prefixes dims.
func (s *search) scan(ctx context.Context, gallery Matrix, ends, dims []int) error {
	size, width := kernel.Sizes(), s.probes.Rows
	Fill(s.best.Data, math.Inf(1))

	k := kernel.Search{GalleryRow: gallery.Stride, Dims: dims, BestStep: len(ends) * width}
	runRows := 4 * max(1, galleryRun/4/max(1, dims[len(dims)-1])) // the kernel takes rows in fours
	row := 0
	for g, end := range ends {
		for ; row < end; row += k.Rows {
			if err := ctx.Err(); err != nil {
				return err
			}
			k.Rows, k.Gallery = min(runRows, end-row), gallery.Data[row*gallery.Stride:]
			for j := 0; j < width; j += size.Probes {
				k.Width, k.Probes, k.Best = min(size.Probes, width-j), s.probes.Data[j*s.probes.Cols:], s.best.Data[g*width+j:]
				k.Nearest()
			}
		}
	}
	return nil
}
