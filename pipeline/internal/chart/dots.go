package chart

import (
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Dots is a figure of named values with their intervals, one under another.
type Dots struct {
	Title string // as in [Lines]
	X     Axis
	Rows  []Dot
}

// Dot is a value and its interval.
type Dot struct {
	Name             string
	Value, Low, High float64
}

// SVG draws the figure. A name stands above its interval, where it has the figure's whole width.
func (f Dots) SVG() []byte {
	const pitch vg.Length = 34
	var values []float64
	for _, d := range f.Rows {
		values = append(values, d.Value, d.Low, d.High)
	}
	x, height := f.X.fit(values), vg.Length(max(len(f.Rows), 1))*pitch+4.5*fontSize
	p := newPlot(x, ruler{hi: 1}, height)
	p.HideY()
	p.Add(layer(func(c draw.Canvas, p *plot.Plot) {
		var label text.Style
		restyle(&label)
		toX, _ := p.Transforms(&c)
		for i, d := range f.Rows {
			y := c.Max.Y - vg.Length(i+1)*pitch + 10
			at := func(v float64) vg.Point { return vg.Point{X: min(max(toX(x.place(v)), c.Min.X), c.Max.X), Y: y} }
			name, left := shorten(d.Name, c.Size().X), c.Min.X
			if !math.IsNaN(d.Value) {
				ink := palette[i%len(palette)]
				if !math.IsNaN(d.Low) && !math.IsNaN(d.High) {
					c.StrokeLines(draw.LineStyle{Color: ink, Width: 2}, []vg.Point{at(d.Low), at(d.High)})
				}
				c.DrawGlyph(draw.GlyphStyle{Color: ink, Radius: 4, Shape: draw.CircleGlyph{}}, at(d.Value))
				left = max(left, min(at(d.Value).X-textWidth(name)/2, c.Max.X-textWidth(name)))
			}
			c.FillText(label, vg.Point{X: left, Y: y + 9}, name)
		}
	}))
	return render(f.Title, height, func(c draw.Canvas) {
		p.Draw(draw.Crop(c, fontSize, 0, 0, 0)) // with no y axis, a tick's label at the very left needs room
	})
}
