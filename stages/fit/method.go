// Package fit learns classifiers from rows of features, and scores other rows against each class.
//
// A [Problem] names a fold's training rows and their classes. [Fit] turns it into a [Model], which
// is plain data, and [Model.Scores] streams the scores. Keys such as dims, rule and metric only change
// how a model is read, so the Specs that differ in them, its variants, share one model.
//
// Most methods only learn a space from the training rows, and then match a probe with a gallery in it. For them
// [Model.Enrol] puts other people in the gallery, and [Model.PairScores] compares two rows with each other.
//
// The formulas use N training rows x of d features in L classes, with class sizes n_c, class means m_c
// and overall mean m. The scatters are plain sums:
//
//	Sw = sum over rows (x - m_c)(x - m_c)'        Sb = sum over classes n_c (m_c - m)(m_c - m)'
//
// A problem is tall if d <= N, and is then solved in its primal form, on d x d scatters. Otherwise it is wide, and
// is solved in its dual form, on the N x N Gram matrix of the rows' inner products. Both give the same model.
//
// Each method's file starts with its mathematics, and formula_test.go holds the methods to those formulas, written literally.
package fit

import (
	"context"
	"fmt"
	"slices"

	"example.com/runpipe/internal/spec"
	"example.com/runpipe/stages"
)

// Method is an entry in the table of classifiers. It needs a Description, Fit, and either Scores or both Embed and Dims.
type Method struct {
	stages.Description

	// Fit returns a model with its Weights, and any Notes. The training rows are finite, and
	// hold at least two classes. The result must not depend on any other row.
	Fit func(ctx context.Context, s stages.Spec, p *Problem) (*Model, error)
	// Scores does the work of [Model.Scores]. There is at least one probe, and all are finite.
	// It may leave a batch's Evidence empty if that is the same as its Scores.
	Scores func(ctx context.Context, m *Model, p *Problem, probes []int, variants []stages.Spec, emit func(Batch) error) error
	// Compare returns the variant's way to score pairs, which will be among the listed rows of p. It is given
	// their coordinates if the method has Embed, and else the rows as they are. See [Model.PairScores].
	Compare func(ctx context.Context, m *Model, p *Problem, rows []int, variant stages.Spec) (Comparison, error)
	// Standalone returns the weights to save, and whether Scores still needs the training rows beside them.
	// Without it, a model is saved as it is: with its gallery if the method has Embed, and else with the training rows.
	Standalone func(ctx context.Context, m *Model, p *Problem) (w stages.Weights, needsRows bool, err error)
	// Estimate does the work of [Estimate]. Without it, the method is taken to hold its rows in memory.
	Estimate func(s stages.Spec, shape Shape) (Cost, error)

	// NeedsImages says that the method works on whole images, so [stages.Features.Images] is never nil in its problems.
	// An experiment in which no cell would give it any is refused before it starts.
	NeedsImages bool

	// Embed returns the first dims coordinates of the listed rows, in a space that Fit learned and into which other
	// people can be enrolled. With the weights from Standalone it must not need the training rows.
	//
	// Such a method may leave out Scores and Compare, and take [SearchKeys]: it then looks for the nearest
	// class in its space. A Scores of its own compares the probes with [Model.Gallery].
	Embed func(ctx context.Context, m *Model, p *Problem, rows []int, dims int) (stages.Matrix, error)
	// Dims says how many coordinates a variant uses. With its scoring keys at their defaults it uses all.
	Dims func(m *Model, variant stages.Spec) int
	// Directions is for an Embed that is linear. It does the work of [Model.Directions].
	Directions func(ctx context.Context, m *Model, p *Problem, n int) (stages.Matrix, error)
	// MatchesRows says that the method learns no weights, and compares a probe with each class's rows as they are.
	// People can then be enrolled without Embed, and [Fit] takes a problem without training rows.
	MatchesRows bool
	// Leading is for a method with MatchesRows. It returns the variant's [LeadingScorer] for tables of that shape, or nil.
	Leading func(variant stages.Spec, shape Shape) LeadingScorer

	// Form, if set, picks by the Spec's values the entry whose other fields stand in for this one's.
	Form func(stages.Spec) Method

	// searches says that the scores come from a search for the nearest point, under the variant's [matching].
	searches bool
	// needsPlane says that a model with one coordinate is searched by Euclidean distance, whatever the variant's metric.
	// On a line, the cosine would be 1 for every class that has a row on the probe's side.
	needsPlane bool
}

