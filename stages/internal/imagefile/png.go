package imagefile

import (
	"encoding/binary"
	"slices"

	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/pngfile"
)

func decodePNG(data []byte) (stages.Gray, error) {
	f, err := pngfile.Parse(data)
	if err != nil {
		return stages.Gray{}, err
	}
	if err := checkSize(f.Width, f.Height); err != nil {
		return stages.Gray{}, err
	}
	g := stages.NewGray(stages.Size{Width: f.Width, Height: f.Height}, max(255, 1<<f.Depth-1))
	var levels [256]byte // of a pixel of one sample; an index past the palette is black, as in libpng
	for v := range len(f.Palette) / 3 {
		levels[v] = byte(luma(int(f.Palette[3*v]), int(f.Palette[3*v+1]), int(f.Palette[3*v+2])))
	}
	white := 1<<f.Depth - 1
	for v := 0; f.Palette == nil && f.Depth < 8 && v <= white; v++ {
		levels[v] = byte(v * 255 / white)
	}
	// In a grey pixel, the one sample serves for green and blue too.
	pixelBytes, green := f.Channels*f.Depth/8, f.Channels/3*f.Depth/8
	err = f.Rows(func(r pngfile.Row) {
		at := r.Y*g.Width + r.X
		switch {
		case f.Palette != nil || f.Depth < 8:
			for i := range r.Count {
				bit := i * f.Depth
				g.Pix[at+i*r.Step] = levels[int(r.Samples[bit>>3])>>(8-f.Depth-bit&7)&white]
			}
		case f.Depth == 16:
			for p := range slices.Chunk(r.Samples, pixelBytes) {
				sample := binary.BigEndian.Uint16
				g.SetSample(at, luma(int(sample(p)), int(sample(p[green:])), int(sample(p[2*green:]))))
				at += r.Step
			}
		case pixelBytes == 1 && r.Step == 1:
			copy(g.Pix[at:], r.Samples)
		default:
			for i := range r.Count {
				p := r.Samples[i*pixelBytes:]
				g.Pix[at+i*r.Step] = byte(luma(int(p[0]), int(p[green]), int(p[2*green])))
			}
		}
	})
	if err != nil {
		return stages.Gray{}, err
	}
	return upright(g, f.EXIF), nil
}
