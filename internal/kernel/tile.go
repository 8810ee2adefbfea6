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

func mulGo(t *Tile)      { mulOctets(t, t.B) }
func mulBytesGo(t *Tile) { mulOctets(t, t.Bytes) }

func mulOctets[T float64 | byte](t *Tile, b []T) {
	var sums [portableRows][portableCols]float64
	var row [octet]float64
	var columns [portableCols][octet]float64
	for at := 0; at < t.Depth; at += octet {
		count := min(octet, t.Depth-at)
		if count < octet {
			clear(columns[:t.Cols])
		}
		for p := range count {
			for j, v := range b[(at+p)*t.BStep:][:t.Cols] {
				columns[j][p] = float64(v)
			}
		}
		for i := range t.Rows {
			gather(&row, t.A[i*t.ARow+at*t.AStep:], t.AStep, count)
			addOctets(&sums[i], &row, columns[:t.Cols])
		}
	}
	for i := range t.Rows {
		for j, sum := range sums[i][:t.Cols] {
			t.store(i, j, sum)
		}
	}
}
