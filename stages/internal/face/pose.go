package face

import "math"

// Pose places a square window on a picture. The window's point (u, v), where each runs from -1/2 to 1/2, lies at
//
//	x = X + A u - B v
//	y = Y + B u + A v
//
// So (X, Y) is its middle, and (A, B) is its top edge as a vector. The picture's first pixel spans (0, 0) to (1, 1).
// A face's pose is the window that has the eyes at (-EyeX, EyeY) and (EyeX, EyeY). It holds the face from the
// middle of the forehead to the chin, and from ear to ear.
type Pose struct{ X, Y, A, B float64 }

// Where the eyes are in a face's window.
const (
	EyeX = 21.5 / 120
	EyeY = -20.0 / 120
)

// products returns a b + c d. The conversions stop a compiler from fusing the operations, which rounds differently.
func products(a, b, c, d float64) float64 { return float64(a*b) + float64(c*d) }

// At returns where the window's point (u, v) lies in the picture.
func (p Pose) At(u, v float64) (x, y float64) {
	return p.X + products(p.A, u, -p.B, v), p.Y + products(p.B, u, p.A, v)
}

// Size returns the length of the window's side.
func (p Pose) Size() float64 { return math.Sqrt(products(p.A, p.A, p.B, p.B)) }

// Move returns the pose in the picture of a window whose pose within p's window is q.
func (p Pose) Move(q Pose) Pose {
	x, y := p.At(q.X, q.Y)
	return Pose{x, y, products(p.A, q.A, -p.B, q.B), products(p.B, q.A, p.A, q.B)}
}

// To returns the move that takes p to q: p.Move(p.To(q)) is q.
func (p Pose) To(q Pose) Pose {
	area := products(p.A, p.A, p.B, p.B)
	return Pose{A: p.A / area, B: -p.B / area}.Move(Pose{q.X - p.X, q.Y - p.Y, q.A, q.B})
}

// Near reports whether q's middle is within shift of p's, counted in p's sides, and their sizes are within the factor.
func (p Pose) Near(q Pose, shift, factor float64) bool {
	move := p.To(q)
	return products(move.X, move.X, move.Y, move.Y) < shift*shift && move.Size() < factor && move.Size() > 1/factor
}

// scaled returns the window with the same middle and tilt, and each side multiplied by the factor.
func (p Pose) scaled(factor float64) Pose { return p.Move(Pose{A: factor}) }
