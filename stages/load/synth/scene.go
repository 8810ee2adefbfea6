package synth

import (
	"math"

	"example.com/runpipe/stages"
)

// A studio draws a set's images, and keeps its canvases from one to the next.
type studio struct {
	Options
	face, scene *canvas
	portrait    []byte
}

func newStudio(o Options) *studio {
	return &studio{Options: o, face: newCanvas(o.Size), scene: newCanvas(o.Scene), portrait: make([]byte, o.Size.Pixels())}
}

// imageSize returns the size of the set's images.
func (o Options) imageSize() stages.Size {
	if o.Scene == (stages.Size{}) {
		return o.Size
	}
	return o.Scene
}

// draw puts image n of a class into pix.
func (s *studio) draw(pix []byte, class, n int) {
	if s.Scene == (stages.Size{}) {
		s.face.portrait(pix, s.Seed, class, n)
		return
	}
	d := newDice(s.Seed, class, -1-n)
	left, top := int(d.between(0, float64(s.Scene.Width-s.Size.Width))), int(d.between(0, float64(s.Scene.Height-s.Size.Height)))
	s.scene.clutter(pix, d)
	s.face.portrait(s.portrait, s.Seed, class, n)
	for row := range s.Size.Height {
		copy(pix[(top+row)*s.Scene.Width+left:], s.portrait[row*s.Size.Width:][:s.Size.Width])
	}
}

// clutter draws shapes of all sizes and tones into pix.
func (c *canvas) clutter(pix []byte, d *dice) {
	c.pose = pose{scale: 1}
	c.fill(d.between(0.2, 0.8))
	for i := range 40 {
		reach := 1 / (1 + 0.2*float64(i))
		c.paint(oval{
			x: d.between(-1, 1), y: d.between(-1, 1), rx: reach * d.between(0.05, 1), ry: reach * d.between(0.05, 0.5),
			tilt: d.between(0, math.Pi), tone: d.between(0, 1), blur: d.between(0, 0.5),
		})
	}
	c.expose(pix, light{gain: 1}, d.Uint64())
}
