// Package project turns images into rows of features.
//
// [Learn] makes a [Basis] from a fold's training images alone, and [Basis.Apply] then gives any
// image's features. A row's bits depend only on the basis and its own image: never on the other
// rows, the other settings of a sweep, or the number of workers.
//
// A new method is one file and one line in this file's table, or one call to [Register].
package project

import (
	"context"
	"fmt"
	"slices"

	"example.com/runpipe/internal/spec"
	"example.com/runpipe/stages"
)

var methods = []Method{
	meanSVD,
	singular,
	pca,
	eigenfaces(),
	fisherfaces,
	twoDPCA,
	kernelPCA,
	lpp,
	pixels,
	lbp,
	gabor,
	hog,
	table,
	scripted,
}

// Method is one way to make features. Only the description, Columns and Apply are required.
type Method struct {
	stages.Description
	// Takes is the kind of input that the method works on; images, unless it says otherwise.
	Takes Input
	// Gram says that the method reads the input's inner products, which are then worth keeping.
	Gram bool
	// Kernel says that it decomposes a matrix with a row and a column for each training row, however few the input's columns are.
	Kernel bool
	// Columns returns an upper bound on the number of features.
	Columns func(s stages.Spec, shape Shape) int
	// Accepts refuses settings that images of this size do not allow. Its error says what to change.
	Accepts func(s stages.Spec, size stages.Size) error
	// Learn is nil if the method learns nothing.
	Learn func(ctx context.Context, s stages.Spec, x *stages.Features, train Training) (*Basis, error)
	// Apply returns a new matrix, with a row of features for each of rows, which may be none.
	Apply func(ctx context.Context, b *Basis, x *stages.Features, train, rows []int) (stages.Matrix, error)
	// Standalone is nil unless Apply reads the training rows. It returns weights with which it will not.
	Standalone func(ctx context.Context, b *Basis, x *stages.Features, train []int) (stages.Weights, error)
	// Unproject is nil unless the features are linear in the pixels. See [Basis.Unproject].
	Unproject func(ctx context.Context, b *Basis, x *stages.Features, train []int, directions stages.Matrix) (stages.Matrix, error)

	// Contains, if set, reports whether the features of narrow can be taken from those of wide, which lets a sweep
	// cost no more than its widest setting. It must be transitive. Narrow then takes them: see [Basis.Narrow].
	Contains func(wide, narrow stages.Spec) bool
	Narrow   func(b *Basis, s stages.Spec, features stages.Matrix) (*Basis, stages.Matrix, error)
	// Nested, if set, reports whether all that Narrow takes from the features of wide is their first columns, unchanged.
	Nested func(wide stages.Spec) bool
	// View, if set, gives Apply's features for every row of x, without making a table of them.
	View func(b *Basis, x *stages.Features) *stages.Features
	// File, if set, names the table whose rows are the method's input, or gives "" if the dataset is.
	File func(s stages.Spec) string
	// Vectors, if set, says that the features are so many vectors of one length, whose distances the method was published to add up.
	Vectors func(s stages.Spec) int
	// DefaultFit, if set, is the SPEC of the fit that the method was published with.
	DefaultFit string

	onlyScales bool // see [OnlyScales]
}

// Input is a kind of input.
type Input int

// The kinds of input: [stages.FromImages], a user's table in [stages.FromMatrix], or both.
const (
	OnlyImages Input = iota
	OnlyTables
	ImagesOrTables
)

// Shape is the size of a projection's problem.
type Shape struct {
	Size                 stages.Size // zero for a table
	Cols, Train, Classes int
}

// Training is the rows that a basis learns from, and the number of classes among them.
type Training struct {
	Rows    []int
	Labels  []int // the class of each of the rows, from 0
	Classes int
	Copies  int // of the rows, how many repeat an earlier one
}

// Register adds a method. Call it before any SPEC is parsed, as from an init function.
// It panics if the name is taken.
func Register(m Method) {
	if slices.ContainsFunc(methods, func(old Method) bool { return old.Name == m.Name }) {
		panic(fmt.Sprintf("project: there is already a method %q", m.Name))
	}
	methods = append(methods, m)
}

