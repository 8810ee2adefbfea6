package kernel

// Tile is the part of a matrix product that fits in registers: C = Alpha A B + Beta C.
// C is not read if Beta is 0. Each element is summed alone, in order of depth, so its bits do not
// depend on the tile's shape or on its place there.
type Tile struct {
	Rows, Cols, Depth int // each at least 1; see [Geometry] for the largest Rows and Cols
	Alpha, Beta       float64

	A           []float64 // element (i, p) is A[i*ARow+p*AStep]
	ARow, AStep int
	Ahead       int       // a hint: A[Ahead+p*AStep], which need not exist, will soon be wanted
	B           []float64 // element (p, j) is B[p*BStep+j]
	Bytes       []byte    // takes B's place in [Tile.MulBytes]
	BStep       int
	C           []float64 // element (i, j) is C[i*CRow+j]
	CRow        int
}

// Mul computes the tile.
func (t *Tile) Mul() {
	t.check(len(t.B), t.Cols)
	mul(t)
}

// MulBytes computes the tile with Bytes for B. It is fast if Cols is a whole number of vectors,
// and may round differently otherwise.
func (t *Tile) MulBytes() {
	t.check(len(t.Bytes), t.Cols)
	if t.Cols != Sizes().Padded(t.Cols) {
		mulBytesGo(t)
		return
	}
	mulBytes(t)
}

// check panics unless the tile lies within its slices, given B's length and how many of its columns are read.
func (t *Tile) check(lenB, colsB int) {
	size := &sets[active]
	if uint(t.Rows-1) >= uint(size.TileRows) || uint(t.Cols-1) >= uint(size.TileCols) ||
		(t.Depth-1)|t.ARow|t.AStep|t.BStep|t.CRow < 0 ||
		(t.Rows-1)*t.ARow+(t.Depth-1)*t.AStep >= len(t.A) ||
		(t.Depth-1)*t.BStep+colsB > lenB ||
		(t.Rows-1)*t.CRow+t.Cols > len(t.C) {
		panic("kernel: tile out of range")
	}
}

// store finishes element (i, j) from its sum.
func (t *Tile) store(i, j int, sum float64) {
	c := &t.C[i*t.CRow+j]
	if t.Beta == 0 {
		*c = t.Alpha * sum
	} else {
		*c = float64(t.Alpha*sum) + t.Beta**c // the conversion fixes which product may be fused
	}
}

func mulGo(t *Tile)      { mulBlocks(t, t.B) }
func mulBytesGo(t *Tile) { mulBlocks(t, t.Bytes) }

// mulBlocks works in blocks of 2 x 4. At an edge it repeats the last row or column, so one loop serves every shape.
func mulBlocks[T float64 | byte](t *Tile, b []T) {
	a, aStep, bStep := t.A, t.AStep, t.BStep
	for i := 0; i < t.Rows; i += 2 {
		for j := 0; j < t.Cols; j += 4 {
			rows, cols := min(2, t.Rows-i), min(4, t.Cols-j)
			below, j1, j2, j3 := (rows-1)*t.ARow, min(1, cols-1), min(2, cols-1), cols-1
			var s00, s01, s02, s03, s10, s11, s12, s13 float64
			atA, atB := i*t.ARow, j
			for range t.Depth {
				a0, a1 := a[atA], a[atA+below]
				b0, b1, b2, b3 := float64(b[atB]), float64(b[atB+j1]), float64(b[atB+j2]), float64(b[atB+j3])
				s00, s01, s02, s03 = s00+a0*b0, s01+a0*b1, s02+a0*b2, s03+a0*b3
				s10, s11, s12, s13 = s10+a1*b0, s11+a1*b1, s12+a1*b2, s13+a1*b3
				atA, atB = atA+aStep, atB+bStep
			}
			sums := [2][4]float64{{s00, s01, s02, s03}, {s10, s11, s12, s13}}
			for r := range rows {
				for c := range cols {
					t.store(i+r, j+c, sums[r][c])
				}
			}
		}
	}
}
