package report

import (
	"math"
	"slices"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/pipeline/internal/chart"
	"example.com/runpipe/stages/score"
)

// curves holds one split's figures and rates, for its featured cells.
type curves struct {
	Split              string
	CMC, ROC, DET, DIR *figure
	Verified, OpenSet  []row
	// Each featured cell's operating points, of each kind.
	PairRates, StrangerRates []operatingPoints
}

func (p *page) curves(s split) curves {
	c := curves{Split: s.Test}
	var cmc, roc, det, dir []chart.Series
	var impostors, genuine, strangers int64
	for _, place := range s.featured() {
		e := p.Cells[place]
		name := s.label(e.Cell)
		if v := e.Verification; v != nil {
			c.Verified = append(c.Verified, row{Result: e, Name: name})
			c.PairRates = appendPoints(c.PairRates, name, e.Rates, score.OfPairs)
			impostors, genuine = max(impostors, v.Impostors), max(genuine, v.Genuine)
		}
		if o := e.OpenSet; o != nil {
			c.OpenSet = append(c.OpenSet, row{Result: e, Name: name})
			c.StrangerRates = appendPoints(c.StrangerRates, name, e.Rates, score.OfStrangers)
			strangers = max(strangers, int64(o.Strangers))
		}
		if set := p.Curves[place]; set != nil {
			cmc, roc = append(cmc, series(name, set.CMC)), append(roc, series(name, set.ROC))
			det, dir = append(det, series(name, set.DET)), append(dir, series(name, set.DIR))
		}
	}
	add := func(name, title, caption string, x, y chart.Axis, all []chart.Series) *figure {
		if !slices.ContainsFunc(all, func(s chart.Series) bool { return len(s.X) > 0 }) {
			return nil
		}
		return p.addFigure(name, caption, chart.Lines{Title: title + " on " + s.Test, X: x, Y: y, Series: all}.SVG)
	}
	c.CMC = add("cmc", "Cumulative match", "CMC: how often the right person is among the first candidates.",
		chart.Axis{Label: "rank", Scale: rankScale(len(p.Index.Classes))},
		chart.Axis{Label: "right person within that rank", Percent: true}, cmc)
	c.ROC = add("roc", "ROC", "ROC: higher is better.",
		rateAxis("false-accept rate (FMR)", chart.Log, impostors, 1), risingAxis("true-accept rate", roc, least(impostors)), roc)
	if slices.ContainsFunc(c.Verified, func(r row) bool { return r.Verification.EER > 0 }) { // else nothing lies on the scales
		top := 0.5
		if slices.ContainsFunc(c.Verified, func(r row) bool { return r.Verification.EER > 0.2 }) {
			top = 0.95
		}
		c.DET = add("det", "DET", "DET: the same thresholds on normal-deviate scales. Lower is better.",
			rateAxis("false-accept rate (FMR)", chart.Probit, impostors, top),
			rateAxis("false-reject rate (FNMR)", chart.Probit, genuine, top), det)
	}
	c.DIR = add("open-set", "Open-set identification", "Known people accepted and named rightly, against strangers given a name.",
		rateAxis("false-alarm rate (FPIR)", chart.Log, strangers, 1),
		risingAxis("detection and identification", dir, least(strangers)), dir)
	return c
}

// operatingPoints is one cell's rates of one kind.
type operatingPoints struct {
	Name string
	Rows []point
}

// A point is an operating point as the page spells it.
type point struct {
	score.Rate
	Nominal, FalseAcceptName, FalseRejectName string
}

func pointOf(r score.Rate) point {
	falseAccept, falseReject := r.ErrorNames()
	return point{r, score.FormatRate(r.At), falseAccept, falseReject}
}

func appendPoints(all []operatingPoints, name string, rates []score.Rate, kind string) []operatingPoints {
	rates = slice.Filter(rates, func(r score.Rate) bool { return r.Kind == kind })
	if rates == nil {
		return all
	}
	return append(all, operatingPoints{name, slice.Map(rates, pointOf)})
}

func series(name string, points []score.Point) chart.Series {
	s := chart.Series{Name: name, X: make([]float64, len(points)), Y: make([]float64, len(points))}
	for i, p := range points {
		s.X[i], s.Y[i] = p.X, p.Y
	}
	return s
}

func rankScale(classes int) chart.Scale {
	if classes > 10 {
		return chart.Log
	}
	return chart.Linear
}

// least returns where the axis of a rate over n trials starts: at one trial in n, and at 5% at the latest.
func least(n int64) float64 { return min(1/float64(n), 0.05) }

func rateAxis(label string, scale chart.Scale, n int64, top float64) chart.Axis {
	return chart.Axis{Label: label, Scale: scale, Percent: true, Min: least(n), Max: top}
}

// risingAxis spans what rising curves reach from x = from on, so that their start at 0 does not flatten the rest.
func risingAxis(label string, all []chart.Series, from float64) chart.Axis {
	low := 0.95
	for _, s := range all {
		if i := slices.IndexFunc(s.X, func(x float64) bool { return x > from }); i > 0 {
			low = min(low, s.Y[i-1])
		}
	}
	return chart.Axis{Label: label, Percent: true, Min: math.Floor(20*low) / 20, Max: 1}
}
