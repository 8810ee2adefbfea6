// Package chart draws small figures with gonum/plot, as SVG and as PDF.
//
// An SVG's bytes serve both as a file and inline in an HTML page. Its background is clear, its text
// takes the page's fill colour, and its other colours show on light and dark alike. Any data and any text are safe:
// values that are not numbers are left out, and labels are escaped and shortened to fit.
package chart

import (
	"image/color"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const (
	width  vg.Length = 380 // a phone's screen, or a column of a paper
	margin vg.Length = 4
)

// Styles is how many series a figure can tell apart by colour.
const Styles = len(palette)

var (
	// palette is Okabe and Ito's, for colour-blind readers, without its yellow and with grey for its black.
	palette = [...]color.NRGBA{
		{0x00, 0x72, 0xB2, 0xFF}, {0xD5, 0x5E, 0x00, 0xFF}, {0x00, 0x9E, 0x73, 0xFF}, {0xCC, 0x79, 0xA7, 0xFF},
		{0xE6, 0x9F, 0x00, 0xFF}, {0x56, 0xB4, 0xE9, 0xFF}, {0x80, 0x80, 0x80, 0xFF},
	}
	// Dashes and marks tell series apart in black and white, and where they overlap.
	// The three lists' lengths share no factor, so no two of the first 40 series have both the same dashes and the same mark.
	dashes = [...][]vg.Length{nil, {6, 2.5}, {1.5, 2}, {7, 2, 1.5, 2}, {3.5, 3.5}}
	marks  = [...]draw.GlyphDrawer{
		draw.CircleGlyph{}, draw.SquareGlyph{}, draw.PyramidGlyph{}, draw.CrossGlyph{},
		draw.RingGlyph{}, draw.BoxGlyph{}, draw.TriangleGlyph{}, draw.PlusGlyph{},
	}

	axisLine = draw.LineStyle{Color: color.Gray{Y: 0x88}, Width: 0.6}
	gridLine = draw.LineStyle{Color: color.NRGBA{0x88, 0x88, 0x88, 0x40}, Width: 0.5}
)

// newPlot returns an empty plot with a grid, whose axes are ticked to suit the given height.
func newPlot(x, y ruler, height vg.Length) *plot.Plot {
	p := plot.New()
	p.BackgroundColor = nil
	setUp := func(a *plot.Axis, r ruler, length vg.Length, size func(string) vg.Length) {
		restyle(&a.Label.TextStyle, &a.Tick.Label)
		a.Label.Text, a.Label.Padding = shorten(r.Label, length), margin
		a.Min, a.Max, a.Padding = r.lo, r.hi, 0
		a.LineStyle, a.Tick.LineStyle, a.Tick.Length = axisLine, axisLine, margin
		a.Tick.Marker = r.ticks(length, size)
	}
	setUp(&p.X, x, width-6*fontSize, textWidth)
	setUp(&p.Y, y, height-3*fontSize, func(string) vg.Length { return fontSize })
	p.Add(&plotter.Grid{Vertical: gridLine, Horizontal: gridLine})
	return p
}

// layer adapts a function to [plot.Plotter]. Unlike gonum's own plotters it leaves the axes' ranges alone.
type layer func(c draw.Canvas, p *plot.Plot)

func (l layer) Plot(c draw.Canvas, p *plot.Plot) { l(c, p) }
