package linalg

const stripRows = 4

func mulVector(dst []float64, a Matrix, x []float64) {
	for i := range a.Rows {
		dst[i] = Dot(a.Row(i), x)
	}
}

func addRows(y, weights []float64, a Matrix) {
	for i := range a.Rows {
		Axpy(weights[i], a.Row(i), y)
	}
}

func subOuter(a Matrix, weights, x []float64) {
	for i := range a.Rows {
		Axpy(-weights[i], x[:a.Cols], a.Row(i))
	}
}

func addSymmetric(y []float64, a Matrix, x []float64) {
	for i := range a.Rows {
		first := i &^ (stripRows - 1)
		past := min(first+stripRows, a.Cols)
		y[i] += Dot(a.Row(i)[first:], x[first:])
		Axpy(x[i], a.Row(i)[past:], y[past:])
	}
}

func poleSums(poles, weights []float64, origin, x float64) (sum, slope float64) {
	for j, pole := range poles {
		inverse := 1 / ((pole - origin) - x)
		term := weights[j] * inverse
		sum += term
		slope += term * inverse
	}
	return sum, slope
}
