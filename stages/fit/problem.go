package fit

import (
	"cmp"
	"context"
	"fmt"

	"example.com/runpipe/internal/group"
	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/moments"
)

// Problem is one fold's training rows with their classes. It keeps what several models of the fold
// need, computed by the first to ask. Many goroutines may use it at once; none may change it.
type Problem struct {
	Features *stages.Features
	Train    []int // rows of Features, class by class
	Labels   []int // Labels[i] is the class of Train[i]
	Classes  int
	// Pieces, if it is set before the problem is used, holds each training row once. It saves time, and changes results only by rounding.
	Pieces []*Piece
	// Vectors, if it is set before the problem is used, says that a row is so many vectors of one length, as 2DPCA's is.
	// The Euclidean distance of nearest is then the sum of theirs.
	Vectors int

	ends group.Ends // of the classes among Train

	checked parallel.Lazy[struct{}]
	means   parallel.Lazy[moments.Means]
	within  parallel.Lazy[moments.Scatter]
	centred parallel.Lazy[centredGram]
	axes    parallel.Lazy[rowSpan]
}

// NewProblem returns the problem of telling apart the classes of the rows train. Row train[i] is of class
// labels[i]. The labels count up from 0, never fall and skip none; the rows may be in any order.
func NewProblem(x *stages.Features, train, labels []int) (*Problem, error) {
	if len(train) != len(labels) {
		return nil, fmt.Errorf("there are %d training rows and %d labels; give one label for each row", len(train), len(labels))
	}
	p := &Problem{Features: x, Train: train, Labels: labels}
	for i, label := range labels {
		switch {
		case label == len(p.ends):
			p.ends = append(p.ends, i+1)
		case i > 0 && label == labels[i-1]:
			p.ends[label]++
		default:
			return nil, fmt.Errorf("training row %d has label %d; sort the rows by class, and number the classes 0, 1, 2 and so on",
				i, label)
		}
	}
	p.Classes = len(p.ends)
	if p.Classes < 2 {
		return nil, fmt.Errorf("a classifier needs at least 2 classes to train on, and has %d; add images, or change --split", p.Classes)
	}
	if p.cols() == 0 {
		return nil, fmt.Errorf("the %d training rows have no features; choose a --project that gives at least one", len(train))
	}
	return p, p.checkRange(train)
}

// Probes returns a problem with no training rows, for scoring the rows of x with a model that needs none.
func Probes(x *stages.Features) *Problem { return &Problem{Features: x} }

// members returns the training rows of the given class.
func (p *Problem) members(class int) []int {
	lo, hi := p.ends.Span(class)
	return p.Train[lo:hi:hi]
}

// size returns n_c.
func (p *Problem) size(class int) float64 { return float64(p.ends.Size(class)) }

func (p *Problem) cols() int {
	_, cols := p.Features.Shape()
	return cols
}

func (p *Problem) shape() Shape {
	return Shape{Train: len(p.Train), Cols: p.cols(), Classes: p.Classes}
}

func (p *Problem) checkRange(rows []int) error {
	count, _ := p.Features.Shape()
	for _, row := range rows {
		if row < 0 || row >= count {
			return fmt.Errorf("there is no row %d; the features have rows 0 to %d", row, count-1)
		}
	}
	return nil
}

// These bound a row's length and the rows' differences, so that sums of fourth powers can neither overflow nor vanish.
const maxLength, minSpread = 1e50, 1e-50

// checkRows refuses a row that does not exist, or that holds NaN, Inf or values too large to compute with.
func (p *Problem) checkRows(ctx context.Context, rows []int) error {
	if err := p.checkRange(rows); err != nil {
		return err
	}
	if p.Features.Images() != nil {
		return ctx.Err()
	}
	return parallel.Ranges(ctx, len(rows), rowsPerTask(p.cols()), func(lo, hi int) (bad error) {
		err := p.Features.EachRow(ctx, rows[lo:hi], func(i int, row []float64) {
			if bad == nil && !(linalg.Dot(row, row) <= maxLength*maxLength) {
				bad = fmt.Errorf("row %d of the features holds NaN, Inf or values past %g; mend it or leave it out", rows[lo+i], maxLength)
			}
		})
		return cmp.Or(err, bad)
	})
}

// checkTraining is [Problem.checkRows] for the training rows. It also refuses those that differ too little to compute with.
func (p *Problem) checkTraining(ctx context.Context) error {
	_, err := p.checked.Get(ctx, func() (struct{}, error) {
		if err := p.checkRows(ctx, p.Train); err != nil {
			return struct{}{}, err
		}
		return struct{}{}, moments.CheckSpread(p.Features, p.Train, minSpread)
	})
	return err
}

// rowsPerTask is how many rows of the given width make a block that stays in a core's cache.
func rowsPerTask(cols int) int { return max(1<<16/max(cols, 1), 64) }
