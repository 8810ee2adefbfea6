package synth

import (
	"crypto/sha256"
	"encoding/binary"
	"math/rand/v2"
)

// dice is a stream of random numbers.
type dice struct{ rand.PCG }

// newDice returns a stream that is unrelated to that of any other arguments.
func newDice(seed uint64, class, stream int) *dice {
	key := make([]byte, 0, 24)
	for _, v := range []uint64{seed, uint64(class), uint64(stream)} {
		key = binary.LittleEndian.AppendUint64(key, v)
	}
	sum := sha256.Sum256(key)
	return &dice{*rand.NewPCG(binary.LittleEndian.Uint64(sum[:]), binary.LittleEndian.Uint64(sum[8:]))}
}

// between returns a uniform value in [lo, hi).
func (d *dice) between(lo, hi float64) float64 { return lo + (hi-lo)*float64(d.Uint64()>>11)/(1<<53) }

// about returns a value within spread of mid, and more often near it.
func (d *dice) about(mid, spread float64) float64 {
	return mid + spread*(d.between(0, 1)-d.between(0, 1))
}

func (d *dice) chance(p float64) bool { return d.between(0, 1) < p }

// A person is what stays the same from one image to the next. Lengths are in an [oval]'s coordinates.
type person struct {
	skin, hair, iris                float64 // tones
	width, jaw, chin                float64
	hairline, hairLength, parting   float64
	eyeGap, eyeY, eyeSize           float64
	browLift, browWeight, browTilt  float64
	noseY, noseWidth                float64
	mouthY, mouthWidth, lips        float64
	bearded, moustached, hasGlasses bool
}

func newPerson(d *dice) person {
	return person{
		skin: d.about(0.6, 0.2), hair: d.about(0.17, 0.13), iris: d.between(0.05, 0.3),
		width: d.about(0.68, 0.08), jaw: d.about(0.54, 0.1), chin: d.about(0.82, 0.08),
		hairline: d.about(-0.56, 0.14), hairLength: d.about(0.66, 0.2), parting: d.between(-0.4, 0.4),
		eyeGap: d.about(0.29, 0.06), eyeY: d.about(-0.08, 0.07), eyeSize: d.about(0.125, 0.03),
		browLift: d.about(0.14, 0.04), browWeight: d.about(0.028, 0.016), browTilt: d.about(0.06, 0.2),
		noseY: d.about(0.24, 0.06), noseWidth: d.about(0.12, 0.045),
		mouthY: d.about(0.49, 0.06), mouthWidth: d.about(0.23, 0.07), lips: d.about(0.055, 0.025),
		bearded: d.chance(0.12), moustached: d.chance(0.15), hasGlasses: d.chance(0.25),
	}
}

// restyled returns p on another day, with the hair cut or grown and combed afresh.
func (p person) restyled(d *dice) person {
	p.hair, p.hairline = d.about(p.hair, 0.05), d.about(p.hairline, 0.09)
	p.hairLength, p.parting = d.about(p.hairLength, 0.12), d.about(p.parting, 0.25)
	return p
}

// A sitting is what changes from one image of a person to the next.
type sitting struct {
	pose                             pose
	light                            light
	backdrop, shirt                  float64 // tones
	smile, gape, eyesOpen, gaze, awe float64
	glassesOn                        bool
}

func newSitting(d *dice) sitting {
	return sitting{
		pose: pose{
			x: d.about(0, 0.07), y: d.about(0, 0.055), scale: d.about(1, 0.06),
			roll: d.about(0, 0.12), yaw: d.about(0, 0.3), pitch: d.about(0, 0.1),
		},
		light:    light{gain: d.about(1, 0.1), side: d.about(0, 0.24), top: d.about(0, 0.1)},
		backdrop: d.about(0.38, 0.05), shirt: d.about(0.4, 0.22),
		smile: d.about(0.3, 0.9), gape: max(0, d.about(-0.2, 1.2)), eyesOpen: d.about(0.85, 0.4),
		gaze: d.about(0, 0.04), awe: d.about(0, 0.03),
		glassesOn: d.chance(0.7),
	}
}

// portrait draws image n of a class into pix.
func (c *canvas) portrait(pix []byte, seed uint64, class, n int) {
	d := newDice(seed, class, n+1)
	p, s := newPerson(newDice(seed, class, 0)).restyled(d), newSitting(d)
	c.pose = s.pose
	c.fill(s.backdrop)
	c.head(p, s)
	c.mouth(p, s)
	c.nose(p, s)
	c.eye(p, s, -1)
	c.eye(p, s, +1)
	c.expose(pix, s.light, d.Uint64())
}

