package plan

import (
	"cmp"
	"context"
	"fmt"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/step"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit"
	"example.com/runpipe/stages/project"
)

// Input is the dataset at one size and under one prep: what projections start from.
// With --mirror it has 2N rows, of which row N+i mirrors row i.
type Input struct {
	Size stages.Size // zero for a table of features
	Prep stages.Chain
	Key  store.Key
	// KeepGram says that some step gains from the inner products of all the rows.
	KeepGram bool

	plan  *Plan
	asked stages.Size      // as --size gave it, and so zero for the images' own
	links [][]*link        // by projection
	named map[string]*link // by their SPECs' canonical text
	rows  *parallel.Lazy[*stages.Features]
	// shared holds the steps that learn nothing, and so serve every fold.
	shared *stepSet
}

func (d *Draft) listInputs(ctx context.Context) error {
	sizes := d.Grid.Axes[config.Size]
	if !d.Data.HasImages() && (d.Mirror || len(d.Grid.Specs(config.Prep)) > 0 || sizes[0].Size != stages.Size{} || len(sizes) > 1) {
		return config.Usagef("--size, --prep and --mirror need images, and %s is a table; "+
			"if its rows are pixels, add --shape WxH", d.Dataset)
	}
	if err := d.joinTables(ctx); err != nil {
		return err
	}
	for i := range sizes {
		size := cmp.Or(sizes[i].Size, d.Data.Size)
		sizes[i].Name = sizeName(size)
		for _, prep := range d.Grid.Axes[config.Prep] {
			in := &Input{Size: size, Prep: prep.Specs, plan: d.Plan, asked: sizes[i].Size}
			lines := []string{"input", "dataset " + d.Data.Key.String(), "size " + size.String(), fmt.Sprint("mirror ", d.Mirror)}
			for _, s := range in.Prep {
				lines = append(lines, MethodLine(s))
			}
			in.Key = store.NewKey(lines...)
			in.listLinks()
			in.Release()
			d.Inputs = append(d.Inputs, in)
		}
	}
	return nil
}

// InputOf returns the input that a cell starts from.
func (p *Plan) InputOf(c config.Cell) *Input {
	return p.Inputs[c[config.Size]*len(p.Grid.Axes[config.Prep])+c[config.Prep]]
}

// Release lets go of all that the input holds in memory. No step of it may be at work.
func (in *Input) Release() {
	in.rows = new(parallel.Lazy[*stages.Features])
	in.ReleaseTables()
}

// ReleaseTables is [Input.Release] for all but the input's own rows.
func (in *Input) ReleaseTables() { in.shared = new(stepSet) }

// Len returns the number of rows.
func (in *Input) Len() int { return in.plan.inputRows(in.plan.Index().Len()) }

// inputRows returns the number of rows that so many images take in an input, with their mirrored copies.
func (p *Plan) inputRows(images int) int {
	if p.Mirror {
		return 2 * images
	}
	return images
}

// Rows returns the input's rows. It opens the pixels on first use, which a run that is all cached never comes to.
func (in *Input) Rows(ctx context.Context) (*stages.Features, error) {
	x, err := in.rows.Get(ctx, func() (*stages.Features, error) {
		x, err := in.plan.Data.Features(ctx, in.Size)
		if err != nil || x.Images() == nil {
			return x, err
		}
		images := project.Prepare(in.Prep, x.Images())
		if in.preparedBytes() > 0 {
			if images, err = stages.Hold(ctx, images, stages.Span(0, images.Len())); err != nil {
				return nil, err
			}
		}
		if in.plan.Mirror {
			images = project.Mirror(images)
		}
		return in.plan.withGram(stages.FromImages(images), in.KeepGram), nil
	})
	if err != nil {
		return nil, DataError{err}
	}
	return x, nil
}

// preparedBytes is the memory that holds the 16-bit images after their prep. It is 0 if they are prepared anew at each reading.
func (in *Input) preparedBytes() int64 {
	if bytes := 2 * int64(in.plan.Index().Len()) * int64(in.Size.Pixels()); len(in.Prep) > 0 && bytes <= in.plan.Budget.Pixels() {
		return bytes
	}
	return 0
}

func (p *Plan) withGram(x *stages.Features, wanted bool) *stages.Features {
	if wanted {
		return x.KeepGram(p.Budget.Gram())
	}
	return x
}

// Label names the input in listings of the cache.
func (in *Input) Label() string {
	if len(in.Prep) == 0 {
		return sizeName(in.Size)
	}
	return sizeName(in.Size) + " " + in.Prep.Canonical()
}

func sizeName(size stages.Size) string {
	if size == (stages.Size{}) {
		return "native"
	}
	return size.String()
}

// Metadata returns the settings that the schema of a table of the input's features carries.
func (in *Input) Metadata(projection string) map[string]string {
	return map[string]string{"size": sizeName(in.Size), "prep": cmp.Or(in.Prep.Canonical(), "none"), "project": projection}
}

// stepSet holds steps, so that all who need the same features share one step, and so one computation.
type stepSet struct {
	tables   parallel.Memo[tableID, *step.Step[*featureTable]]
	features parallel.Memo[store.Key, *step.Step[*Features]]
	pieces   parallel.Memo[pieceID, *fit.Piece]
	searches parallel.Memo[searchID, *step.Step[map[*Fold]*Record]]
}

// tableID tells the tables of a set apart, as their keys would, and is quicker to make.
type tableID struct {
	line   string
	source store.Key
}

// once returns the value that m has for key, after making it if need be.
func once[K comparable, T any](m *parallel.Memo[K, T], key K, create func() T) T {
	value, _ := m.Get(context.Background(), key, func() (T, error) { return create(), nil }) // it cannot fail
	return value
}
