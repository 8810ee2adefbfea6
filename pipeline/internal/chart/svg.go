package chart

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"html"
	"image"
	"image/color"
	"image/png"
	"math"
	"strings"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// render returns the SVG element of what paint draws. The fonts that it names all have the same widths.
func render(title string, height vg.Length, paint func(c draw.Canvas)) []byte {
	svg := new(svgCanvas)
	svg.printf(`<svg xmlns="http://www.w3.org/2000/svg" role="img" width="%gpt" height="%gpt" viewBox="0 0 %[1]g %[2]g"`, width, height)
	svg.printf(` stroke-linejoin="round" font-family="Arial,Helvetica,Liberation Sans,sans-serif" font-size="%g">`, fontSize)
	svg.printf("<title>%s</title>\n", html.EscapeString(Printable(title)))
	svg.transform("matrix(1 0 0 -1 0 %g)", height) // On a canvas, y runs upwards.
	paint(draw.Crop(draw.NewCanvas(svg, width, height), margin, -margin, margin, -margin))
	svg.printf("%s</svg>\n", strings.Repeat("</g>", svg.groups))
	return svg.text.Bytes()
}

// svgCanvas is a [vg.Canvas] that writes SVG elements. gonum's own writes a whole XML document, which does not
// belong inside a page, has no title, and names only a font that few systems have.
type svgCanvas struct {
	text bytes.Buffer
	svgState
	saved []svgState
}

type svgState struct {
	ink       color.NRGBA
	lineWidth vg.Length
	dashes    []vg.Length
	groups    int // how many g elements have been opened since the state was saved
}

func (c *svgCanvas) printf(format string, args ...any) { fmt.Fprintf(&c.text, format, args...) }

func (c *svgCanvas) SetLineWidth(w vg.Length)                    { c.lineWidth = w }
func (c *svgCanvas) SetLineDash(dashes []vg.Length, _ vg.Length) { c.dashes = dashes }
func (c *svgCanvas) Rotate(radians float64)                      { c.transform("rotate(%.5g)", radians*180/math.Pi) }
func (c *svgCanvas) Translate(by vg.Point)                       { c.transform("translate(%.5g %.5g)", by.X, by.Y) }
func (c *svgCanvas) Scale(x, y float64)                          { c.transform("scale(%.5g %.5g)", x, y) }

func (c *svgCanvas) SetColor(ink color.Color) {
	c.ink = color.NRGBAModel.Convert(cmp.Or[color.Color](ink, color.Black)).(color.NRGBA)
}

func (c *svgCanvas) transform(format string, args ...any) {
	c.printf(`<g transform="`+format+"\">\n", args...)
	c.groups++
}

func (c *svgCanvas) Push() {
	c.saved = append(c.saved, c.svgState)
	c.groups = 0
}

func (c *svgCanvas) Pop() {
	c.text.WriteString(strings.Repeat("</g>", c.groups))
	last := len(c.saved) - 1
	c.svgState, c.saved = c.saved[last], c.saved[:last]
}

func (c *svgCanvas) Stroke(path vg.Path) {
	if c.lineWidth <= 0 {
		return
	}
	c.startPath(path, "stroke")
	if len(c.dashes) > 0 {
		c.printf(` stroke-dasharray="%s"`, strings.Trim(fmt.Sprint(c.dashes), "[]"))
	}
	c.printf(` stroke-width="%g" fill="none"/>`+"\n", c.lineWidth)
}

func (c *svgCanvas) Fill(path vg.Path) {
	c.startPath(path, "fill")
	c.printf("/>\n")
}

// startPath opens a path element whose stroke or fill has the current colour. A figure's only curves are whole circles.
func (c *svgCanvas) startPath(path vg.Path, painted string) {
	c.printf(`<path d="`)
	for _, step := range path {
		at := step.Pos
		switch step.Type {
		case vg.MoveComp:
			c.printf("M%.5g,%.5g", at.X, at.Y)
		case vg.LineComp:
			c.printf("L%.5g,%.5g", at.X, at.Y)
		case vg.ArcComp:
			c.printf("M%.5g,%.5g", at.X+step.Radius, at.Y)
			c.printf("a%[1]g,%[1]g 0 1 0 -%[2]g,0a%[1]g,%[1]g 0 1 0 %[2]g,0", step.Radius, 2*step.Radius)
		case vg.CloseComp:
			c.printf("Z")
		}
	}
	c.printf(`" %s="#%02X%02X%02X"`, painted, c.ink.R, c.ink.G, c.ink.B)
	if c.ink.A < math.MaxUint8 {
		c.printf(` %s-opacity="%.2g"`, painted, float64(c.ink.A)/math.MaxUint8)
	}
}

// FillString names no colour, so that the text is black in a file, and takes the page's colour in a page.
func (c *svgCanvas) FillString(_ font.Face, at vg.Point, text string) {
	c.printf(`<text x="%.5g" y="%.5g" transform="scale(1 -1)">%s</text>`+"\n", at.X, -at.Y, html.EscapeString(text))
}

func (c *svgCanvas) DrawImage(frame vg.Rectangle, picture image.Image) {
	var file bytes.Buffer
	_ = png.Encode(&file, picture) // A buffer does not fail, and an image with no pixels is left blank.
	c.printf(`<image x="%.5g" y="%.5g" width="%.5g" height="%.5g"`, frame.Min.X, -frame.Max.Y, frame.Size().X, frame.Size().Y)
	c.printf(` transform="scale(1 -1)" href="data:image/png;base64,%s"/>`+"\n", base64.StdEncoding.EncodeToString(file.Bytes()))
}
