package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"example.com/runpipe/internal/store"
	"example.com/runpipe/internal/wire"
	"example.com/runpipe/pipeline/internal/dataset"
	"example.com/runpipe/pipeline/internal/report"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit"
	"example.com/runpipe/stages/project"
	"example.com/runpipe/stages/score"
)

// The report's pictures are cached like a step, so that a repeated run opens no pixels, tables or models.
const (
	stagePictures   = "pictures"
	picturesVersion = "pictures 1"
)

// pictures shows the mistakes of the cell at a place in the results, and what it learned on its first fold.
func (g *gathering) pictures(ctx context.Context, place int, mistakes []score.Mistake) (*report.Pictures, error) {
	c := g.cells[place]
	in, folds := g.inputOf(c), g.splits[c.split].folds
	first := slices.IndexFunc(folds, func(f *fold) bool { return !f.untested() })
	if first < 0 {
		return nil, nil
	}
	mistakes = mistakes[:min(len(mistakes), report.MaxMistakes)]
	var rows []int // three for each mistake
	for _, m := range mistakes {
		f := folds[m.Fold]
		rows = append(rows, m.Row, g.exampleOf(f, m.Predicted), g.exampleOf(f, g.data.Index.Labels[m.Row]))
	}
	key := store.NewKey(picturesVersion, g.trialOf(c, folds[first]).key.String(), in.key.String(), fmt.Sprint(rows, report.MaxPictures))
	data, ok := g.scope.Get(stagePictures, key)
	if !ok {
		var err error
		if data, err = g.drawPictures(ctx, c, folds[first], rows); err != nil {
			return nil, err
		}
		g.scope.Put(stagePictures, key, "for the report", data)
	}
	var learned stages.Weights
	fields := wire.NewReader(data)
	faces, err := dataset.Unpack(fields.Bytes())
	if err = cmp.Or(err, learned.UnmarshalBinary(fields.Rest())); err != nil {
		return nil, err
	}
	p := &report.Pictures{Cell: place, Size: in.size, Mean: learned["mean"].Data, Basis: learned["basis"], Discriminants: learned["discriminants"]}
	face := func(i int) report.Face { return report.Face{Row: rows[i], Image: faces[i]} }
	for i, m := range mistakes {
		p.Mistakes = append(p.Mistakes, report.Mistake{Probe: face(3 * i), Chosen: face(3*i + 1), Right: face(3*i + 2), Rank: m.Rank})
	}
	return p, nil
}

// exampleOf returns the first of f's training images of a class that it has.
func (r *runner) exampleOf(f *fold, class int) int {
	i, _ := slices.BinarySearchFunc(f.Train, class, func(row, class int) int { return cmp.Compare(r.data.Index.Labels[row], class) })
	return f.Train[i]
}

// drawPictures encodes the listed images as they were loaded, then the pictures of what was learned.
func (r *runner) drawPictures(ctx context.Context, c cell, f *fold, rows []int) ([]byte, error) {
	loaded, err := r.data.Features(ctx, r.inputOf(c).size)
	if err != nil {
		return nil, err
	}
	faces, err := hold(ctx, loaded.Images(), rows)
	if err != nil {
		return nil, err
	}
	var packer dataset.Packer
	for _, face := range faces {
		packer.Add(face, len(faces))
	}
	learned, err := r.learnedPictures(ctx, c, f)
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	return learned.AppendBinary(wire.AppendBytes(nil, packer.Bytes()))
}

// learnedPictures returns the mean image and, where the features are linear in the pixels, the basis and the discriminants.
func (r *runner) learnedPictures(ctx context.Context, c cell, f *fold) (stages.Weights, error) {
	in, chain, train := r.inputOf(c), r.grid.projections[c.projection], r.training(f)
	pixels, err := r.inputRows(ctx, in)
	if err != nil {
		return nil, err
	}
	mean, err := project.Mean(ctx, pixels, train)
	pictures := stages.Weights{"mean": {Rows: 1, Cols: len(mean), Stride: len(mean), Data: mean}}
	if s := chain[0]; err != nil || len(chain) > 1 || tablePath(s) != "" || !project.Learns(s) && !project.IsView(s) {
		return pictures, err
	}
	basis, directions, err := r.directions(ctx, c, f)
	if err != nil {
		return nil, err
	}
	if pictures["basis"], err = basis.Pictures(ctx, pixels, train, report.MaxPictures); err == nil && directions.Rows > 0 {
		pictures["discriminants"], err = basis.Unproject(ctx, pixels, train, directions)
	}
	return pictures, err
}

// directions returns the basis and the first discriminants of a cell with one projection.
// Most models can give theirs without the feature table, which may be large.
func (r *runner) directions(ctx context.Context, c cell, f *fold) (*project.Basis, stages.Matrix, error) {
	in, s := r.inputOf(c), r.grid.projections[c.projection][0]
	if basis, ok := r.cachedBasis(r.tableKey(in, f, s), s); ok {
		if !fit.HasCoordinates(r.grid.fits[c.fit]) {
			return basis, stages.Matrix{}, nil
		}
		if model, ok := r.cachedModel(f, r.basisKey(in, f, s), r.grid.fits[c.fit]); ok {
			noRows := fit.Probes(stages.FromMatrix(stages.NewMatrix(0, model.Columns())))
			if directions, err := model.Directions(ctx, noRows, report.MaxPictures); err == nil {
				return basis, directions, nil
			}
		}
	}
	m, err := r.fitCell(ctx, c, f, false)
	if err != nil {
		return nil, stages.Matrix{}, err
	}
	directions, err := m.model.Directions(ctx, m.problem, report.MaxPictures)
	return m.view.bases[0], directions, err
}
