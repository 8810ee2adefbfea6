package face

import (
	"bytes"
	_ "embed"
	"encoding/gob"
	"sync"

	"example.com/runpipe/internal/linalg"
)

// How many cells across each part of a [Model] sees a window as.
const (
	ScanCells    = 8
	JudgeCells   = 10
	RefinerCells = 14
)

// MoveUnit is the unit of a move that a model predicts: a share of the window's side, or an angle in radians.
const MoveUnit = 0.1

// Model is all that the finder has learned. [Finder.Find] says how its parts are used.
type Model struct {
	// Scan has an output for each of the [Tilts]: how much a window looks like a face at that tilt.
	Scan Layer
	// Rough and Close judge windows that are roughly, and closely, on a face if they are on one at all.
	Rough, Close Judge
	// Refiners each take a window that is on a face nearer to its pose. Their outputs are the 4 of a move,
	// and then the yaw, the pitch and the stretch of a [Head].
	Refiners []Layer
}

//go:embed weights.gob
var weights []byte

// BuiltIn returns the model that the command in the folder train wrote.
var BuiltIn = sync.OnceValue(func() *Model {
	m := new(Model)
	if err := gob.NewDecoder(bytes.NewReader(weights)).Decode(m); err != nil {
		panic("face: the built-in weights are damaged: " + err.Error())
	}
	return m
})

// Layer is a linear function of a window's features. Its weights are bytes, so its sums are exact on any processor.
type Layer []Unit

// Unit is one output of a [Layer]: Bias + Scale times the sum of (weight - 128) feature.
type Unit struct {
	Weights     []byte
	Scale, Bias float64
}

// offsets holds the byte that stands for a weight of zero, once for each feature of the largest window.
var offsets = bytes.Repeat([]byte{128}, RefinerCells*RefinerCells*channels)

// Apply writes the layer's outputs into dst.
func (l Layer) Apply(dst []float64, features []byte) {
	offset := int64(linalg.DotBytes(features, offsets))
	for i, u := range l {
		dst[i] = u.Bias + float64(u.Scale*float64(int64(linalg.DotBytes(features, u.Weights))-offset))
	}
}

// refine returns the head that a refiner sees in a window's features.
func (l Layer) refine(window Pose, features []byte) Head {
	var out [7]float64
	l.Apply(out[:], features)
	return Head{window.Move(moveOf([4]float64(out[:]))), out[4], out[5], out[6]}
}

// moveOf reads a model's outputs as a move. They are limited, so that no picture can collapse a window.
func moveOf(outputs [4]float64) Pose {
	for i, v := range outputs {
		outputs[i] = min(max(v*MoveUnit, -0.5), 0.5)
	}
	return Pose{outputs[0], outputs[1], 1 + outputs[2], outputs[3]}
}

// HiddenUnits is the size of a [Judge]'s hidden layer.
const HiddenUnits = 64

// Judge is a perceptron with one hidden layer, whose negative outputs count as zero.
// Its 5 outputs are the log odds that a window is on a face, and the move that would centre the face.
type Judge struct {
	Hidden  Layer
	Weights [HiddenUnits][5]float64
	Biases  [5]float64
}

// Judge returns the window moved onto the face, if its features show one, and the log odds that they do.
func (j *Judge) Judge(window Pose, features []byte) Candidate {
	var hidden [HiddenUnits]float64
	j.Hidden.Apply(hidden[:], features)
	out := j.Biases
	for i, h := range hidden {
		for k, w := range &j.Weights[i] {
			out[k] += float64(w * max(h, 0))
		}
	}
	return Candidate{window.Move(moveOf([4]float64(out[1:]))), out[0]}
}
