package chart

// CMC returns the figure of some cumulative match curves.
func CMC(curves []Series) Lines {
	x := Axis{Label: "rank"}
	for _, s := range curves {
		if len(s.X) > 10 {
			x.Scale = Log
		}
	}
	return Lines{Title: "Cumulative match", X: x, Y: Axis{Label: "right person within that rank", Percent: true}, Series: curves}
}

// DET returns the figure of some curves of false rejects against false accepts, on normal-deviate scales.
// Each axis starts at the least rate that a curve meets while both rates are under a half, and at 5% at the latest.
// It ends at 50%, or at 95% if some curve is poor.
func DET(curves []Series) Lines {
	x := Axis{Label: "false-accept rate", Scale: Probit, Percent: true, Min: 0.05, Max: 0.5}
	y := Axis{Label: "false-reject rate", Scale: Probit, Percent: true, Min: 0.05, Max: 0.5}
	reach := func(a *Axis, rate float64) {
		if rate > 0 {
			a.Min = min(a.Min, rate)
		}
	}
	for _, s := range curves {
		for i := range s.X {
			if max(s.X[i], s.Y[i]) <= 0.5 {
				reach(&x, s.X[i])
				reach(&y, s.Y[i])
			}
			if min(s.X[i], s.Y[i]) > 0.2 {
				x.Max, y.Max = 0.95, 0.95
			}
		}
	}
	return Lines{Title: "Error trade-off (DET)", X: x, Y: y, Series: curves}
}
