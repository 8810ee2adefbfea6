package plan

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"image"
	"image/png"
	"math"
	"slices"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/raw"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/dataset"
	"example.com/runpipe/pipeline/internal/step"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/project"
)

// embedding is the rows that a script's embed gives an input's images. The cache keeps one for each image. They are computed
// before the folds are cut, because an image with no face leaves the dataset. The keys of later steps rest on their values.
type embedding struct {
	input *Input
	spec  stages.Spec
	what  []string // see [dataset.PerImage]
	// generation counts the changes that no key could see. See [embedding.findGeneration].
	generation int
	width      int
	tried      map[int][]float64 // the rows that were embedded to find those two
}

const (
	embedBatch   = 32  // images in one call
	checkedRows  = 4   // cached images that each run embeds again
	guessedWidth = 512 // for a command that embeds nothing
)

// embedAll completes the links that embed, and adds the images in which they find no face to those that are refused.
func (d *Draft) embedAll(ctx context.Context) error {
	for _, in := range d.Inputs {
		for _, l := range slice.Distinct(slices.Concat(in.links...)) {
			if !project.Embeds(l.spec) {
				continue
			}
			if !d.Data.HasImages() {
				return config.Usagef("the embed of %s needs images, and %s is a table; if its rows are pixels, add --shape WxH",
					l.spec.Text("path"), d.Dataset)
			}
			if err := d.embed(ctx, in, l); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *Draft) embed(ctx context.Context, in *Input, l *link) error {
	e := &embedding{input: in, spec: l.spec, what: []string{ProjectVersion, l.line, "size " + in.asked.String()}}
	e.what = append(e.what, slice.Map(in.Prep, MethodLine)...)
	l.embedding = e
	key, computes := store.NewKey(e.what...), d.access.Images == DecodeMissing && !d.access.ReadOnly
	if earlier := d.embeddings[key]; earlier != nil { // the dataset has been loaded again, with fewer images
		e.generation, e.width = earlier.generation, earlier.width
	} else if d.access.Images != GuessAll {
		if err := e.findGeneration(ctx, computes); err != nil {
			return err
		}
		d.embeddings[key] = e
		d.Cache.Ledger.RecordMany(step.Project, key, in.Len(), len(d.Data.Lacking(e.rows(nil, nil))), step.Cost{Disk: 8 * int64(e.width)})
	}
	if !computes && (d.access.Images == GuessAll || d.Data.Lacking(e.rows(nil, nil)) != nil) {
		if d.access.Images == RefuseMissing { // so that one job embeds them, and not every share
			return dataset.ErrNotCached
		}
		e.width = cmp.Or(e.width, guessedWidth)
		return nil // no step has the key of rows that are unknown
	}
	x, err := d.Data.PerImage(ctx, e.rows(nil, nil))
	if err != nil {
		return err
	}
	digests := make([]store.Digest, in.Len())
	faceless := make([]bool, in.Len())
	err = x.EachRow(ctx, stages.Span(0, in.Len()), func(row int, values []float64) {
		digests[row], faceless[row] = store.Sum(raw.Bytes(values)), math.IsNaN(values[0])
	})
	if err != nil {
		return err
	}
	all := make([]byte, 0, len(digests)*len(store.Digest{}))
	for row, digest := range digests {
		all = append(all, digest[:]...)
		if faceless[row] {
			d.refused[d.Index().Paths[row%d.Index().Len()]] = "no face, says " + l.spec.Text("path")
		}
	}
	l.line += " rows " + store.Sum(all).String()
	if len(d.refused) > 0 && !d.Data.HasFiles() {
		return fmt.Errorf("%s finds no face in %d rows of %s; drop them from the table", l.spec.Text("path"), len(d.refused), d.Dataset)
	}
	return nil
}

// findGeneration guards against a change that is in no key, such as new weights that native code opens. It embeds a few cached
// images again, and moves on to the next generation of rows until they agree, or none is cached. It also finds the rows' width.
func (e *embedding) findGeneration(ctx context.Context, computes bool) error {
	data := e.input.plan.Data
	e.tried = map[int][]float64{}
	for ; ; e.generation++ {
		lacking := data.Lacking(e.rows(nil, nil))
		cached := slice.Filter(stages.Span(0, e.input.Len()), func(row int) bool {
			_, lacks := slices.BinarySearch(lacking, row)
			return !lacks
		})
		if len(cached) == 0 {
			if !computes || e.width > 0 {
				return nil
			}
			return e.try(ctx, lacking[:min(len(lacking), embedBatch)])
		}
		spread := func(i int) int { return cached[i*(len(cached)-1)/(checkedRows-1)] }
		sample := slice.Distinct(slice.Map(stages.Span(0, checkedRows), spread))
		if err := e.try(ctx, slice.Filter(sample, func(row int) bool { return e.tried[row] == nil })); err != nil {
			return err
		}
		stored := e.rows(nil, sample)
		stored.Hold = true
		x, err := data.PerImage(ctx, stored)
		if err != nil {
			return err
		}
		same := true
		err = x.EachRow(ctx, stages.Span(0, len(sample)), func(i int, row []float64) {
			same = same && project.SameRow(row, e.tried[sample[i]])
		})
		if err != nil || same {
			return err
		}
	}
}

// try embeds some rows, and holds them.
func (e *embedding) try(ctx context.Context, rows []int) error {
	values, err := e.compute(ctx, nil, rows)
	for i := range values.Rows {
		e.tried[rows[i]], e.width = values.Row(i), values.Cols
	}
	return err
}

// rows describes some of the rows, or all if only is nil, of images that degrade has spoiled.
func (e *embedding) rows(degrade stages.Chain, only []int) dataset.PerImage {
	in, rowBytes := e.input, 8*int64(e.width)
	label := in.Label() + " " + e.spec.Canonical()
	return dataset.PerImage{
		What:     slices.Concat(e.what, []string{fmt.Sprint("generation ", e.generation)}, slice.Map(degrade, MethodLine)),
		Mirrored: in.plan.Mirror, Only: only, Store: in.plan.Store, Stage: string(step.Project), Label: label,
		RowBytes: rowBytes, Batch: embedBatch, Hold: in.holdsPerImage(rowBytes * int64(in.Len())),
		Start: func(_ context.Context, lacking int) (dataset.ComputeRows, error) {
			return func(ctx context.Context, rows []int) (stages.Matrix, error) {
				defer in.plan.Log.Advance("embed", "images", len(rows), lacking)
				if degrade != nil || slices.ContainsFunc(rows, func(row int) bool { return e.tried[row] == nil }) {
					return e.compute(ctx, degrade, rows)
				}
				held := slice.Map(rows, func(row int) []float64 { return e.tried[row] })
				return linalg.Wrap(len(rows), e.width, slices.Concat(held...)), nil
			}, nil
		},
	}
}

// compute embeds a batch. If that fails, it tries the images one by one, to name the one at fault.
func (e *embedding) compute(ctx context.Context, degrade stages.Chain, rows []int) (stages.Matrix, error) {
	if len(rows) == 0 {
		return stages.Matrix{}, nil
	}
	files := make([][]byte, len(rows))
	err := parallel.For(ctx, len(rows), func(i int) (err error) {
		files[i], err = e.input.imageFile(ctx, degrade, rows[i])
		return err
	})
	if err != nil {
		return stages.Matrix{}, DataError{err}
	}
	values, err := e.call(ctx, files)
	if err == nil || ctx.Err() != nil {
		return values, err
	}
	paths := e.input.plan.NameRows(rows, nil).Paths
	for i, path := range paths {
		if _, err := e.call(ctx, files[i:i+1]); err != nil {
			return stages.Matrix{}, fmt.Errorf("cannot embed %s: %w", path, err)
		}
	}
	return stages.Matrix{}, fmt.Errorf("cannot embed the %d images from %s to %s: %w", len(paths), paths[0], paths[len(paths)-1], err)
}

// call embeds some files, and refuses rows that cannot be used.
func (e *embedding) call(ctx context.Context, files [][]byte) (stages.Matrix, error) {
	values, err := e.spec.Script().Embed(ctx, e.spec.Arguments(), files)
	if err != nil {
		return stages.Matrix{}, err
	}
	path := e.spec.Text("path")
	if e.width > 0 && values.Cols != e.width {
		return stages.Matrix{}, fmt.Errorf("%s returned a row of %d numbers after rows of %d; all must have one length",
			path, values.Cols, e.width)
	}
	for i := range values.Rows {
		row := values.Row(i)
		if !linalg.Vector(row...).Finite() && slices.ContainsFunc(row, func(v float64) bool { return !math.IsNaN(v) }) {
			return stages.Matrix{}, fmt.Errorf("%s returned Inf, or NaN among numbers; for no face, make the whole row NaN", path)
		}
	}
	return values, nil
}

// spoiled returns the rows of some images that degrade has spoiled. One whose face is lost gets zeros, which match no one in particular.
func (e *embedding) spoiled(ctx context.Context, degrade stages.Chain, rows []int) (project.Part, error) {
	x, err := e.input.plan.Data.PerImage(ctx, e.rows(degrade, rows))
	if err != nil {
		return project.Part{}, err
	}
	values, err := x.Gather(ctx, stages.Span(0, len(rows)))
	for i := range values.Rows {
		if math.IsNaN(values.At(i, 0)) {
			clear(values.Row(i))
		}
	}
	return project.TablePart(values, rows), err
}

// imageFile returns one of the input's images as embed gets it: its own file if nothing has changed it, and otherwise a PNG.
func (in *Input) imageFile(ctx context.Context, degrade stages.Chain, row int) ([]byte, error) {
	p, n := in.plan, in.plan.Index().Len()
	if p.Data.HasFiles() && p.Align == "" && p.Crop == "" && in.asked == (stages.Size{}) && len(in.Prep)+len(degrade) == 0 && row < n {
		return p.Data.File(row)
	}
	x, err := p.Data.Features(ctx, in.Size)
	if err != nil {
		return nil, err
	}
	g, err := x.Images().Read(row%n, new([]byte))
	if err != nil {
		return nil, err
	}
	alone := project.Mirror(project.Prepare(in.Prep, project.Degrade(degrade, stages.ImageList{g}))) // the others may differ in size
	if g, err = alone.Read(row/n, new([]byte)); err != nil {
		return nil, err
	}
	return encodePNG(g)
}

// encodePNG writes 8 bits a pixel, because Pillow clips deeper grey to white when it converts an image.
func encodePNG(g stages.Gray) ([]byte, error) {
	picture := image.NewGray(image.Rect(0, 0, g.Width, g.Height))
	for i := range picture.Pix {
		picture.Pix[i] = byte((g.Sample(i)*255 + g.Max/2) / g.Max)
	}
	var file bytes.Buffer
	err := (&png.Encoder{CompressionLevel: png.NoCompression}).Encode(&file, picture)
	return file.Bytes(), err
}
