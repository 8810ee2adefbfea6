package synth

import (
	"math"

	"example.com/runpipe/stages"
)

// An oval is the only shape. Its coordinates are the head's own: the frame spans about -1 to 1
// each way, x runs right, y down, and z towards the camera.
type oval struct {
	x, y, z float64
	rx, ry  float64
	tilt    float64 // radians
	tone    float64 // 0 is black, 1 white
	blur    float64 // from 0, a crisp edge, to 1, fading all the way from the centre
	sheer   float64 // from 0, opaque, to 1, invisible
}

// A pose places the head in the frame. Angles are in radians.
type pose struct{ x, y, scale, roll, yaw, pitch float64 }

// A light scales the tone at (x, y) by gain (1 + side x + top y).
type light struct{ gain, side, top float64 }

// A canvas is an image being painted, back to front.
type canvas struct {
	stages.Size
	tones []float32
	pose  pose
}

func newCanvas(size stages.Size) *canvas {
	return &canvas{Size: size, tones: make([]float32, size.Pixels())}
}

func (c *canvas) fill(tone float64) {
	for i := range c.tones {
		c.tones[i] = float32(tone)
	}
}

// paint lays an oval over what is there. Turning the head moves an oval in proportion to its depth.
func (c *canvas) paint(o oval) {
	p := c.pose
	halfW, halfH := float64(c.Width)/2, float64(c.Height)/2
	x, y := p.scale*(o.x+o.z*p.yaw), p.scale*(o.y+o.z*p.pitch)
	sin, cos := math.Sincos(p.roll)
	cx, cy := halfW*(1+p.x+x*cos-y*sin)-0.5, halfH*(1+p.y+x*sin+y*cos)-0.5

	// An oval thinner than a pixel is drawn a pixel wide and fainter, so that it does not flicker.
	pixel := 1 / min(halfW, halfH)
	rx, ry := max(o.rx*p.scale, 0.7*pixel), max(o.ry*p.scale, 0.7*pixel)
	opacity := float32((1 - o.sheer) * o.rx * o.ry * p.scale * p.scale / (rx * ry))

	// At (dx, dy) pixels from the centre, q = u^2 + v^2 is 1 on the outline, where u = ux dx + uy dy and
	// v = vx dx + vy dy. Cover falls from 1 to 0 as q crosses a band about 1.
	sin, cos = math.Sincos(p.roll + o.tilt)
	ux, uy, vx, vy := cos/(rx*halfW), sin/(rx*halfH), -sin/(ry*halfW), cos/(ry*halfH)
	xx, xy, yy := ux*ux+vx*vx, ux*uy+vx*vy, uy*uy+vy*vy
	band := min(1, o.blur+pixel/min(rx, ry))
	outer, narrowing := 1+band, yy-xy*xy/xx
	reach := math.Sqrt(outer / narrowing)
	tone, bend := float32(o.tone), float32(xx/(2*band))
	for row := max(0, int(math.Ceil(cy-reach))); row < c.Height && float64(row) <= cy+reach; row++ {
		dy := float64(row) - cy
		room := max(0, outer-narrowing*dy*dy)
		mid, half := cx-xy/xx*dy, math.Sqrt(room/xx)
		lo, hi := max(0, int(mid-half+1)), min(c.Width, int(mid+half+1))
		if lo >= hi {
			continue
		}
		peak, dx := float32(room/(2*band)), float32(float64(lo)-mid)
		span := c.tones[row*c.Width:][lo:hi]
		for i, under := range span {
			alpha := opacity
			if cover := peak - bend*dx*dx; cover < 1 {
				alpha *= cover * cover * (3 - 2*cover)
			}
			span[i] = under + alpha*(tone-under)
			dx++
		}
	}
}

// expose lights the painting, adds a sensor's noise and rounds it to bytes.
func (c *canvas) expose(pix []byte, l light, noise uint64) {
	const grain = 12.0 / 256 // the noise spans 12 grey levels
	step := float32(255 * l.gain * l.side * 2 / float64(c.Width))
	for row := range c.Height {
		y := 2*float64(row)/float64(c.Height) - 1
		gain := float32(255 * l.gain * (1 - l.side + l.top*y))
		out := pix[row*c.Width:][:c.Width]
		for i, tone := range c.tones[row*c.Width:][:c.Width] {
			noise = noise*6364136223846793005 + 1442695040888963407 // Knuth's linear congruential generator
			out[i] = byte(max(0, min(255, int32(tone*gain+grain*float32(int64(noise)>>56)))))
			gain += step
		}
	}
}
