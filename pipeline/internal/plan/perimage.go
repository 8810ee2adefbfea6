package plan

import (
	"context"

	"example.com/runpipe/pipeline/internal/dataset"
	"example.com/runpipe/pipeline/internal/step"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/project"
)

// A projection that learns nothing gives an image the same features in any dataset. So its table is not stored as a
// whole: the cache keeps a row for each image, each row counts as a step, and only the rows of new images are computed.

// isPerImage reports whether l's features are kept for each image.
func (in *Input) isPerImage(l *link) bool {
	return l.embedding != nil || !l.learns && !l.isView && l.source == in.Key && in.plan.Data.HasFiles()
}

// holdsPerImage reports whether so many bytes of such features stay in memory. If not, they are read from the cache as they are needed.
func (in *Input) holdsPerImage(bytes int64) bool {
	return bytes <= in.plan.Spare.PerImage()
}

// perImageBytes is the memory that so many bytes of such features take, with the few batches that are on their way to the cache.
func (in *Input) perImageBytes(bytes int64) int64 {
	const placeBytes = 100 // to find a row in the cache
	memory := min(2*bytes, int64(in.plan.Budget)/16, 64<<20) + placeBytes*int64(in.Len())
	if in.holdsPerImage(bytes) {
		memory += bytes
	}
	return memory
}

// storePerImage makes t the step that gathers l's rows from the cache, and computes those that it lacks.
func (s *FoldSteps) storePerImage(t *step.Step[*featureTable], l *link) {
	in, data := s.input, s.plan.Data
	rowBytes, basis := 8*int64(in.columns(l, s.fold)), &project.Basis{Spec: l.spec, Weights: stages.Weights{}}
	if l.embedding != nil { // its rows have been computed, and counted
		t.Compute = func(ctx context.Context) (*featureTable, error) {
			x, err := data.PerImage(ctx, l.embedding.rows(nil, nil))
			return s.newTable(l, basis, project.Part{Features: x}, nil), err
		}
		return
	}
	rows := dataset.PerImage{
		What: []string{ProjectVersion, l.line, "size " + in.Size.String()}, Mirrored: s.plan.Mirror,
		Stage: string(t.Stage), Label: t.Label, RowBytes: rowBytes, Hold: in.holdsPerImage(rowBytes * int64(in.Len())),
	}
	for _, prep := range in.Prep {
		rows.What = append(rows.What, MethodLine(prep))
	}
	count := func(computed int) {
		s.plan.Cache.Ledger.RecordMany(t.Stage, t.Key, in.Len(), computed, step.Cost{Disk: rowBytes})
	}
	t.OnSurvey = func(wanted bool) {
		lacking := len(data.Lacking(rows)) // which also tells the cache that the rows are in use
		if wanted {
			count(lacking)
		} else {
			count(0)
		}
	}
	t.Compute = func(ctx context.Context) (*featureTable, error) {
		rows := rows
		rows.Start = func(ctx context.Context, lacking int) (dataset.ComputeRows, error) {
			count(lacking)
			x, err := in.rowsFor(ctx, lacking)
			return func(ctx context.Context, some []int) (stages.Matrix, error) {
				defer s.plan.Log.Advance("features "+l.spec.String(), "images", len(some), lacking)
				return basis.Apply(ctx, x, nil, some)
			}, err
		}
		count(0)
		x, err := data.PerImage(ctx, rows)
		return s.newTable(l, basis, project.Part{Features: x}, nil), err
	}
}

// rowsFor returns the input's rows for a caller that reads so many of them. If they are few, the others are not prepared.
func (in *Input) rowsFor(ctx context.Context, count int) (*stages.Features, error) {
	if count > in.Len()/2 {
		return in.Rows(ctx)
	}
	x, err := in.plan.Data.Features(ctx, in.Size)
	if err != nil {
		return nil, DataError{err}
	}
	images := project.Prepare(in.Prep, x.Images())
	if in.plan.Mirror {
		images = project.Mirror(images)
	}
	return stages.FromImages(images), nil
}
