// Package face finds the main face in a photograph, and warps it to a fixed frame.
//
// Its results are the same bits on every machine. Pixels, features and weights are whole numbers, and the
// little floating-point arithmetic is limited to operations that IEEE 754 rounds in one way, none of them fused.
package face

import (
	"cmp"
	"math"
	"slices"
)

// Finder searches one picture at a time. It keeps its storage from one to the next, so each goroutine needs its own.
type Finder struct {
	Model   *Model
	Picture Pyramid[uint8]
	// Credulous lets a doubtful window that fills much of the picture beat a sure face, as older saved models need.
	Credulous bool

	cells  Cells
	strip  []byte
	scores [][len(Tilts)]float64
}

// Pass is one search of a picture, for windows between two sizes: shares of its shorter side.
type Pass struct {
	Largest, Smallest float64
	Candidates        int // how many of the scan's windows are judged
}

// Passes are the searches for large faces and for small ones. The first starts with windows that are larger than
// the picture, for faces that are cropped inside their outline. The second takes three times as long.
var Passes = [...]Pass{{1.5, 0.3, 16}, {0.252, 0.125, 24}}

// Find returns the picture's main face, or its best guess. The score is the log odds that it is a face.
// The others are how many more faces it was nearly sure of, among the sizes that it looked for.
//
// A linear scan proposes windows. The rough judge drops most of them and moves the rest towards a face, the close
// judge does so again, and the refiners settle the pose of the one that wins.
func (f *Finder) Find() (head Head, score float64, others int) {
	var best Candidate
	var finalists []Candidate
	for _, pass := range Passes {
		for _, c := range f.Shortlist(pass) {
			finalists = append(finalists, f.Settle(c.Pose))
		}
		finalists = distinct(finalists, len(finalists), sameFace)
		if finalists[0].Score > sure && !f.Credulous {
			finalists = slices.DeleteFunc(finalists, f.isScenery)
		}
		best = slices.MaxFunc(finalists, func(a, b Candidate) int { return cmp.Compare(f.merit(a), f.merit(b)) })
		if best.Score > sure {
			break // a smaller face is not looked for
		}
	}
	head.Pose = best.Pose
	for _, refiner := range f.Model.Refiners {
		head = refiner.refine(head.Pose, f.cells.Window(&f.Picture, head.Pose, RefinerCells))
	}
	for _, c := range finalists {
		if c != best && c.Score > nearlySure {
			others++
		}
	}
	return head, best.Score, others
}

// The log odds of a face that is past reasonable doubt, and of one that is worth counting.
const sure, nearlySure = 4.5, 3

// isScenery reports whether a window is too doubtful for its size. A face that fills half of a picture is seldom in doubt,
// whereas a room or a body can look a little like one, and would win by size alone.
func (f *Finder) isScenery(c Candidate) bool {
	return c.Score <= sure && 2*c.Size() > float64(min(f.Picture.Width, f.Picture.Height))
}

// Shortlist returns the windows of a pass that the rough judge likes best, as it has moved them.
func (f *Finder) Shortlist(pass Pass) []Candidate {
	const length = 5
	candidates := f.Scan(pass.Largest, pass.Smallest, pass.Candidates)
	if pass == Passes[0] {
		candidates = slices.Concat(candidates, f.wholePicture())
	}
	for i, c := range candidates {
		candidates[i] = f.Judge(&f.Model.Rough, c.Pose)
	}
	return distinct(candidates, length, sameWindow)
}

// wholePicture returns the usual poses of a face that has been cropped already: to the head, and inside its outline.
func (f *Finder) wholePicture() []Candidate {
	width, height := float64(f.Picture.Width), float64(f.Picture.Height)
	side := math.Sqrt(width * height)
	return []Candidate{
		{Pose: Pose{X: width / 2, Y: 0.6 * height, A: 0.95 * side}},
		{Pose: Pose{X: width / 2, Y: 0.5 * height, A: 1.35 * side}},
	}
}

// Judge returns what a judge makes of a window on the picture.
func (f *Finder) Judge(j *Judge, window Pose) Candidate {
	return j.Judge(window, f.cells.Window(&f.Picture, window, JudgeCells))
}

// Settle returns what the close judge makes of a window, once it has moved it onto the face.
func (f *Finder) Settle(window Pose) Candidate {
	return f.Judge(&f.Model.Close, f.Judge(&f.Model.Close, window).Pose)
}

// merit says which of several faces is the main one: its size, discounted for doubt and for lying away from the
// middle. A photographer centres a close subject more surely than a distant one, so the place counts more for a large face.
func (f *Finder) merit(c Candidate) float64 {
	width, height := float64(f.Picture.Width), float64(f.Picture.Height)
	size := c.Size() / min(width, height)
	x, y := c.X/width-0.5, c.Y/height-0.5
	belief := Chance(c.Score / 3)
	return size * belief * belief * belief * exp(-25*min(size*size, 0.25)*products(x, x, y, y))
}

// Chance returns the probability that has the given log odds.
func Chance(logOdds float64) float64 { return 1 / (1 + exp(-logOdds)) }

// exp returns (1 + x/2^20)^(2^20), which is near e^x. The bits of [math.Exp] depend on the processor.
func exp(x float64) float64 {
	x = 1 + float64(x/(1<<20))
	for range 20 {
		x = float64(x * x)
	}
	return x
}
