package pipeline

import (
	"fmt"
	"math"
	"slices"

	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit"
	"example.com/runpipe/stages/project"
)

// Rough sizes, in bytes.
const (
	processBytes = 24 << 20 // the program itself, with its buffers
	rowBytes     = 500      // all that is kept for an image besides its pixels
	testBytes    = 40       // a tested image's part of a record
)

// projectionCost is what one --project takes on one fold, with the fits on it.
type projectionCost struct {
	perFold    int64   // memory while the fold is at work
	shared     int64   // memory that all folds share
	disk       int64   // of the fold's own tables
	sharedDisk int64   // of those that all folds share
	work       float64 // seconds
	gram       bool
	models     []fit.Cost // by model of the grid
}

// costID is all that a [projectionCost] depends on.
type costID struct {
	size                 stages.Size
	projection           int
	train, test, classes int
}

// batch is projections that are computed together, with the most memory that they take.
type batch struct {
	projections []int
	fixed       int64 // however many folds are at work
	perFold     int64
	perModel    int64
}

// gates divides the spare memory between tables and models, in proportion to their needs.
// Each gate fits at least one, so a fold that has its tables can always go on.
func (b batch) gates(total budget, workers int) (tables, models *gate) {
	scale := max(1, float64(int64(total)-b.fixed)/float64(b.perFold+b.perModel+1))
	return newGate(min(int64(scale*float64(b.perFold)), b.usefulTables(workers)) + 1), newGate(int64(scale*float64(b.perModel)) + 1)
}

// usefulTables is the most memory that is worth giving to folds at once. A large fold keeps
// many workers busy by itself, so running more of them together would only take memory.
func (b batch) usefulTables(workers int) int64 {
	return max(b.perFold, int64(workers)*min(b.perFold, largeBytes))
}

// estimate is what a run will take, worked out from shapes alone.
type estimate struct {
	costs   map[costID]*projectionCost
	batches [][]batch // by input
}

func idOf(s sheetID, projection int) costID {
	return costID{s.in.size, projection, len(s.fold.Train), len(s.fold.Test), s.fold.classes}
}

func (e *estimate) of(s sheetID, projection int) *projectionCost { return e.costs[idOf(s, projection)] }

// peak returns the most memory that a run with so many workers would use if nothing bounded it.
func (e *estimate) peak(workers int) (bytes int64) {
	for _, b := range slices.Concat(e.batches...) {
		bytes = max(bytes, b.fixed+b.usefulTables(workers)+int64(workers)*b.perModel)
	}
	return bytes
}

// estimateFolds works out the costs on the given folds, and refuses what is beyond a method.
func (r *runner) estimateFolds(folds []*fold) (*estimate, error) {
	e := &estimate{costs: map[costID]*projectionCost{}}
	for _, in := range r.inputs {
		most := make([]batch, len(r.grid.projections))
		for p, chain := range r.grid.projections {
			for _, f := range folds {
				id := idOf(sheetID{in, f}, p)
				if e.costs[id] == nil {
					var err error
					if e.costs[id], err = r.cost(in, f, chain); err != nil {
						return nil, err
					}
				}
				cost := e.costs[id]
				most[p].fixed, most[p].perFold = max(most[p].fixed, cost.shared), max(most[p].perFold, cost.perFold)
				for _, model := range cost.models {
					most[p].perModel = max(most[p].perModel, model.Memory)
				}
				in.keepGram = in.keepGram || cost.gram && !slices.ContainsFunc(chain, project.Learns)
			}
			in.keepGram = in.keepGram || slices.ContainsFunc(chain, project.NeedsGram) && r.data.Columns(in.size) > r.rowCount()/2
		}
		e.batches = append(e.batches, r.batch(in, most))
	}
	return e, nil
}

// batch groups neighbouring projections while their tables stay small together.
func (r *runner) batch(in *input, each []batch) []batch {
	base := r.baseBytes(in)
	var batches []batch
	for p, one := range each {
		last := len(batches) - 1
		if last < 0 || batches[last].fixed-base+batches[last].perFold+one.fixed+one.perFold > r.budget.tables() {
			batches, last = append(batches, batch{fixed: base}), last+1
		}
		b := &batches[last]
		b.projections = append(b.projections, p)
		b.fixed, b.perFold, b.perModel = b.fixed+one.fixed, b.perFold+one.perFold, max(b.perModel, one.perModel)
	}
	return batches
}

