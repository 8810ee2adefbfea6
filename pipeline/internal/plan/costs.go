package plan

import (
	"fmt"
	"math"

	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/step"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit"
	"example.com/runpipe/stages/project"
	"example.com/runpipe/stages/score"
)

// Rough sizes, in bytes, and rough speeds of one core.
const (
	processBytes = 24 << 20 // the program itself, with its buffers
	rowBytes     = 500      // all that is kept for an image besides its pixels
	testBytes    = 40       // a tested image's part of a record

	flopsPerSecond, bytesPerSecond = 3e10, 1e9
)

// Costs is what one --project takes on one fold, with the models on it.
type Costs struct {
	PerFold int64       // the memory of the features while the fold is at work
	Shared  int64       // the memory of the features that all folds share
	Work    float64     // seconds to compute the fold's own tables
	Models  []step.Cost // by the grid's Models
	Cols    int         // the most columns that the features have

	gram    bool  // whether a model gains from the features' Gram matrix
	refusal error // why the fold is beyond one of the fits
}

// costID is all that [Costs] depend on. Most folds have the same shape, so they are worked out only a few times.
type costID struct {
	input                                                     *Input
	projection, train, gallery, tested, pairs, classes, known int
	block                                                     *score.Block
	spoiled                                                   bool
}

// Costs returns the costs of a projection on a fold.
func (p *Plan) Costs(in *Input, f *Fold, projection int) *Costs {
	id := costID{
		in, projection, len(f.Train), len(f.Gallery), len(f.ScoredRows), len(f.Pairs), f.TrainClassCount, f.KnownClassCount,
		f.Block, f.clean != nil,
	}
	return once(&p.costs, id, func() *Costs { return in.workOutCosts(f, projection) })
}

// chooseGramMatrices notes which Gram matrices some step on the folds gains from, and refuses a fold that is beyond one of the fits.
func (d *Draft) chooseGramMatrices(folds []*Fold) error {
	for _, in := range d.Inputs {
		for projection, links := range in.links {
			fitGains := false
			for _, f := range folds {
				costs := d.Costs(in, f, projection)
				if costs.refusal != nil {
					return costs.refusal
				}
				fitGains = fitGains || costs.gram
			}
			for _, l := range links {
				in.KeepGram = in.KeepGram || project.NeedsGram(l.spec) && in.sourceWidth(l) > in.Len()/2
			}
			switch l := links[0]; {
			case !fitGains || len(links) > 1: // a join keeps its own
			case l.isInput():
				in.KeepGram = true
			default:
				l.keepGram = true
			}
		}
	}
	return nil
}

func (in *Input) workOutCosts(f *Fold, projection int) *Costs {
	p, links := in.plan, in.links[projection]
	c := &Costs{Models: make([]step.Cost, len(p.Grid.Models)), Shared: in.pieceBytes(f, projection)}
	if p.Select { // each outer fold's inner folds have pieces of their own
		c.Shared *= int64(1 + len(f.siblings))
	}
	for _, l := range links {
		c.Cols += in.columns(l, f)
		cost := in.tableCost(l, f)
		if l.learns {
			c.PerFold += cost.Memory
			c.Work += cost.Work
		} else {
			c.Shared += cost.Memory
		}
	}
	if f.clean != nil { // its test images, and their features, are made again
		c.PerFold += int64(len(f.ScoredRows)) * int64(2*in.Size.Pixels()+8*c.Cols)
	}
	for m, places := range p.Grid.Models {
		var most fit.Cost
		for _, place := range []int{places[0], places[len(places)-1]} { // the ends of a sweep bound the rest
			cost, err := f.estimate(p.Grid.Fit(place), c.Cols)
			if err != nil {
				c.refusal = fmt.Errorf("--fit %v: %w", p.Grid.Fit(place), err)
				return c
			}
			if cost.Memory >= most.Memory {
				most = cost
			}
		}
		// Besides its own memory, a model has its copy on the way to the cache, and the tallies of its trials.
		c.Models[m] = step.Cost{Memory: most.Memory + most.Disk + int64(len(places))*2*RecordBytes(f), Disk: most.Disk, Work: most.Work}
		c.gram = c.gram || most.Gram
	}
	shape := f.shape()
	if in.Learns(projection) {
		c.PerFold += in.besideTables(links, shape.Train+shape.Test, c.gram)
	} else {
		c.Shared += in.besideTables(links, in.Len(), c.gram)
	}
	return c
}

// besideTables is the memory that a projection's features take on top of its links' tables.
func (in *Input) besideTables(links []*link, rows int, gram bool) int64 {
	switch {
	case len(links) > 1: // a join is a view, with a place and a factor for each part of a row
		return 16*int64(len(links))*int64(rows) + in.plan.gramBytes(rows, gram)
	case links[0].isInput(): // its Gram matrix is the input's
		return 0
	}
	return in.plan.gramBytes(rows, gram)
}

