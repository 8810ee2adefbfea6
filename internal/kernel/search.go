package kernel

// Search compares a few probes with a run of gallery rows.
type Search struct {
	Width  int       // the number of probes: whole vectors, and at most [Geometry].Probes
	Probes []float64 // coordinate p of probe j is Probes[p*Width+j]

	Rows       int
	Gallery    []float64 // coordinate p of row i is Gallery[i*GalleryRow+p]
	GalleryRow int

	Dims     []int     // at least one prefix length, never falling
	Best     []float64 // Best[v*BestStep+j] belongs to Dims[v] and probe j
	BestStep int
}

// Nearest lowers each Best to the squared distance from its probe to the nearest row, in its prefix.
// Squares are summed in order of coordinate, so every prefix is met on the way to the longest.
func (s *Search) Nearest() {
	size, longest := Sizes(), 0
	for _, d := range s.Dims {
		longest = max(longest, d)
	}
	if s.Width < 1 || s.Width > size.Probes || s.Width != size.Padded(s.Width) ||
		(len(s.Dims)-1)|s.Rows|s.GalleryRow|s.BestStep < 0 ||
		longest*s.Width > len(s.Probes) ||
		(s.Rows-1)*s.GalleryRow+longest > len(s.Gallery) ||
		(len(s.Dims)-1)*s.BestStep+s.Width > len(s.Best) {
		panic("kernel: search out of range")
	}
	nearest(s)
}

func nearestGo(s *Search) {
	for i := range s.Rows {
		row := s.Gallery[i*s.GalleryRow:]
		for j := 0; j < s.Width; j += 4 {
			// The last probe is repeated to fill a block.
			j1, j2, j3 := min(j+1, s.Width-1), min(j+2, s.Width-1), min(j+3, s.Width-1)
			var s0, s1, s2, s3 float64
			p := 0
			for v, end := range s.Dims {
				for ; p < end; p++ {
					x, probes := row[p], s.Probes[p*s.Width:]
					d0, d1, d2, d3 := probes[j]-x, probes[j1]-x, probes[j2]-x, probes[j3]-x
					s0, s1, s2, s3 = s0+d0*d0, s1+d1*d1, s2+d2*d2, s3+d3*d3
				}
				best := s.Best[v*s.BestStep:]
				best[j], best[j1], best[j2], best[j3] = min(best[j], s0), min(best[j1], s1), min(best[j2], s2), min(best[j3], s3)
			}
		}
	}
}

// Reaches reports whether a row in the box from low to high could lower any Best of the first prefix, which is the box's length.
// Rounding keeps order, so the sum for the box's nearest point is no greater than [Search.Nearest] would find for any such row.
func (s *Search) Reaches(low, high []float64) bool {
	if size := Sizes(); s.Width < 1 || s.Width > min(size.Probes, len(s.Best)) || s.Width != size.Padded(s.Width) ||
		len(low) < 1 || len(low) > len(high) || len(low)*s.Width > len(s.Probes) {
		panic("kernel: search out of range")
	}
	return reaches(s, low, high)
}

func reachesGo(s *Search, low, high []float64) bool {
	for j, best := range s.Best[:s.Width] {
		sum := 0.0
		for p := range low {
			x := s.Probes[p*s.Width+j]
			difference := x - min(max(x, low[p]), high[p])
			sum += difference * difference
		}
		if sum < best {
			return true
		}
	}
	return false
}

// SquaredDistance returns the squared distance from a to b, which is at least as long, with the very bits that a [Search] gives.
func SquaredDistance(a, b []float64) float64 { return squaredDistance(a, b[:len(a):len(b)]) }

func squaredDistanceGo(a, b []float64) (sum float64) {
	for i, v := range a {
		sum += (v - b[i]) * (v - b[i])
	}
	return sum
}
