package report

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"html/template"
	"image"
	"image/png"
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load"
)

// maxSide is the most pixels that a picture keeps each way.
const maxSide = 112

// An album is [Pictures] ready for the page.
type album struct {
	Cell                                 string
	Mistakes, FalseAccepts, FalseRejects []lineup
	Mean                                 picture
	Basis, Discriminants                 []picture
}

// A picture is the size and source attributes of an img element.
type picture = template.HTMLAttr

// A lineup is some faces side by side.
type lineup struct {
	Faces   []portrait
	Caption string
}

type portrait struct {
	Role, Name, Path string
	Picture          picture
}

func (p *page) portrait(role string, f Face) portrait {
	return portrait{role, p.Index.Classes[p.Index.Labels[f.Row]], p.Index.Paths[f.Row], encode(f.Image)}
}

// DoubtfulTiles returns the aligned faces that the finder was least sure of.
func (p *page) DoubtfulTiles() []portrait { return p.tiles(p.Aligned.Faces[:p.Aligned.Doubtful]) }

// TypicalTiles returns aligned faces from across the rest of the dataset.
func (p *page) TypicalTiles() []portrait { return p.tiles(p.Aligned.Faces[p.Aligned.Doubtful:]) }

func (p *page) tiles(faces []AlignedFace) []portrait {
	return slice.Map(slice.First(faces, MaxAligned), func(f AlignedFace) portrait {
		if p.Aligned.Found {
			return p.portrait(fmt.Sprintf("%.1f%%", 100*f.Confidence), f.Face)
		}
		return p.portrait("", f.Face)
	})
}

func (p *page) album(from *Pictures) *album {
	a := &album{Cell: label(p.Cells[from.Cell].Cell)}
	showPair := func(pair Pair) lineup {
		return lineup{[]portrait{p.portrait("", pair.A), p.portrait("", pair.B)}, fmt.Sprintf("Score %.4g", pair.Score)}
	}
	a.FalseAccepts = slice.Map(slice.First(from.FalseAccepts, MaxMistakes), showPair)
	a.FalseRejects = slice.Map(slice.First(from.FalseRejects, MaxMistakes), showPair)
	for _, m := range slice.First(from.Mistakes, MaxMistakes) {
		faces := []portrait{p.portrait("tested", m.Probe), p.portrait("taken for", m.Chosen), p.portrait("really", m.Right)}
		a.Mistakes = append(a.Mistakes, lineup{faces, "The right person was candidate " + count(m.Rank) + "."})
	}
	if len(from.Mean) > 0 {
		a.Mean = encode(shade(from.Size, from.Mean, 0, 1))
	}
	directions := func(rows stages.Matrix) (pictures []picture) {
		for i := range min(rows.Rows, MaxPictures) {
			reach := max(-floats.Min(rows.Row(i)), floats.Max(rows.Row(i)))
			pictures = append(pictures, encode(shade(from.Size, rows.Row(i), -reach, reach)))
		}
		return pictures
	}
	a.Basis, a.Discriminants = directions(from.Basis), directions(from.Discriminants)
	return a
}

// shade draws values as greys between the given black and white, or as mid-grey if those are equal.
func shade(size stages.Size, values []float64, black, white float64) stages.Gray {
	g := stages.NewGray(size, 255)
	middle, gain := (black+white)/2, 255/(white-black)
	if !(gain < math.Inf(1)) {
		gain = 0
	}
	for i, v := range values[:len(g.Pix)] {
		g.Pix[i] = byte(128 + (v-middle)*gain)
	}
	return g
}

// shownSize is the size at which the page shows a picture.
func shownSize(size stages.Size) stages.Size {
	longest := max(size.Width, size.Height)
	return stages.Size{Width: max(1, size.Width*maxSide/longest), Height: max(1, size.Height*maxSide/longest)}
}

// Shrink returns g with no more pixels than the page shows of it.
func Shrink(g stages.Gray) stages.Gray {
	if max(g.Width, g.Height) > maxSide {
		return load.Resize(g, shownSize(g.Size))
	}
	return g
}

// pngWriter does not compress: for a photograph that takes ten times as long, and saves little.
var pngWriter = png.Encoder{CompressionLevel: png.NoCompression, BufferPool: new(pngBuffers)}

// pngBuffers saves a megabyte of memory for each picture, which would be a third of all that a small run takes.
type pngBuffers struct{ pool sync.Pool }

func (p *pngBuffers) Put(b *png.EncoderBuffer) { p.pool.Put(b) }

func (p *pngBuffers) Get() *png.EncoderBuffer {
	b, _ := p.pool.Get().(*png.EncoderBuffer)
	return b
}

// encode turns an image into a data URL.
func encode(g stages.Gray) picture {
	if g.Pixels() == 0 {
		return ""
	}
	g, shown := Shrink(g), shownSize(g.Size)
	if g.Max != 255 {
		values := make([]float64, g.Pixels())
		g.Values(values)
		g = shade(g.Size, values, 0, 1)
	}
	pixels := &image.Gray{Pix: g.Pix, Stride: g.Width, Rect: image.Rect(0, 0, g.Width, g.Height)}
	var file bytes.Buffer
	_ = pngWriter.Encode(&file, pixels) // The image has pixels, and a buffer does not fail.
	data := base64.StdEncoding.EncodeToString(file.Bytes())
	return picture(fmt.Sprintf(`width="%d" height="%d" src="data:image/png;base64,%s"`, shown.Width, shown.Height, data))
}