// methods is filled in by init, because some methods refer to it through the models that they are given.
var methods []Method

func init() {
	methods = []Method{
		nearest,
		lda,
		ridge,
		plda,
		msd,
		flmc,
		supportVectors,
		classSVD,
		crc,
		lrc,
		scripted,
		cosine,
	}
}

// Register adds a classifier to the table. Call it before any other function of the package,
// as from an init function. It panics if the name is taken or a required field is missing.
func Register(m Method) {
	if m.Name == "" || m.Form == nil && (m.Fit == nil || m.Scores == nil && m.Embed == nil || (m.Embed == nil) != (m.Dims == nil)) {
		panic("fit: a method needs a Name, Fit, and either Scores or both Embed and Dims")
	}
	if slices.ContainsFunc(methods, func(old Method) bool { return old.Name == m.Name }) {
		panic(fmt.Sprintf("fit: there is already a method %q", m.Name))
	}
	methods = append(methods, m)
}

// Methods describes every classifier.
func Methods() []stages.Description { return spec.Describe(methods) }

// Parse expands a SPEC, such as lda:dims=1..39, into its grid.
func Parse(text string) ([]stages.Spec, error) { return spec.Parse(text, Methods()) }

// methodOf returns the entry of s. One that has no Scores of its own searches its space.
func methodOf(s stages.Spec) Method {
	m := spec.Find(methods, s)
	if m.Form != nil {
		m = m.Form(s)
	}
	if m.Scores == nil {
		m.Scores, m.Compare, m.searches = searchSpace, compareInSpace, true
	}
	return m
}

// CheckInput reports why s cannot take the features, given whether they are whole images.
func CheckInput(s stages.Spec, areImages bool) error {
	if methodOf(s).NeedsImages && !areImages {
		return fmt.Errorf("%s compares whole images, not features; "+
			"use --project pixels, with --shape WxH if the images are the rows of a table", s)
	}
	return nil
}

// Shape is the size of one fold: its rows on each side, their columns, and the classes in training.
type Shape struct{ Train, Test, Cols, Classes int }

func (s Shape) wide() bool { return s.Cols > s.Train }

// floats returns N, the number of probes, d and L, in a type that their products cannot overflow.
func (s Shape) floats() (train, test, cols, classes float64) {
	return float64(s.Train), float64(s.Test), float64(s.Cols), float64(s.Classes)
}

// Cost is roughly what it takes to fit and score one model on one fold, beyond the features themselves.
type Cost struct {
	Memory int64   // bytes at the peak
	Disk   int64   // bytes of the model's weights
	Work   float64 // seconds on one core
	Gram   bool    // whether it is worth calling [stages.Features.KeepGram]
}

// costOf counts a cost in float64s held and saved, and in floating-point operations.
func costOf(held, saved, operations float64, gram bool) Cost {
	const operationsPerSecond = 2e10
	return Cost{Memory: int64(8 * held), Disk: int64(8 * saved), Work: operations / operationsPerSecond, Gram: gram}
}

// plus returns c with more float64s held, and more operations.
func (c Cost) plus(held, operations float64) Cost {
	extra := costOf(held, 0, operations, false)
	c.Memory += extra.Memory
	c.Work += extra.Work
	return c
}

// Estimate returns the cost of s on a fold of the given shape. An error means
// that the fold is beyond the method, and names an alternative.
func Estimate(s stages.Spec, shape Shape) (Cost, error) {
	if estimate := methodOf(s).Estimate; estimate != nil {
		return estimate(s, shape)
	}
	n, t, d, l := shape.floats()
	return costOf((n+t)*d, l*d, 2*(n+t)*d*l, false), nil
}
