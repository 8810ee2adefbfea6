package chart

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages/score"
)

// Lines is a figure of curves, with its legend below them.
type Lines struct {
	Title  string // for screen readers and file browsers; a caption is the caller's to set
	X, Y   Axis
	Series []Series
	Marks  bool // mark each point or, where they are many, some of them
}

// Series is one curve. Its slices are of one length.
type Series struct {
	Name      string // its entry in the legend, if any
	X, Y      []float64
	Low, High []float64 // an interval about Y, drawn as a band; may be nil
	Level     bool      // it is one value drawn across the figure for comparison, so it has no points to mark
}

// SeriesOf returns the curve through some points. If there are none, it has no entry in the legend.
func SeriesOf(name string, points []score.Point) (s Series) {
	for _, p := range points {
		s.Name, s.X, s.Y = name, append(s.X, p.X), append(s.Y, p.Y)
	}
	return s
}

// Drawn returns the series that have any points.
func (f Lines) Drawn() []Series {
	return slice.Filter(f.Series, func(s Series) bool { return len(s.X) > 0 })
}

const (
	plotHeight  vg.Length = 240
	legendPitch vg.Length = 15
	maxMarks              = 12
)

// SVG draws the figure.
func (f Lines) SVG() []byte {
	height, paint := f.layOut()
	return render(f.Title, height, paint)
}

// layOut returns the figure's height, and the function that draws it.
func (f Lines) layOut() (vg.Length, func(draw.Canvas)) {
	var xs, ys [][]float64
	pens := make([]pen, len(f.Series))
	for i, s := range f.Series {
		xs, ys = append(xs, s.X), append(ys, s.Y, s.Low, s.High)
		pens[i] = newPen(i, f.Marks && !s.Level || len(s.X) == 1)
	}
	legendHeight, drawLegend := f.legend(pens)
	x, y := f.X.fit(xs...), f.Y.fit(ys...)
	p := newPlot(x, y, plotHeight)
	p.Add(layer(func(c draw.Canvas, p *plot.Plot) {
		toX, toY := p.Transforms(&c)
		trace := func(xs, ys []float64) []vg.Point {
			points := make([]vg.Point, 0, len(ys))
			for i, v := range ys {
				if !math.IsNaN(xs[i]) && !math.IsNaN(v) {
					points = append(points, vg.Point{X: toX(x.place(xs[i])), Y: toY(y.place(v))})
				}
			}
			return simplify(points)
		}
		for i, s := range f.Series {
			back := trace(s.X, s.High)
			slices.Reverse(back)
			pens[i].shade(&c, append(trace(s.X, s.Low), back...))
		}
		for i, s := range slices.Backward(f.Series) { // the first on top
			pens[i].stroke(&c, trace(s.X, s.Y))
		}
	}))
	return plotHeight + legendHeight + 2*margin, func(c draw.Canvas) {
		p.Draw(draw.Crop(c, 0, 0, legendHeight+margin, 0))
		drawLegend(draw.Crop(c, margin, 0, 0, -plotHeight))
	}
}

// legend lays the series' names out in as many columns as fit. It returns their height, and the function that draws them.
func (f Lines) legend(pens []pen) (vg.Length, func(draw.Canvas)) {
	const sample, room vg.Length = 30, width - 3*margin
	named := slice.Where(f.Series, func(s Series) bool { return s.Name != "" })
	names := slice.Map(named, func(i int) string { return shorten(f.Series[i].Name, room-sample-2*margin) })
	pitch := sample
	for _, name := range names {
		pitch = max(pitch, sample+textWidth(name)+4*margin)
	}
	columns := max(1, int(room/pitch))
	rows := (len(names) + columns - 1) / columns
	return vg.Length(rows) * legendPitch, func(c draw.Canvas) {
		label := text.Style{YAlign: draw.YCenter}
		restyle(&label)
		for i, name := range names {
			at := vg.Point{X: c.Min.X + vg.Length(i/rows)*pitch, Y: c.Max.Y - (vg.Length(i%rows)+0.5)*legendPitch}
			own := pens[named[i]]
			c.StrokeLine2(own.line, at.X, at.Y, at.X+sample, at.Y)
			c.DrawGlyph(own.mark, vg.Point{X: at.X + sample/2, Y: at.Y})
			c.FillText(label, vg.Point{X: at.X + sample + margin, Y: at.Y + 2}, name)
		}
	}
}

// simplify drops the points that lie too near the one before to be seen.
func simplify(points []vg.Point) []vg.Point {
	const visible = 0.7
	kept := points[:min(1, len(points))]
	for i := 1; i < len(points); i++ {
		if step := points[i].Sub(kept[len(kept)-1]); step.Dot(step) >= visible*visible || i == len(points)-1 {
			kept = append(kept, points[i])
		}
	}
	return kept
}

// A pen is the look of one series.
type pen struct {
	line  draw.LineStyle
	mark  draw.GlyphStyle
	band  color.Color
	phase vg.Length // where its first mark stands, as a share of the space between marks
}

func newPen(i int, marked bool) pen {
	ink := palette[i%len(palette)]
	p := pen{line: draw.LineStyle{Color: ink, Width: 1.6, Dashes: dashes[i%len(dashes)]}}
	if marked {
		p.mark = draw.GlyphStyle{Color: ink, Radius: 3, Shape: marks[i%len(marks)]}
	}
	p.phase = vg.Length(i*3%len(marks)) / vg.Length(len(marks))
	ink.A = 0x24
	p.band = ink
	return p
}

func (p pen) shade(c *draw.Canvas, outline []vg.Point) {
	c.FillPolygon(p.band, c.ClipPolygonXY(outline))
}

// stroke draws a curve. Of many points it marks only some, a little way apart. Each pen starts
// at another place, so that curves that lie on each other still show their own marks.
func (p pen) stroke(c *draw.Canvas, points []vg.Point) {
	const spacing vg.Length = 44
	c.StrokeLines(p.line, c.ClipLinesXY(points)...)
	next := c.Min.X + spacing*p.phase
	for _, at := range points {
		if len(points) <= maxMarks || at.X >= next && c.Contains(at) {
			c.DrawGlyph(p.mark, at)
			next = at.X + spacing
		}
	}
}