// shape returns the size of f's problem, without its columns.
func (f *Fold) shape() fit.Shape {
	tested := f.plan.inputRows(len(f.Gallery)) + len(f.ScoredRows)
	return fit.Shape{Train: f.plan.inputRows(len(f.Train)), Test: tested, Classes: f.TrainClassCount}
}

// estimate returns the cost of fitting s on f and of testing it, with so many columns of features.
func (f *Fold) estimate(s stages.Spec, cols int) (fit.Cost, error) {
	shape := f.shape()
	shape.Cols = cols
	switch {
	case f.fitsGallery(s):
		shape = fit.Shape{Train: f.plan.inputRows(len(f.Gallery)), Test: len(f.Test), Cols: cols, Classes: f.KnownClassCount}
	case f.Pairs != nil: // no image is compared with the training rows
		tested := int64(shape.Test)
		shape.Test = 0
		cost, err := fit.Estimate(s, shape)
		if fit.HasCoordinates(s) {
			cost.Memory += 8 * tested * int64(min(cols, f.TrainClassCount))
		}
		if f.Block != nil {
			_, working := f.Block.Bytes(cols)
			cost.Memory += working
			cost.Work += f.Block.Pairs() * float64(cols) / flopsPerSecond / 2 // 16-bit products are four times as fast
		}
		cost.Work += 16 * float64(len(f.Pairs)) * float64(cols) / bytesPerSecond
		return cost, err
	}
	return fit.Estimate(s, shape)
}

// columns returns an upper bound on the features that l gives f.
func (in *Input) columns(l *link, f *Fold) int {
	return project.Columns(l.spec, in.Size, in.sourceWidth(l), f.shape().Train, f.TrainClassCount)
}

func (in *Input) tableCost(l *link, f *Fold) (cost step.Cost) {
	shape, width, cols := f.shape(), in.sourceWidth(l), in.columns(l, f)
	rows := int64(shape.Train + shape.Test)
	if !l.learns {
		rows = int64(in.Len())
	}
	bytes := 8 * int64(cols) * rows
	switch {
	case l.isView:
		return cost
	case l.widest != nil:
		return step.Cost{Memory: bytes, Work: float64(bytes) / bytesPerSecond}
	case in.isPerImage(l):
		return step.Cost{Memory: in.perImageBytes(bytes)}
	}
	// A table that is read from the cache is in memory twice for a moment.
	cost.Memory = bytes + imageBytes(in.Size)
	if in.hasFile(l, f) {
		cost.Memory += bytes
		cost.Disk = bytes + testBytes*rows
	}
	cost.Work = float64(rows)*float64(width)*2*math.Sqrt(float64(cols))/flopsPerSecond + float64(bytes)/bytesPerSecond
	if side := int64(project.EigenSide(l.spec, shape.Train, width)); side > 0 {
		cost.Memory += 3 * 8 * side * side
		cost.Work += 4 * float64(side*side*side) / flopsPerSecond
	}
	return cost
}

// imageBytes is the memory for working on single images of a size: a mean image, its decomposition, and each worker's copies as floats.
func imageBytes(size stages.Size) int64 { return 6 * 8 * int64(size.Pixels()) }

// RecordBytes is roughly the size of one trial's record,
// which keeps the score of each test image for each class, or else a histogram of them.
func RecordBytes(f *Fold) int64 {
	if f.Block != nil {
		scores, _ := f.Block.Bytes(0)
		return scores
	}
	return int64(len(f.Test)+len(f.Pairs))*testBytes + min(4*int64(len(f.Test))*int64(f.KnownClassCount), 1<<20)
}

// BaseBytes is the memory that is taken before any projection of the input.
func (in *Input) BaseBytes() int64 {
	p, n := in.plan, int64(in.plan.Index().Len())
	pixels := min(p.PixelBytes(), p.Budget.Pixels()) + in.preparedBytes()
	return processBytes + n*rowBytes + pixels + p.gramBytes(in.Len(), in.KeepGram) + p.Data.TableBytes
}

// MostPicturedPixels is the largest size of image for which a report shows what was learned.
// Each such picture is made at full size, in floats.
const MostPicturedPixels = 1 << 19

// ReportBytes is the memory for the pictures of what was learned.
func (in *Input) ReportBytes() int64 {
	const copies = 32 // of eleven pictures, as they are made, stored and shaded
	if in.Size.Pixels() > MostPicturedPixels {
		return 0
	}
	return copies * 8 * int64(in.Size.Pixels())
}

// PixelBytes is the size of the 8-bit images at all the grid's sizes.
func (p *Plan) PixelBytes() (bytes int64) {
	for i := 0; i < len(p.Inputs); i += len(p.Grid.Axes[config.Prep]) {
		bytes += int64(p.Index().Len()) * int64(p.Inputs[i].Size.Pixels())
	}
	return bytes
}

// gramBytes is the memory of a Gram matrix, which is kept only if it is wanted and fits.
func (p *Plan) gramBytes(rows int, wanted bool) int64 {
	if bytes := 8 * int64(rows) * int64(rows); wanted && bytes <= p.Budget.Gram() {
		return bytes
	}
	return 0
}
