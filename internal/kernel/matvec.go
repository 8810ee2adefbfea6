package kernel

// Block is a row-major matrix that meets a vector: element (i, j) is Data[i*Stride+j].
// These are the steps of a decomposition that no matrix product can do.
type Block struct {
	Rows, Cols int
	Data       []float64
	Stride     int
}

// StripRows is the height of the strips that [Block.AddSymmetric] reads.
const StripRows = 4

func (a *Block) row(i int) []float64 { return a.Data[i*a.Stride:][:a.Cols] }

// check panics unless a lies within its data, and the vectors have a value for each row and each column.
// It reports whether a has any elements.
func (a *Block) check(byRow, byCol []float64) bool {
	if a.Rows <= 0 || a.Cols <= 0 {
		return false
	}
	if a.Stride < 0 || (a.Rows-1)*a.Stride+a.Cols > len(a.Data) || a.Rows > len(byRow) || a.Cols > len(byCol) {
		panic("kernel: block out of range")
	}
	return true
}

// MulVector sets dst to a x. A value's bits do not depend on the other rows.
func (a *Block) MulVector(dst, x []float64) {
	if a.check(dst, x) {
		mulVector(a, dst, x)
	} else {
		clear(dst[:a.Rows])
	}
}

func mulVectorGo(a *Block, dst, x []float64) {
	for i := range a.Rows {
		dst[i] = dot(a.row(i), x)
	}
}

// SubOuter subtracts weights x' from a.
func (a *Block) SubOuter(weights, x []float64) {
	if a.check(weights, x) {
		subOuter(a, weights, x)
	}
}

func subOuterGo(a *Block, weights, x []float64) {
	for i := range a.Rows {
		axpy(-weights[i], x[:a.Cols], a.row(i))
	}
}

// AddSymmetric adds S x to y, where S is the symmetric matrix whose first rows are a, and whose last
// square is zero. Each strip of [StripRows] rows is read from its first diagonal element's column on.
func (a *Block) AddSymmetric(y, x []float64) {
	if a.Rows > a.Cols || a.Cols > len(y) {
		panic("kernel: symmetric block out of range")
	}
	if !a.check(y, x) {
		return
	}
	addSymmetric(a, y, x)
	first := a.Rows &^ (StripRows - 1) // of a last strip that is not whole
	for i := first; i < a.Rows; i++ {
		y[i] += dotGo(a.row(i)[first:], x[first:])
		axpyGo(x[i], a.row(i)[a.Rows:], y[a.Rows:])
	}
}

func addSymmetricGo(a *Block, y, x []float64) {
	for i := range a.Rows &^ (StripRows - 1) {
		row, first := a.row(i), i&^(StripRows-1)
		y[i] += dot(row[first:], x[first:])
		axpy(x[i], row[first+StripRows:], y[first+StripRows:])
	}
}
