package stages

import "example.com/runpipe/internal/linalg"

// Geometry is some rows as a model sees them, in a form in which all their pairs can be scored.
type Geometry struct {
	Points linalg.Points
	// Score compares two of the points, and higher is more alike. It changes neither. Many goroutines may call it at once.
	Score func(a, b []float64) float64
	// Radius returns the distance within which two points have at least some score. It is nil unless scores go by distance alone.
	Radius func(score float64) float64
}
