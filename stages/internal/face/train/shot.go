package main

import (
	"math"
	"math/rand/v2"
	"slices"

	"example.com/runpipe/stages/internal/face"
)

// dice is a stream of random numbers.
type dice struct{ *rand.Rand }

func (d dice) between(lo, hi float64) float64 { return lo + (hi-lo)*d.Float64() }
func (d dice) chance(p float64) bool          { return d.Float64() < p }

// move returns a random move, whose shift, log scale and turn are normal with the given deviations.
func (d dice) move(shift, scale, turn float64) face.Pose {
	return poseOf(shift*d.NormFloat64(), shift*d.NormFloat64(), math.Exp(scale*d.NormFloat64()), turn*d.NormFloat64())
}

func poseOf(x, y, size, turn float64) face.Pose {
	sin, cos := math.Sincos(turn)
	return face.Pose{X: x, Y: y, A: size * cos, B: size * sin}
}

// A shot is a picture that another camera might have taken of one of the source's.
type shot struct {
	plane
	truth face.Head // zero if the picture shows no face
}

// misses reports whether a window is surely on no face. Far from the main one there may be a bystander's.
func (s shot) misses(window face.Pose) bool {
	if s.truth == (face.Head{}) {
		return true
	}
	move := s.truth.To(window)
	onSubject := math.Abs(move.X) < 0.45 && move.Y > -0.7 || move.Y > 0.7
	return onSubject && !s.truth.Near(window, 0.27, 1.65)
}

// portrait returns a face: perhaps mirrored, tightly cropped, small, oddly lit or partly hidden.
func (s *source) portrait(d dice) shot {
	photo := s.faces[d.IntN(len(s.faces))]
	if d.chance(0.5) {
		photo = photo.mirrored()
	}
	width, height, middle := 220.0, 220.0, poseOf(125, 125, 1, 0)
	if d.chance(0.35) {
		width = d.between(72, 135)
		height = width * d.between(1, 1.3)
		middle = poseOf(125+d.between(-5, 5), 133-(height-90)*d.between(0, 0.3), 1, 0.06*d.NormFloat64())
	}
	step := 1.0
	if d.chance(0.3) {
		step = d.between(1.3, 4.5)
	}
	middle = middle.Move(face.Pose{A: step})
	p := shot{view(photo.plane, middle, int(width/step), int(height/step)), photo.truth}
	p.truth.Pose = middle.To(photo.truth.Pose)
	p.truth.X, p.truth.Y = p.truth.X+float64(p.Width)/2, p.truth.Y+float64(p.Height)/2
	if d.chance(0.12) {
		p.hide(d, s.scenes[d.IntN(len(s.scenes))])
	}
	p.expose(d, p.truth.Pose)
	return p
}

// faceless returns a piece of scenery, or a photograph upside down, whose clothes and lettering scenery lacks.
func (s *source) faceless(d dice) shot {
	var p shot
	if d.chance(0.3) {
		p.plane = view(s.faces[d.IntN(len(s.faces))].plane, poseOf(125, 125, 1, math.Pi+d.between(-0.9, 0.9)), 220, 220)
	} else {
		scene := s.scenes[d.IntN(len(s.scenes))]
		width, height := float64(scene.Width), float64(scene.Height)
		side := min(width, height) * math.Exp(d.between(-1.6, 0))
		turn := math.Pi/2*float64(d.IntN(4)) + 0.3*d.NormFloat64()
		p.plane = view(scene, poseOf(d.between(side/2, width-side/2), d.between(side/2, height-side/2), side/220, turn), 220, 220)
		if d.chance(0.3) {
			for i, v := range p.Pix {
				p.Pix[i] = 255 - v
			}
		}
	}
	p.expose(d, aligned)
	return p
}

func (s shot) mirrored() shot {
	s.Pix = slices.Clone(s.Pix)
	for row := range slices.Chunk(s.Pix, s.Width) {
		slices.Reverse(row)
	}
	s.truth.X, s.truth.B, s.truth.Yaw = float64(s.Width)-s.truth.X, -s.truth.B, -s.truth.Yaw
	return s
}

// hide covers a part of the face with a piece of a scene.
func (s shot) hide(d dice, scene plane) {
	x, y := s.truth.At(d.between(-0.4, 0.4), d.between(-0.4, 0.5))
	halfWidth, halfHeight := s.truth.Size()*d.between(0.08, 0.25), s.truth.Size()*d.between(0.08, 0.2)
	start := d.IntN(len(scene.Pix))
	for row := max(int(y-halfHeight), 0); row < min(int(y+halfHeight), s.Height); row++ {
		for col := max(int(x-halfWidth), 0); col < min(int(x+halfWidth), s.Width); col++ {
			s.Pix[row*s.Width+col] = scene.Pix[(start+row*scene.Width+col)%len(scene.Pix)]
		}
	}
}

// expose changes half of all shots' tones. It casts a shadow across the window, and adds a sensor's noise.
func (s shot) expose(d dice, window face.Pose) {
	if d.chance(0.5) {
		return
	}
	var tones [256]float64
	power, gain, haze := math.Exp(0.35*d.NormFloat64()), d.between(0.3, 1.2), max(d.between(-60, 60), 0)
	for v := range tones {
		tones[v] = 255 * gain * math.Pow(float64(v)/255, power)
	}
	edge := window.Move(poseOf(d.between(-0.15, 0.15), 0, 1, math.Pi*float64(d.IntN(2))+0.5*d.NormFloat64()))
	depth, sharpness := min(max(d.between(-0.7, 1.4), 0), 0.97), d.between(1, 8)/(edge.Size()*edge.Size())
	grain := max(d.between(-10, 16), 0)
	for i, v := range s.Pix {
		across := sharpness * (edge.A*(float64(i%s.Width)-edge.X) + edge.B*(float64(i/s.Width)-edge.Y))
		light := 1 - depth*min(max(0.5+across, 0), 1)
		s.Pix[i] = uint8(min(max(haze+tones[v]*light+grain*(d.Float64()-0.5)+0.5, 0), 255))
	}
}
