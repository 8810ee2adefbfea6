package results

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/internal/wire"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/dataset"
	"example.com/runpipe/pipeline/internal/plan"
	"example.com/runpipe/pipeline/internal/report"
	"example.com/runpipe/pipeline/internal/step"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/project"
	"example.com/runpipe/stages/score"
)

// drawing is the value of the step that makes the report's pictures. It is cached so that a repeated run opens no pixels, tables or models.
type drawing struct {
	faces   stages.ImageList
	learned stages.Weights // "mean", "basis" and "discriminants", with a row of pixels for each picture
}

var drawingForm = &step.Form[drawing]{
	Encode: func(d drawing) []byte {
		entry, _ := d.learned.AppendBinary(wire.AppendBytes(nil, dataset.Pack(d.faces))) // it cannot fail
		return entry
	},
	Decode: func(_ context.Context, entry []byte) (d drawing, err error) {
		fields := wire.NewReader(entry)
		d.faces, err = dataset.Unpack(fields.Bytes())
		if err != nil {
			return d, err
		}
		err = d.learned.UnmarshalBinary(fields.Rest())
		return d, err
	},
}

// pictures shows the mistakes of the cell at a place in the results, and what it learned on its first fold.
func (run *finishedRun) pictures(ctx context.Context, place int, curves *score.CurveSet) (*report.Pictures, error) {
	c := run.cells[place]
	in, folds := run.InputOf(c), run.SplitOf(c).Outer
	first := slices.IndexFunc(folds, func(f *plan.Fold) bool { return !f.Untested() })
	if first < 0 {
		return nil, nil
	}
	mistakes, accepts, rejects := shown(curves.Mistakes), shown(curves.FalseAccepts), shown(curves.FalseRejects)
	var rows []int // three for each mistake, or two for each pair
	for _, pair := range slices.Concat(accepts, rejects) {
		rows = append(rows, pair.A, pair.B)
	}
	for _, m := range mistakes {
		f := folds[m.Fold]
		rows = append(rows, m.Row, exampleOf(run.Index(), f, m.Predicted), exampleOf(run.Index(), f, run.Index().Labels[m.Row]))
	}
	steps := run.CellSteps(c, folds[first])
	draw := step.Step[drawing]{
		Cache: run.Cache, Stage: "pictures", Label: "for the report", Form: drawingForm,
		Key: store.NewKey("pictures 2", steps.Trials[0].Key.String(), in.Key.String(), fmt.Sprint(rows, report.MaxPictures)),
		Compute: func(ctx context.Context) (d drawing, err error) {
			loaded, err := run.Data.Features(ctx, in.Size)
			if err != nil {
				return d, err
			}
			for i, row := range rows { // one at a time, because photographs are large
				images := loaded.Images()
				if isTested := len(mistakes) == 0 || i%3 == 0; isTested {
					images = project.Degrade(run.Grid.At(c, config.Degrade).Specs, images)
				}
				face, err := images.Read(row, new([]byte))
				if err != nil {
					return d, err
				}
				d.faces = append(d.faces, report.Shrink(face))
			}
			learnedNothing := len(folds[first].Train) == 0
			if learnedNothing || in.Size.Pixels() > plan.MostPicturedPixels || project.Embeds(run.Grid.At(c, config.Project).Specs[0]) {
				return d, nil
			}
			d.learned, err = run.learnedPictures(ctx, c, steps, folds[first].TrainingRows())
			return d, err
		},
	}
	d, err := draw.Get(ctx)
	if err != nil {
		return nil, err
	}
	p := &report.Pictures{
		Cell: place, Size: in.Size, Mean: d.learned["mean"].Data, Basis: d.learned["basis"], Discriminants: d.learned["discriminants"],
	}
	face := func(i int) report.Face { return report.Face{Row: rows[i], Image: d.faces[i]} }
	for i, m := range mistakes {
		p.Mistakes = append(p.Mistakes, report.Mistake{Probe: face(3 * i), Chosen: face(3*i + 1), Right: face(3*i + 2), Rank: m.Rank})
	}
	var pairs []report.Pair
	for i, pair := range slices.Concat(accepts, rejects) {
		pairs = append(pairs, report.Pair{A: face(2 * i), B: face(2*i + 1), Score: pair.Score})
	}
	p.FalseAccepts, p.FalseRejects = pairs[:len(accepts)], pairs[len(accepts):]
	return p, nil
}

// shown returns as many of the worst mistakes as a report has room for.
func shown[T any](mistakes []T) []T { return mistakes[:min(len(mistakes), report.MaxMistakes)] }

// exampleOf returns the first of f's enrolled images of a class that it has.
func exampleOf(index *stages.Index, f *plan.Fold, class int) int {
	i, _ := slices.BinarySearchFunc(f.Enrolled(), class, func(row, class int) int { return cmp.Compare(index.Labels[row], class) })
	return f.Enrolled()[i]
}

// learnedPictures returns the mean image and, where the features are linear in the pixels, the basis and the discriminants.
func (run *finishedRun) learnedPictures(ctx context.Context, c config.Cell, steps *plan.ModelSteps, train []int) (stages.Weights, error) {
	pixels, err := run.InputOf(c).Rows(ctx)
	if err != nil {
		return nil, err
	}
	mean, err := project.Mean(ctx, pixels, train)
	pictures, chain := stages.Weights{"mean": linalg.Vector(mean...)}, run.Grid.At(c, config.Project).Specs
	if s := chain[0]; err != nil || len(chain) > 1 || project.File(s) != "" || !project.Learns(s) && !project.IsView(s) {
		return pictures, err
	}
	m, err := steps.Fitted(ctx)
	if err != nil {
		return nil, err
	}
	directions, err := m.Model.Directions(ctx, m.Problem, report.MaxPictures)
	if err != nil {
		return nil, err
	}
	basis := m.Features.Bases[0]
	pictures["basis"], err = basis.Pictures(ctx, pixels, train, report.MaxPictures)
	if err == nil && directions.Rows > 0 {
		pictures["discriminants"], err = basis.Unproject(ctx, pixels, train, directions)
	}
	return pictures, err
}
