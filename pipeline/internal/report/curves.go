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
	var impostors, strangers int64
	for _, place := range s.featured() {
		e := p.Cells[place]
		name := s.label(e.Cell)
		if v := e.Verification; v != nil {
			c.Verified = append(c.Verified, row{Result: e, Name: name})
			c.PairRates = appendPoints(c.PairRates, name, e.Rates, score.OfPairs)
			impostors = max(impostors, v.Impostors)
		}
		if o := e.OpenSet; o != nil {
			c.OpenSet = append(c.OpenSet, row{Result: e, Name: name})
			c.StrangerRates = appendPoints(c.StrangerRates, name, e.Rates, score.OfStrangers)
			strangers = max(strangers, int64(o.Strangers))
		}
		if set := p.Curves[place]; set != nil {
			cmc, roc = append(cmc, chart.SeriesOf(name, set.CMC)), append(roc, chart.SeriesOf(name, set.ROC))
			det, dir = append(det, chart.SeriesOf(name, set.DET)), append(dir, chart.SeriesOf(name, set.DIR))
		}
	}
	add := func(name, caption string, lines chart.Lines) *figure {
		if len(lines.Drawn()) == 0 {
			return nil
		}
		lines.Title += " on " + s.Test
		return p.addFigure(name, caption, lines.SVG)
	}
	c.CMC = add("cmc", "CMC: how often the right person is among the first candidates.", chart.CMC(cmc))
	c.ROC = add("roc", "ROC: higher is better.", risingCurves("ROC", "false-accept rate (FMR)", "true-accept rate", impostors, roc))
	// A curve without errors lies wholly outside normal-deviate scales.
	if slices.ContainsFunc(c.Verified, func(r row) bool { return r.Verification.EER > 0 }) {
		lines := chart.DET(det)
		lines.X.Label += " (FMR)"
		lines.Y.Label += " (FNMR)"
		c.DET = add("det", "DET: the same thresholds on normal-deviate scales. Lower is better.", lines)
	}
	c.DIR = add("open-set", "Known people accepted and named rightly, against strangers given a name.",
		risingCurves("Open-set identification", "false-alarm rate (FPIR)", "detection and identification", strangers, dir))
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

// risingCurves returns a figure of some share against a rate of errors in so many trials, which has a log scale.
// That scale starts at one error, and at 5% at the latest. The other spans only what the curves reach from there on,
// so that their start at 0 does not flatten the rest.
func risingCurves(title, rate, share string, trials int64, all []chart.Series) chart.Lines {
	from, low := min(1/float64(trials), 0.05), 0.95
	for _, s := range all {
		if i := slices.IndexFunc(s.X, func(x float64) bool { return x > from }); i > 0 {
			low = min(low, s.Y[i-1])
		}
	}
	return chart.Lines{
		Title: title, Series: all,
		X: chart.Axis{Label: rate, Scale: chart.Log, Percent: true, Min: from, Max: 1},
		Y: chart.Axis{Label: share, Percent: true, Min: math.Floor(20*low) / 20, Max: 1},
	}
}