var weightKey = stages.Key{
	Name: "weight", Help: "this part's share in a join of several, such as lbp+gabor",
	Kind: stages.Float, Default: "1", Positive: true, Max: 1e6, Scoring: true,
}

// Methods describes the methods. Each has the key "weight", which [Combine] reads.
func Methods() []stages.Description {
	all := spec.Describe(methods)
	for i := range all {
		all[i].Keys = append(slices.Clip(all[i].Keys), weightKey)
	}
	return all
}

// Parse expands a SPEC, such as meansvd:k=3..12, into its grid. A chain of several, such as lbp+gabor, is for [Combine].
func Parse(text string) ([]stages.Chain, error) { return spec.ParseChains(text, Methods()) }

func methodOf(s stages.Spec) Method {
	if Embeds(s) {
		return embedded
	}
	return spec.Find(methods, s)
}

// Learns reports whether s's features depend on the training rows. If not, one table serves every fold.
func Learns(s stages.Spec) bool { return methodOf(s).Learn != nil }

// IsView reports whether s's features need no table, because [Basis.Part] reads them from the input.
func IsView(s stages.Spec) bool { return methodOf(s).View != nil }

// IsLinear reports whether s's features are linear in the pixels.
func IsLinear(s stages.Spec) bool { return methodOf(s).Unproject != nil }

// OnlyScales reports whether s's features are the input's leading columns, each shifted, and all multiplied by one factor.
func OnlyScales(s stages.Spec) bool { return methodOf(s).onlyScales }

// LearnsBasis reports whether s learns more from the training rows than the one factor that scales a table.
func LearnsBasis(s stages.Spec) bool { return Learns(s) && !OnlyScales(s) }

// File returns the file whose rows s reads, or "" if it reads the dataset.
func File(s stages.Spec) string {
	if file := methodOf(s).File; file != nil {
		return file(s)
	}
	return ""
}

// DefaultFit returns the SPEC of the fit that goes with s when the user names none, or "" if s has no preference.
func DefaultFit(s stages.Spec) string { return methodOf(s).DefaultFit }

// Vectors returns how many vectors a chain's features are, for a classifier that adds up their distances. A join is one.
func Vectors(chain stages.Chain) int {
	if vectors := methodOf(chain[0]).Vectors; vectors != nil && len(chain) == 1 {
		return vectors(chain[0])
	}
	return 1
}

// NeedsGram reports whether s gains from [stages.Features.KeepGram] when columns outnumber training rows.
func NeedsGram(s stages.Spec) bool { return methodOf(s).Gram }

// EigenSide returns the side of the matrix that s decomposes to learn from so many training rows and columns, or 0 if there is none.
func EigenSide(s stages.Spec, train, cols int) int {
	switch m := methodOf(s); {
	case m.Kernel:
		return train
	case m.Gram:
		return min(train, cols)
	}
	return 0
}

// Columns returns an upper bound on s's features, given the images' size, the input's
// columns, and the numbers of training rows and classes.
func Columns(s stages.Spec, size stages.Size, cols, train, classes int) int {
	return methodOf(s).Columns(s, Shape{Size: size, Cols: cols, Train: train, Classes: classes})
}

// CheckInput reports why s cannot work on images of the given size, or on a table if the size is zero.
func CheckInput(s stages.Spec, size stages.Size) error {
	m, isTable := methodOf(s), size == stages.Size{}
	switch {
	case isTable && m.Takes == OnlyImages:
		return fmt.Errorf("%s needs images, but the input is a table; "+
			"if each row is an image's pixels, say so with --shape WxH, or else use --project table or pca", s)
	case !isTable && m.Takes == OnlyTables:
		return fmt.Errorf("%s needs a table, but the input is images; name one with --project table:path=FILE", s)
	case m.Accepts != nil:
		return m.Accepts(s, size)
	}
	return nil
}
