package face

import "math"

// Head is a face's window, and how the head is turned away from the camera. Turning shifts each point of a face in
// proportion to its depth, so the point (u, v) of the face as it would look from the front is seen in the window at
//
//	u + Yaw depth(u, v)
//	v + Pitch depth(u, v) + Stretch (v - EyeY)
//
// The eyes stay where they are.
type Head struct {
	Pose
	Yaw, Pitch, Stretch float64
}

// depth returns how far a point of the average face stands out in front of the eyes, in the window's sides.
// The face is a parabola from ear to ear and a flatter one from the eyes up, with a pyramid for a nose.
func depth(u, v float64) float64 {
	brow := min(v-EyeY, 0)
	nose := float64(max(0, 1-math.Abs(u)/0.16) * max(0, 1-math.Abs(v-0.04)/0.22))
	return products(2.2, products(EyeX, EyeX, -1, min(float64(u*u), 0.16)), 0.12, nose) - float64(0.6*brow*brow)
}

// Straighten fills dst with the face as it would look from the front. The pose is that of
// one pixel in the middle of dst, upright, within the face's window.
func (p *Pyramid[T]) Straighten(dst Plane[T], head Head, pose Pose) {
	const run = 4 // pixels that are read along one straight line
	src, pixel := p.level(head.Move(pose).Size())
	locate := func(col, row int) (x, y int64) {
		u, v := pose.At(float64(2*col+1-dst.Width)/2, float64(2*row+1-dst.Height)/2)
		z := depth(u, v)
		atX, atY := head.At(u+float64(head.Yaw*z), v+products(head.Pitch, z, head.Stretch, v-EyeY))
		return fixed(atX/pixel) - half, fixed(atY/pixel) - half
	}
	for row := range dst.Height {
		x, y := locate(0, row)
		for col := 0; col < dst.Width; col += run {
			nextX, nextY := locate(col+run, row)
			src.line(dst.Pix[row*dst.Width:][col:min(col+run, dst.Width)], x, y, (nextX-x)/run, (nextY-y)/run)
			x, y = nextX, nextY
		}
	}
}
