package chart

import (
	"image/color"
	"strings"
	"sync"
	"unicode"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
)

const fontSize vg.Length = 11

// typesetter is a [text.Handler] for single lines in one font. Laying out a figure measures each label
// many times, and gonum's own handler reads the font's tables for every letter every time.
type typesetter struct {
	face    font.Face
	extents font.Extents
	widths  [unicode.MaxASCII]vg.Length
}

var sans = sync.OnceValue(func() *typesetter {
	t := &typesetter{face: font.DefaultCache.Lookup(font.Font{Typeface: plot.DefaultFont.Typeface, Variant: "Sans"}, fontSize)}
	t.extents = t.face.Extents()
	for r := ' '; r < unicode.MaxASCII; r++ {
		t.widths[r] = t.face.Width(string(r))
	}
	return t
})

func (t *typesetter) Cache() *font.Cache             { return font.DefaultCache }
func (t *typesetter) Extents(font.Font) font.Extents { return t.extents }
func (t *typesetter) Lines(s string) []string        { return []string{s} }

func (t *typesetter) Box(s string, _ font.Font) (width, height, depth vg.Length) {
	return textWidth(s), t.extents.Ascent, t.extents.Descent
}

func (t *typesetter) Draw(c vg.Canvas, s string, style text.Style, at vg.Point) {
	c.Push()
	defer c.Pop()
	if style.Rotation != 0 {
		c.Translate(at)
		c.Rotate(style.Rotation)
		at = vg.Point{}
	}
	at.X += vg.Length(style.XAlign) * textWidth(s)
	at.Y += vg.Length(style.YAlign) * (t.extents.Ascent + t.extents.Descent)
	c.SetColor(style.Color)
	c.FillString(t.face, at, s)
}

// restyle gives text styles the figures' font.
func restyle(styles ...*text.Style) {
	for _, s := range styles {
		s.Font, s.Handler, s.Color = sans().face.Font, sans(), color.Black
	}
}

// textWidth measures a line. Beyond ASCII it estimates, since the viewer chooses the font.
func textWidth(s string) (w vg.Length) {
	widths := &sans().widths
	for _, r := range s {
		switch {
		case r < unicode.MaxASCII:
			w += widths[r]
		case r < 0x1100 || r == '·': // the alphabets
			w += 0.6 * fontSize
		default:
			w += fontSize
		}
	}
	return w
}

// Printable makes s one line that XML allows, with nothing in it that hides or reorders text.
func Printable(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsGraphic(r), unicode.Is(unicode.Join_Control, r): // Persian and Indic names need the joiners
			return r
		default:
			return unicode.ReplacementChar
		}
	}, s)
}

// shorten makes s printable and cuts out its middle until it fits.
func shorten(s string, room vg.Length) string {
	s = Printable(s)
	if textWidth(s) <= room {
		return s
	}
	runes := []rune(s)
	keep := 0
	for used := textWidth("…"); keep < len(runes)/2; keep++ {
		used += textWidth(string(runes[keep]) + string(runes[len(runes)-1-keep]))
		if used > room {
			break
		}
	}
	return string(runes[:keep]) + "…" + string(runes[len(runes)-keep:])
}
