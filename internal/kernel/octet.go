package kernel

// The portable products share one inner loop, which takes eight steps of the depth for a row of sums.
// The sums stay in memory, because Go's compiler spills a loop that carries many in registers.

const (
	octet                      = 8
	portableRows, portableCols = 8, 24 // of a tile
)

// addOctets adds the inner product of x and each column to that column's sum, in order of depth.
func addOctets[T int64 | float64](sums *[portableCols]T, x *[octet]T, columns [][octet]T) {
	x0, x1, x2, x3, x4, x5, x6, x7 := x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7]
	for j := range sums[:len(columns)] {
		c := &columns[j]
		sums[j] = sums[j] + x0*c[0] + x1*c[1] + x2*c[2] + x3*c[3] + x4*c[4] + x5*c[5] + x6*c[6] + x7*c[7]
	}
}

// gather sets dst to so many values of src, step apart, and then zeros.
func gather[T int64 | float64, S int16 | float64 | byte](dst *[octet]T, src []S, step, count int) {
	if count == octet && step == 1 {
		s := (*[octet]S)(src)
		dst[0], dst[1], dst[2], dst[3] = T(s[0]), T(s[1]), T(s[2]), T(s[3])
		dst[4], dst[5], dst[6], dst[7] = T(s[4]), T(s[5]), T(s[6]), T(s[7])
		return
	}
	*dst = [octet]T{}
	for p := range dst[:count] {
		dst[p] = T(src[p*step])
	}
}
