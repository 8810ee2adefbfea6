package pipeline

import (
	"context"
	"slices"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/raw"
	"example.com/runpipe/internal/spec"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/project"
)

const (
	stageMirrors   = "mirrors"
	mirrorsVersion = "mirrors 1"
)

// trainsOnMirrors reports whether mirror images reach training: as rows, or blended into a projection's features.
func (r *runner) trainsOnMirrors() bool {
	blends := func(s stages.Spec) bool {
		return slices.ContainsFunc(s.Settings(), func(x spec.Setting) bool { return x.Key == "mirror" && x.Value != "0" })
	}
	return r.data.HasImages() && (r.e.Mirror || slices.ContainsFunc(slices.Concat(r.grid.projections...), blends))
}

// findMirrors fills in the index's Mirrors. In a dataset that already holds flipped copies,
// mirroring puts a test image's very pixels into training, so the splits must treat it as a twin.
func (r *runner) findMirrors(ctx context.Context) error {
	size := slices.MaxFunc(r.inputs, func(a, b *input) int { return a.size.Pixels() - b.size.Pixels() }).size
	key := store.NewKey(mirrorsVersion, "dataset "+r.data.Key.String(), "size "+size.String())
	mirrors := make([]int32, r.data.Index.Len())
	if data, ok := r.scope.Get(stageMirrors, key); ok {
		copy(raw.Bytes(mirrors), data)
	} else {
		x, err := r.data.Features(ctx, size)
		if err != nil && r.cache.ReadOnly {
			return ctx.Err() // a plan may have nowhere to keep the pixels, and is near enough without
		}
		if err == nil {
			err = matchMirrors(ctx, x.Images(), mirrors)
		}
		if err != nil {
			return err
		}
		r.scope.Put(stageMirrors, key, size.String(), raw.Bytes(mirrors))
	}
	for _, row := range mirrors {
		r.data.Index.Mirrors = append(r.data.Index.Mirrors, int(row))
	}
	return nil
}

// matchMirrors sets mirrors[i] to a row that is the mirror image of row i, or to i if there is none.
func matchMirrors(ctx context.Context, images stages.Images, mirrors []int32) error {
	both := project.Mirror(images)
	digests := make([]store.Digest, both.Len())
	err := parallel.ForWith(ctx, both.Len(), func() *[]byte { return new([]byte) }, func(buf *[]byte, i int) error {
		image, err := both.Read(i, buf)
		digests[i] = store.Sum(image.Pix)
		return err
	})
	rowOf := make(map[store.Digest]int, len(mirrors))
	for row, digest := range digests[:len(mirrors)] {
		rowOf[digest] = row
	}
	for row, digest := range digests[len(mirrors):] {
		other, ok := rowOf[digest]
		if !ok {
			other = row
		}
		mirrors[row] = int32(other)
	}
	return err
}
