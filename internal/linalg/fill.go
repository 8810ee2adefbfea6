package linalg

// Fill sets every element of v to value.
func Fill(v []float64, value float64) {
	for i := range v {
		v[i] = value
	}
}
