package chart

import (
	"bytes"
	"cmp"
	"fmt"
	"image"
	"image/color"
	"io"
	"math"
	"strings"
	"time"

	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"codeberg.org/go-pdf/fpdf"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// WritePDF draws the figure on a page of its own size, with the letters that it uses embedded. Equal figures give equal bytes.
func (f Lines) WritePDF(w io.Writer) error {
	height, paint := f.layOut()
	doc := fpdf.NewCustom(&fpdf.InitType{UnitStr: "pt", Size: fpdf.SizeType{Wd: width.Points(), Ht: height.Points()}})
	doc.SetCatalogSort(true)
	doc.SetCreationDate(time.Unix(0, 0).UTC())
	doc.SetModificationDate(time.Unix(0, 0).UTC())
	doc.SetTitle(InPDF(f.Title), true)
	doc.AddUTF8FontFromBytes("LiberationSans", "", bytes.Clone(liberationsansregular.TTF)) // a copy, since fpdf pads its tables in place
	doc.AddPage()
	doc.SetFont("LiberationSans", "", fontSize.Points())
	doc.SetLineCapStyle("butt")
	doc.SetLineJoinStyle("round")
	paint(draw.Crop(draw.NewCanvas(&pdfCanvas{doc, height}, width, height), margin, -margin, margin, -margin))
	return doc.Output(w)
}

// InPDF returns text as a PDF shows it. The font has the Latin, Greek and Cyrillic letters, and any other becomes a question mark.
func InPDF(text string) string {
	return strings.Map(func(r rune) rune {
		if glyph, _ := sans().face.Face.GlyphIndex(nil, r); glyph == 0 {
			return '?'
		}
		return r
	}, text)
}

// pdfCanvas is a [vg.Canvas] that writes a page's operators, and leaves the file and the font to fpdf.
// gonum's own garbles every letter beyond ASCII, and embeds the whole font.
type pdfCanvas struct {
	doc    *fpdf.Fpdf
	height vg.Length
}

func (c *pdfCanvas) printf(format string, args ...any) {
	c.doc.RawWriteStr(fmt.Sprintf(format, args...))
}

func (c *pdfCanvas) SetLineWidth(w vg.Length)                    { c.printf("%.2f w", w) }
func (c *pdfCanvas) SetLineDash(dashes []vg.Length, _ vg.Length) { c.printf("%.2f 0 d", dashes) }
func (c *pdfCanvas) Translate(by vg.Point)                       { c.printf("1 0 0 1 %.2f %.2f cm", by.X, by.Y) }
func (c *pdfCanvas) Scale(x, y float64)                          { c.printf("%.4f 0 0 %.4f 0 0 cm", x, y) }
func (c *pdfCanvas) Push()                                       { c.printf("q") }
func (c *pdfCanvas) Pop()                                        { c.printf("Q") }
func (c *pdfCanvas) Stroke(path vg.Path)                         { c.paint(path, "S") }
func (c *pdfCanvas) Fill(path vg.Path)                           { c.paint(path, "f") }
func (c *pdfCanvas) DrawImage(vg.Rectangle, image.Image) {
	c.doc.SetErrorf("a PDF figure holds no pictures")
}

func (c *pdfCanvas) Rotate(radians float64) {
	sin, cos := math.Sincos(radians)
	c.printf("%.4f %.4f %.4f %.4f 0 0 cm", cos, sin, -sin, cos)
}

// SetColor mixes a translucent colour with white, since publishers refuse transparency.
func (c *pdfCanvas) SetColor(ink color.Color) {
	r, g, b, alpha := cmp.Or[color.Color](ink, color.Black).RGBA()
	onWhite := func(value uint32) float64 { return 1 - float64(alpha-value)/math.MaxUint16 }
	mixed := fmt.Sprintf("%.3f %.3f %.3f", onWhite(r), onWhite(g), onWhite(b))
	c.printf("%s RG %[1]s rg", mixed)
}

// paint strokes or fills a path. A figure's only curves are whole circles, which at a mark's size a polygon passes for.
func (c *pdfCanvas) paint(path vg.Path, operator string) {
	const corners = 24
	for _, step := range path {
		switch step.Type {
		case vg.MoveComp:
			c.printf("%.2f %.2f m", step.Pos.X, step.Pos.Y)
		case vg.LineComp:
			c.printf("%.2f %.2f l", step.Pos.X, step.Pos.Y)
		case vg.ArcComp:
			for i := range corners {
				sin, cos := math.Sincos(2 * math.Pi * float64(i) / corners)
				c.printf("%.2f %.2f l", step.Pos.X+step.Radius*vg.Length(cos), step.Pos.Y+step.Radius*vg.Length(sin))
			}
		case vg.CloseComp:
			c.printf("h")
		}
	}
	c.printf("%s", operator)
}

func (c *pdfCanvas) FillString(_ font.Face, at vg.Point, text string) {
	c.doc.Text(at.X.Points(), (c.height - at.Y).Points(), InPDF(text)) // fpdf measures from the top
}
