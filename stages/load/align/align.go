// Package align puts the face in a photograph into one frame, so that photographs can be compared pixel by pixel.
//
// [Find] searches for a [Face], [Mode.Place] also takes it from columns, and [Face.Cut] gives its picture. The same
// photograph gives the same bytes on every machine. The finder's weights are built in, and it never learns.
package align

import (
	"encoding/binary"
	"fmt"
	"math"
	"sync"

	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/face"
)

// Version rises whenever some photograph would give other pixels, as it does with new weights.
const Version = 2

// FirstVersion is still offered by [Mode.Place], because a saved model must keep its answers.
const FirstVersion = 1

// The size of an aligned face. The eyes' pixels are centred near (25, 53) and (70, 53).
const (
	Width  = 96
	Height = 120
)

// frame is the pose of the pixel in the middle of an aligned face, within the face's window.
var frame = face.Pose{Y: -14.0 / 120, A: 92.0 / 120 / Width}

// Face is where a face is in a photograph.
type Face struct {
	head face.Head
	// Confidence is the chance, from 0 to 1, that there is a face there. It is 1 unless [Find] placed the face.
	Confidence float64
	others     float64 // how many more faces [Find] saw
}

// Count returns how many faces the photograph is known to show, this one included if it is clear.
func (f Face) Count() int {
	if f.Clear() {
		return 1 + int(f.others)
	}
	return int(f.others)
}

// Clear reports whether it is more likely a face than not.
func (f Face) Clear() bool { return f.Confidence >= 0.5 }

var finders = sync.Pool{New: func() any { return &face.Finder{Model: face.BuiltIn()} }}

// finderOn lends a finder that looks at g.
func finderOn(g stages.Gray) (finder *face.Finder, giveBack func()) {
	finder = finders.Get().(*face.Finder)
	finder.Picture.Reset(face.Bytes(g))
	return finder, func() {
		finder.Picture.Pix = nil
		finders.Put(finder)
	}
}

// Find returns g's main face, or its best guess if no face is [Face.Clear]. It finds faces that are seen
// from the front or turned a little, tilted by up to 40 degrees, and at least an eighth of g's shorter side across.
// Of several, it takes the largest, with a discount for doubt and for lying away from the middle.
// A doubtful one that fills half of the picture never beats a sure one.
func Find(g stages.Gray) Face { return find(g, Version) }

func find(g stages.Gray, version int) Face {
	finder, giveBack := finderOn(g)
	defer giveBack()
	finder.Credulous = version == FirstVersion
	head, logOdds, others := finder.Find()
	return Face{head, face.Chance(logOdds), float64(others)}
}

// Uncropped reports whether g clearly shows a face, and so much else that it would gain from alignment.
func Uncropped(g stages.Gray) bool {
	f := Find(g)
	return f.Clear() && f.head.Size() < 0.7*math.Sqrt(float64(g.Pixels()))
}

// Misses reports whether g clearly shows a face, and none where f is.
func (f Face) Misses(g stages.Gray) bool {
	isHere := func(other face.Pose) bool { return other.Near(f.head.Pose, 0.3, 1.6) }
	if main := Find(g); !main.Clear() || isHere(main.head.Pose) {
		return false
	}
	finder, giveBack := finderOn(g)
	defer giveBack()
	nearest := finder.Settle(finder.Judge(&finder.Model.Rough, f.head.Pose).Pose) // f may be on someone else in the picture
	return nearest.Score < 0 || !isHere(nearest.Pose)
}

// byEyes returns the face that has its eyes at two points, where (0, 0) is the top left pixel. The point that is
// further left goes on the left, because datasets disagree on whether the left eye is the viewer's or the sitter's.
func byEyes(x1, y1, x2, y2 float64) Face {
	if x1 > x2 {
		x1, y1, x2, y2 = x2, y2, x1, y1
	}
	eyes := face.Pose{X: (x1 + x2 + 1) / 2, Y: (y1 + y2 + 1) / 2, A: (x2 - x1) / (2 * face.EyeX), B: (y2 - y1) / (2 * face.EyeX)}
	return Face{face.Head{Pose: eyes.Move(face.Pose{Y: -face.EyeY, A: 1})}, 1, 0}
}

// box is where face detectors draw their box, on average, within the face's window.
var box = face.Pose{Y: -0.05, A: 0.93}

// byBox returns the upright face in a box, given its top left corner. The box is one that a face detector would
// draw, from the forehead to the chin. Detectors differ on its shape, so only its middle and its area count.
func byBox(x, y, width, height float64) Face {
	given := face.Pose{X: (2*x + width) / 2, Y: (2*y + height) / 2, A: math.Sqrt(width * height)}
	return Face{face.Head{Pose: given.Move(box.To(face.Pose{A: 1}))}, 1, 0}
}

// box returns the top left corner and the side of the square that byBox would take for the face, were it upright.
func (f Face) box() (x, y, side float64) {
	b := f.head.Move(box)
	return b.X - b.Size()/2, b.Y - b.Size()/2, b.Size()
}

// tilt returns the angle of the line through the eyes, in degrees clockwise.
func (f Face) tilt() float64 { return math.Atan2(f.head.B, f.head.A) * 180 / math.Pi }

// Numbers returns pointers to all that f holds, so that a cache can store it and fill it in again.
func (f *Face) Numbers() []*float64 {
	h := &f.head
	return []*float64{&h.X, &h.Y, &h.A, &h.B, &h.Yaw, &h.Pitch, &h.Stretch, &f.Confidence, &f.others}
}

// within refuses a face that cannot belong to a picture of the given size.
func (f Face) within(size stages.Size) error {
	width, height := float64(size.Width), float64(size.Height)
	x, y := f.head.At(0, face.EyeY/2)
	if side := f.head.Size(); x >= 0 && x <= width && y >= 0 && y <= height && side >= 4 && side <= 4*max(width, height) {
		return nil
	}
	return fmt.Errorf("its columns put a face of %.3g pixels at (%.4g, %.4g), which does not suit its %s pixels", f.head.Size(), x, y, size)
}

// Cut returns the face from g, in the frame and at g's depth. A head that [Find] saw to be turned is turned back, as
// far as a flat picture allows. Where the frame passes g's edge, the nearest pixel is repeated.
func (f Face) Cut(g stages.Gray) stages.Gray {
	out := stages.NewGray(stages.Size{Width: Width, Height: Height}, g.Max)
	if !g.Deep() {
		cut(f, out.Pix, g.Pix, g.Size)
		return out
	}
	samples, aligned := make([]uint16, g.Pixels()), make([]uint16, out.Pixels())
	for i := range samples {
		samples[i] = binary.LittleEndian.Uint16(g.Pix[2*i:])
	}
	cut(f, aligned, samples, g.Size)
	for i, v := range aligned {
		out.SetSample(i, int(v))
	}
	return out
}

func cut[T uint8 | uint16](f Face, dst, src []T, size stages.Size) {
	picture := face.Pyramid[T]{Plane: face.Plane[T]{Width: size.Width, Height: size.Height, Pix: src}}
	picture.Straighten(face.Plane[T]{Width: Width, Height: Height, Pix: dst}, f.head, frame)
}
