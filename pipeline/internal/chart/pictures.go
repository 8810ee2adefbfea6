package chart

import (
	"image"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Pictures is a row of images of one shape, at least one, each above its caption.
type Pictures struct {
	Title string // as in [Lines]
	Items []Picture
}

// Picture is an image and one short line about it.
type Picture struct {
	Caption string
	Image   image.Image
}

// SVG draws the figure.
func (f Pictures) SVG() []byte {
	pitch, shape := (width-margin)/vg.Length(len(f.Items)), f.Items[0].Image.Bounds()
	size := vg.Point{X: pitch - margin, Y: (pitch - margin) * vg.Length(shape.Dy()) / vg.Length(shape.Dx())}
	return render(f.Title, size.Y+legendPitch+2*margin, func(c draw.Canvas) {
		caption := text.Style{XAlign: draw.XCenter}
		restyle(&caption)
		for i, item := range f.Items {
			corner := vg.Point{X: c.Min.X + vg.Length(i)*pitch, Y: c.Min.Y + legendPitch}
			c.DrawImage(vg.Rectangle{Min: corner, Max: corner.Add(size)}, item.Image)
			c.FillText(caption, vg.Point{X: corner.X + size.X/2, Y: c.Min.Y}, shorten(item.Caption, size.X))
		}
	})
}
