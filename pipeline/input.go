package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/project"
)

// input is the dataset at one size and under one light normalisation: what projections start from.
// With --mirror it has 2N rows, of which row N+i mirrors row i.
type input struct {
	asked stages.Size // as the grid has it
	size  stages.Size
	prep  stages.Chain
	key   store.Key

	keepGram bool
	rows     *parallel.Lazy[*stages.Features]
	// shared holds the features that learn nothing, and so serve every fold.
	shared *parallel.Memo[store.Key, projected]
	swept  *parallel.Lazy[struct{}] // whether [runner.sweepFixed] has filled it
}

// source is rows that a projection reads, with the key that stands for them.
type source struct {
	x   *stages.Features
	key store.Key
}

func (r *runner) listInputs() error {
	if !r.data.HasImages() && (r.e.Mirror || len(slices.Concat(r.grid.preps...)) > 0 || r.grid.sizes[0] != stages.Size{} || len(r.grid.sizes) > 1) {
		return usagef("--size, --prep and --mirror need images, and %s is a table; if its rows are pixels, add --shape WxH", r.e.Dataset)
	}
	for _, asked := range r.grid.sizes {
		for _, prep := range r.grid.preps {
			in := &input{asked: asked, size: cmp.Or(asked, r.data.Size), prep: prep}
			lines := []string{"input", "dataset " + r.data.Key.String(), "size " + in.size.String(), fmt.Sprint("mirror ", r.e.Mirror)}
			for _, s := range prep {
				lines = append(lines, methodLine(s))
			}
			in.key = store.NewKey(lines...)
			in.release()
			r.inputs = append(r.inputs, in)
		}
	}
	return r.joinTables()
}

// joinTables reads the tables that --project table:path=F names.
func (r *runner) joinTables() error {
	for _, s := range slices.Concat(r.grid.projections...) {
		path := tablePath(s)
		if _, done := r.joined[path]; path == "" || done {
			continue
		}
		if r.e.Mirror {
			return usagef("--mirror cannot mirror the features in %s; leave out one or the other", path)
		}
		x, key, err := r.data.Join(path)
		if err != nil {
			return err
		}
		r.joined[path] = source{x, key}
	}
	return nil
}

// tablePath returns the file that s takes its features from, if any.
func tablePath(s stages.Spec) string {
	if s.Name() != "table" {
		return ""
	}
	return s.Text("path")
}

func (r *runner) inputOf(c cell) *input { return r.inputs[c.size*len(r.grid.preps)+c.prep] }

// release lets go of all that the input holds in memory.
func (in *input) release() {
	in.rows = new(parallel.Lazy[*stages.Features])
	in.releaseShared()
}

func (in *input) releaseShared() {
	in.shared, in.swept = new(parallel.Memo[store.Key, projected]), new(parallel.Lazy[struct{}])
}

// rowCount returns the number of rows in each input.
func (r *runner) rowCount() int {
	if r.e.Mirror {
		return 2 * r.data.Index.Len()
	}
	return r.data.Index.Len()
}

// inputRows returns the input's rows, opening the pixels on first use: a run that is all cached never does.
func (r *runner) inputRows(ctx context.Context, in *input) (*stages.Features, error) {
	return in.rows.Get(ctx, func() (*stages.Features, error) {
		x, err := r.data.Features(ctx, in.size)
		if err != nil || x.Images() == nil {
			return x, err
		}
		images := x.Images()
		if len(in.prep) > 0 {
			images = project.Prepare(in.prep, images)
			if r.preparedBytes(in) <= r.budget.pixels() {
				if images, err = hold(ctx, images, stages.Span(0, images.Len())); err != nil {
					return nil, err
				}
			}
		}
		if r.e.Mirror {
			images = project.Mirror(images)
		}
		return r.withGram(stages.FromImages(images), in.keepGram), nil
	})
}

// preparedBytes is the memory that the input's 16-bit normalised images would take.
func (r *runner) preparedBytes(in *input) int64 {
	return 2 * int64(r.data.Index.Len()) * int64(in.size.Pixels())
}

func (r *runner) withGram(x *stages.Features, wanted bool) *stages.Features {
	if wanted {
		return x.KeepGram(r.budget.gram())
	}
	return x
}

// hold reads the listed images into memory.
func hold(ctx context.Context, images stages.Images, rows []int) (stages.ImageList, error) {
	list := make(stages.ImageList, len(rows))
	return list, parallel.For(ctx, len(rows), func(i int) (err error) {
		list[i], err = images.Read(rows[i], new([]byte))
		return err
	})
}

// sourceKey stands for the rows that s reads.
func (r *runner) sourceKey(in *input, s stages.Spec) store.Key {
	if path := tablePath(s); path != "" {
		return r.joined[path].key
	}
	return in.key
}

// sourceRows returns the rows that s reads.
func (r *runner) sourceRows(ctx context.Context, in *input, s stages.Spec) (*stages.Features, error) {
	if path := tablePath(s); path != "" {
		return r.joined[path].x, nil
	}
	return r.inputRows(ctx, in)
}
