package model

import (
	"context"
	"slices"

	"github.com/zeebo/xxh3"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/raw"
	"example.com/runpipe/stages"
)

// seen records the images that a model was given, since an answer for one of those proves nothing.
// It also records their people, whether or not they are in the gallery.
type seen struct {
	digests []uint64 // in rising order
	// ofValues says that an image's digest is that of its float64 values, as in format 2, and not that of its bytes.
	ofValues bool
}

// HasMet reports whether the model knows the named person, or has learned from them.
func (m *Model) HasMet(name string) bool {
	return m.seen.has(nameDigest(name)) || slices.Contains(m.Classes, name)
}

func nameDigest(name string) uint64 { return xxh3.HashString("name " + name) }

func (s seen) has(digest uint64) bool {
	_, found := slices.BinarySearch(s.digests, digest)
	return found
}

// with returns a copy of s that also records some images and people.
func (s seen) with(digests []uint64, people ...string) seen {
	s.digests = slices.Concat(s.digests, digests)
	for _, name := range people {
		s.digests = append(s.digests, nameDigest(name))
	}
	slices.Sort(s.digests)
	s.digests = slices.Compact(s.digests)
	return s
}

// among reports, for each row of a batch, whether s records it.
func (s seen) among(ctx context.Context, b *batch) ([]bool, error) {
	found := make([]bool, len(b.paths))
	if len(s.digests) == 0 { // as in a model of format 1
		return found, nil
	}
	digests, err := s.digestsOf(ctx, b.rows, stages.Span(0, len(found)))
	for i, digest := range digests {
		found[i] = s.has(digest)
	}
	return found, err
}

// digestsOf returns a digest of each listed row of x, which holds images before their prep, or a table's rows.
func (s seen) digestsOf(ctx context.Context, x *stages.Features, rows []int) ([]uint64, error) {
	digests := make([]uint64, len(rows))
	return digests, parallel.Ranges(ctx, len(rows), 256, func(lo, hi int) error {
		if x.Images() == nil || s.ofValues {
			return x.EachRow(ctx, rows[lo:hi], func(i int, row []float64) { digests[lo+i] = xxh3.Hash(raw.Bytes(row)) })
		}
		buf := new([]byte)
		for i := lo; i < hi; i++ {
			image, err := x.Images().Read(rows[i], buf)
			if err != nil {
				return err
			}
			digests[i] = xxh3.Hash(inEightBits(image))
		}
		return nil
	})
}

// inEightBits returns an image's pixels as bytes whose white is 255, so that a picture has one digest at any depth.
func inEightBits(g stages.Gray) []byte {
	if g.Max == 255 {
		return g.Pix[:g.Pixels()]
	}
	pixels := make([]byte, g.Pixels())
	for i := range pixels {
		pixels[i] = byte((255*g.Sample(i) + g.Max/2) / g.Max)
	}
	return pixels
}