func (c *canvas) head(p person, s sitting) {
	c.paint(oval{y: p.hairLength - 0.95, z: -0.05, rx: p.width + 0.11, ry: p.hairLength, tone: p.hair, blur: 0.05})
	c.paint(oval{y: 1.25, z: -0.1, rx: 1.1, ry: 0.42, tone: s.shirt})
	c.paint(oval{y: 0.7, z: -0.05, rx: 0.72 * p.jaw, ry: 0.38, tone: 0.68 * p.skin})
	for _, side := range []float64{-1, 1} {
		c.paint(oval{x: side * p.width, y: 0.06, z: -0.1, rx: 0.08, ry: 0.16, tone: 0.8 * p.skin})
	}
	c.paint(oval{y: (p.hairline + 0.62) / 2, z: 0.08, rx: p.width, ry: (0.62 - p.hairline) / 2, tone: 0.9 * p.skin})
	c.paint(oval{y: p.chin - 0.55, z: 0.14, rx: p.jaw, ry: 0.55, tone: 0.9 * p.skin})
	c.paint(oval{x: 0.5 * s.light.side, y: -0.02, z: 0.3, rx: 0.42, ry: 0.45, tone: 1.12 * p.skin, blur: 1})
	c.paint(oval{x: p.parting, y: p.hairline - 0.02, z: 0.2, rx: 0.4, ry: 0.13, tilt: 1.2 * p.parting, tone: p.hair, blur: 0.2})
	if p.bearded {
		c.paint(oval{y: p.chin - 0.22, z: 0.3, rx: 0.72 * p.jaw, ry: 0.24, tone: p.hair, blur: 0.35, sheer: 0.35})
	}
}

func (c *canvas) mouth(p person, s sitting) {
	width := p.mouthWidth * (1 + 0.15*s.smile)
	c.paint(oval{y: p.mouthY + 0.015*s.gape, z: 0.45, rx: width, ry: p.lips + 0.025*s.gape, tone: 0.68 * p.skin, blur: 0.2})
	for _, side := range []float64{-1, 1} {
		c.paint(oval{
			x: side * width / 2, y: p.mouthY - 0.012*s.smile, z: 0.45,
			rx: 0.62 * width, ry: 0.012, tilt: -side * 0.16 * s.smile, tone: 0.15,
		})
	}
	if s.gape > 0 {
		c.paint(oval{y: p.mouthY + 0.01, z: 0.45, rx: 0.65 * width, ry: 0.035 * s.gape, tone: 0.85})
	}
	if p.moustached || p.bearded {
		c.paint(oval{y: p.mouthY - 0.095, z: 0.48, rx: 1.05 * p.mouthWidth, ry: 0.04, tone: p.hair, blur: 0.3, sheer: 0.2})
	}
}

func (c *canvas) nose(p person, s sitting) {
	middle, length := (p.eyeY+p.noseY)/2+0.02, (p.noseY-p.eyeY)/2
	c.paint(oval{x: -0.3 * s.light.side, y: middle + 0.04, z: 0.5, rx: p.noseWidth, ry: length, tone: 0.72 * p.skin, blur: 0.7})
	c.paint(oval{y: p.noseY, z: 0.55, rx: 1.15 * p.noseWidth, ry: 0.05, tone: 0.7 * p.skin, blur: 0.4})
	c.paint(oval{y: middle, z: 0.62, rx: 0.5 * p.noseWidth, ry: length, tone: 1.18 * p.skin, blur: 0.7})
	for _, side := range []float64{-1, 1} {
		c.paint(oval{x: side * 0.6 * p.noseWidth, y: p.noseY + 0.015, z: 0.57, rx: 0.035, ry: 0.018, tone: 0.3 * p.skin})
	}
}

// eye draws the eye on the left (side -1) or the right (+1), with its brow and its half of the glasses.
func (c *canvas) eye(p person, s sitting, side float64) {
	const z = 0.4
	x, open := side*p.eyeGap, 0.36*p.eyeSize*s.eyesOpen
	if p.hasGlasses && s.glassesOn {
		c.paint(oval{y: p.eyeY - 0.01, x: x / 3, z: z, rx: 0.12, ry: 0.012, tone: 0.12})
		c.paint(oval{x: x, y: p.eyeY + 0.01, z: z, rx: 0.22, ry: 0.14, tone: 0.12})
		c.paint(oval{x: x, y: p.eyeY + 0.01, z: z, rx: 0.195, ry: 0.118, tone: 0.95 * p.skin})
	}
	c.paint(oval{x: x, y: p.eyeY - 0.01, z: z, rx: 1.35 * p.eyeSize, ry: 0.085, tone: 0.68 * p.skin, blur: 0.8})
	c.paint(oval{x: x, y: p.eyeY - 0.012, z: z, rx: 1.08 * p.eyeSize, ry: open, tone: 0.12})
	c.paint(oval{x: x, y: p.eyeY + 0.003, z: z, rx: p.eyeSize, ry: 0.85 * open, tone: 0.8})
	c.paint(oval{x: x + s.gaze, y: p.eyeY, z: z, rx: 0.46 * p.eyeSize, ry: min(open, 0.38*p.eyeSize), tone: p.iris})
	c.paint(oval{
		x: 1.05 * x, y: p.eyeY - p.browLift - s.awe, z: z + 0.04,
		rx: 0.17, ry: p.browWeight, tilt: side * p.browTilt, tone: 0.8 * p.hair, blur: 0.3,
	})
}
