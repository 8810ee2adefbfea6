package model

import (
	"context"
	"slices"

	"github.com/zeebo/xxh3"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/raw"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
)

// seen records the images that a model was given, since an answer for one of those proves nothing.
// It also records their people, whether or not they are in the gallery. It is their digests, in rising order.
type seen []uint64

// HasMet reports whether the model knows the named person, or has learned from them.
func (m *Model) HasMet(name string) bool {
	return m.seen.has(nameDigest(name)) || slices.Contains(m.Classes, name)
}

func nameDigest(name string) uint64 { return xxh3.HashString("name " + name) }

func (s seen) has(digest uint64) bool {
	_, found := slices.BinarySearch(s, digest)
	return found
}

// with returns a copy of s that also records some images and people.
func (s seen) with(digests []uint64, people ...string) seen {
	all := slices.Concat(s, digests, slice.Map(people, nameDigest))
	slices.Sort(all)
	return slices.Compact(all)
}

// among reports, for each row of a batch, whether s records it.
func (s seen) among(ctx context.Context, b *batch) ([]bool, error) {
	digests, err := digestsOf(ctx, b.rows, stages.Span(0, len(b.paths)))
	return slice.Map(digests, s.has), err
}

// digestsOf returns a digest of each listed row of x, which holds images before their prep, or a table's rows.
func digestsOf(ctx context.Context, x *stages.Features, rows []int) ([]uint64, error) {
	digests := make([]uint64, len(rows))
	return digests, parallel.Ranges(ctx, len(rows), 256, func(lo, hi int) error {
		if x.Images() == nil {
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
