package linalg

// Fill sets every element of v to value. It doubles the filled part, which copy does at the speed of memory.
func Fill(v []float64, value float64) {
	for n := copy(v, []float64{value}); n < len(v); {
		n += copy(v[n:], v[:n])
	}
}
