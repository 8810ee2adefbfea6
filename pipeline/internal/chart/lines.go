package chart

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Lines is a figure of curves, with its legend below them.
type Lines struct {
	Title  string // for screen readers and file browsers; a caption is the caller's to set
	X, Y   Axis
	Series []Series
	Marks  bool // mark each point, where they are few enough
}

// Series is one curve. Its slices are of one length.
type Series struct {
	Name      string // its entry in the legend, if any
	X, Y      []float64
	Low, High []float64 // an interval about Y, drawn as a band; may be nil
}

const (
	plotHeight  vg.Length = 240
	legendPitch vg.Length = 15
	maxMarks              = 24
)

// SVG draws the figure.
func (f Lines) SVG() []byte {
	var xs, ys [][]float64
	legend := plot.NewLegend()
	restyle(&legend.TextStyle)
	legend.Top, legend.Left, legend.YPosition = true, true, draw.PosCenter
	legend.ThumbnailWidth, legend.Padding = 26, legendPitch-legend.TextStyle.Rectangle("").Max.Y
	var legendHeight vg.Length
	pens := make([]pen, len(f.Series))
	for i, s := range f.Series {
		xs, ys = append(xs, s.X), append(ys, s.Y, s.Low, s.High)
		pens[i] = newPen(i, f.Marks && len(s.X) <= maxMarks || len(s.X) == 1)
		if s.Name != "" {
			legend.Add(shorten(s.Name, width-legend.ThumbnailWidth-5*margin), pens[i])
			legendHeight += legendPitch
		}
	}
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
	return render(f.Title, plotHeight+legendHeight+2*margin, func(c draw.Canvas) {
		p.Draw(draw.Crop(c, 0, 0, legendHeight+margin, 0))
		legend.Draw(draw.Crop(c, margin, 0, 0, -plotHeight))
	})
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
	line draw.LineStyle
	mark draw.GlyphStyle
	band color.Color
}

func newPen(i int, marked bool) pen {
	ink := palette[i%len(palette)]
	p := pen{line: draw.LineStyle{Color: ink, Width: 1.6, Dashes: dashes[i%len(dashes)]}}
	if marked {
		p.mark = draw.GlyphStyle{Color: ink, Radius: 2.6, Shape: marks[i%len(marks)]}
	}
	ink.A = 0x24
	p.band = ink
	return p
}

func (p pen) shade(c *draw.Canvas, outline []vg.Point) {
	c.FillPolygon(p.band, c.ClipPolygonXY(outline))
}

func (p pen) stroke(c *draw.Canvas, points []vg.Point) {
	c.StrokeLines(p.line, c.ClipLinesXY(points)...)
	for _, at := range points {
		c.DrawGlyph(p.mark, at)
	}
}

// Thumbnail draws the pen's sample in the legend.
func (p pen) Thumbnail(c *draw.Canvas) {
	middle := c.Center()
	c.StrokeLine2(p.line, c.Min.X, middle.Y, c.Max.X-margin, middle.Y)
	c.DrawGlyph(p.mark, vg.Point{X: middle.X - margin/2, Y: middle.Y})
}
