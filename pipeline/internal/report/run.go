package report

import (
	"example.com/runpipe/pipeline/result"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load"
	"example.com/runpipe/stages/score"
)

// The most pictures that a report shows. A caller need not prepare more.
const (
	MaxMistakes = 6
	MaxPictures = 5  // of the basis, and of the discriminants
	MaxAligned  = 18 // of the doubtful faces, and of the typical ones
)

// Run is all that a report says. A part that is left empty is left off the page.
type Run struct {
	Dataset   string // its name
	Index     *stages.Index
	Size      stages.Size // of the images as loaded; zero for a table of features
	Synthetic bool

	Cells []result.Result // in the grid's order
	// Settings holds the keys of each cell's SPECs, defaults included. The report works out which are swept.
	Settings [][]Setting
	// Curves is by place in Cells. Only the cells that [Featured] names need them.
	Curves   map[int]*score.CurveSet
	Selected []*result.Selection
	Pictures *Pictures
	Aligned  *Aligned
	Suspects *Suspects

	Skipped   []load.Skip
	Twins     []score.Twin // of any split and fold; an image is listed once
	Notes     []string     // shown beside the accuracies
	RateNotes []string     // shown beside the rates of false accepts
	Command   string       // repeats the run
}

// Setting is a method's name and key, and its value: {"meansvd k", "7"}.
type Setting struct{ Axis, Value string }

// Pictures shows what one cell got wrong and what it learned.
type Pictures struct {
	Cell     int       // a place in Run.Cells, usually the first that [Featured] names
	Mistakes []Mistake // the worst first
	// FalseAccepts and FalseRejects take the place of Mistakes where pairs were tested.
	FalseAccepts, FalseRejects []Pair

	// The rest was learned from the cell's first fold. A picture is a row of Size.Pixels() values.
	Size                 stages.Size
	Mean                 []float64 // from 0 to 1
	Basis, Discriminants stages.Matrix
}

// Mistake is a test image, an enrolled image of the person who was named, and one of the right person.
type Mistake struct {
	Probe, Chosen, Right Face
	Rank                 int // the right person's, from 1
}

// Pair is two images that were compared, and their score.
type Pair struct {
	A, B  Face
	Score float64
}

// Face is a row of Run.Index, which gives its name and path, and its pixels.
type Face struct {
	Row   int
	Image stages.Gray
}

// Aligned is a sheet of aligned faces, on which a reader checks the alignment by eye.
type Aligned struct {
	// Found says that the face finder placed the faces. The first Doubtful are then the least sure ones, in that order.
	Found    bool
	Unclear  int // how many of all the images show no clear face
	Doubtful int
	Faces    []AlignedFace
}

// AlignedFace is a face as the run saw it, and the chance that it is one.
type AlignedFace struct {
	Face
	Confidence float64
}