// baseBytes is the memory that is taken before any projection.
func (r *runner) baseBytes(in *input) int64 {
	n := int64(r.data.Index.Len())
	bytes := processBytes + n*rowBytes + min(r.pixelBytes(), r.budget.pixels())
	if !r.data.HasImages() {
		bytes += 8 * n * int64(r.data.Columns(in.size))
	}
	if len(in.prep) > 0 && r.preparedBytes(in) <= r.budget.pixels() {
		bytes += r.preparedBytes(in)
	}
	return bytes + r.gramBytes(r.rowCount(), in.keepGram)
}

// pixelBytes is the size of the 8-bit images at all the grid's sizes.
func (r *runner) pixelBytes() (bytes int64) {
	for i := 0; i < len(r.inputs); i += len(r.grid.preps) {
		bytes += int64(r.data.Index.Len()) * int64(r.inputs[i].size.Pixels())
	}
	return bytes
}

// gramBytes is the memory of a Gram matrix, which is kept only if it is wanted and fits.
func (r *runner) gramBytes(rows int, wanted bool) int64 {
	if bytes := 8 * int64(rows) * int64(rows); wanted && bytes <= r.budget.gram() {
		return bytes
	}
	return 0
}

func (r *runner) cost(in *input, f *fold, chain stages.Chain) (*projectionCost, error) {
	const flopsPerSecond, bytesPerSecond = 3e10, 1e9
	c := new(projectionCost)
	shape := fit.Shape{Train: len(r.training(f)), Test: len(f.Test), Classes: f.classes}
	rows, learns := shape.Train+shape.Test, slices.ContainsFunc(chain, project.Learns)
	for _, s := range chain {
		width := r.data.Columns(in.size)
		if path := tablePath(s); path != "" {
			_, width = r.joined[path].x.Shape()
		}
		cols := project.Columns(s, in.size, width, shape.Train, f.classes)
		shape.Cols += cols
		switch bytes := 8 * int64(cols); {
		case project.Learns(s):
			c.perFold += 2 * bytes * int64(rows) // a table read from the cache is there twice for a moment
			c.disk += (bytes + testBytes) * int64(rows)
			c.work += float64(rows)*float64(width)*2*math.Sqrt(float64(cols))/flopsPerSecond + float64(bytes)*float64(rows)/bytesPerSecond
		case !project.IsView(s):
			c.shared += 2 * bytes * int64(r.rowCount())
			c.sharedDisk += (bytes + testBytes) * int64(r.rowCount())
		}
		if side := int64(min(shape.Train, width)); project.NeedsGram(s) {
			c.perFold += 3 * 8 * side * side // an eigenproblem
			c.work += 4 * float64(side*side*side) / flopsPerSecond
		}
	}
	for _, fits := range r.grid.models {
		var cost fit.Cost
		for _, i := range []int{fits[0], fits[len(fits)-1]} { // the ends of a sweep bound the rest
			variant, err := fit.Estimate(r.grid.fits[i], shape)
			if err != nil {
				return nil, fmt.Errorf("--fit %v: %w", r.grid.fits[i], err)
			}
			if variant.Memory >= cost.Memory {
				cost = variant
			}
		}
		// The cache's copy of the model, and the tallies.
		cost.Memory += cost.Disk + int64(len(fits))*2*recordBytes(f)
		c.models, c.gram = append(c.models, cost), c.gram || cost.Gram
	}
	switch joined := 8 * int64(shape.Cols) * int64(r.rowCount()); {
	case learns && len(chain) > 1:
		c.perFold += joined + r.gramBytes(rows, c.gram)
	case learns:
		c.perFold += r.gramBytes(rows, c.gram)
	case len(chain) > 1:
		c.shared += joined
	}
	return c, nil
}

// recordBytes is roughly the size of one trial's record, which keeps its pairs' scores or else a histogram of them.
func recordBytes(f *fold) int64 {
	return int64(len(f.Test))*testBytes + min(4*int64(len(f.Test))*int64(f.classes), 1<<20)
}

// fits refuses a run that cannot stay within the budget even one model at a time.
func (e *estimate) fits(total budget) error {
	if least := e.peak(1); least > int64(total) {
		return fmt.Errorf("this needs about %s of memory, and the budget is %s; allow more with --memory %dMiB, or use a smaller --size or fewer features",
			bytesText(least), bytesText(int64(total)), least*3/2>>20)
	}
	return nil
}
