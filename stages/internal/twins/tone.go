package twins

import "example.com/runpipe/stages"

// retoned returns g with the greys of another image, to which the warp leads. It matches their histograms where they
// overlap, which repeats any gain, gamma or clipping that made the other from g.
func retoned(g, other stages.Gray, w warp) stages.Gray {
	sample := func(g stages.Gray, p point) int {
		return min(g.Sample(int((p.y+0.5)*float64(g.Height))*g.Width+int((p.x+0.5)*float64(g.Width))), g.Max)
	}
	own, wanted := make([]int, g.Max+1), make([]int, other.Max+1)
	size, _ := detailGrid(g.Size, detailSide)
	o := overlap{fixed: emptyLattice(size, 1), warp: w, margin: 0.25, turned: w.motion() > 0}
	o.each(func(_, _ int, from, to point) {
		own[sample(g, from)]++
		wanted[sample(other, to)]++
	})
	// Each grey becomes the one that has its middle rank in the other image.
	curve, below, grey, reached := make([]int, len(own)), 0, 0, wanted[0]
	for v, count := range own {
		for reached < max(below+(count+1)/2, 1) && grey < other.Max {
			grey++
			reached += wanted[grey]
		}
		curve[v] = grey
		below += count
	}
	out := stages.NewGray(g.Size, other.Max)
	for i := range g.Pixels() {
		out.SetSample(i, curve[min(g.Sample(i), g.Max)])
	}
	return out
}
