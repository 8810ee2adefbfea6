package project

import (
	"slices"

	"example.com/runpipe/stages"
)

// Mirror returns twice as many images: of N, image N+i is image i with left and right exchanged.
// A mirrored copy belongs on the training side, and only when its original is there too.
func Mirror(images stages.Images) stages.Images { return mirrored{images} }

type mirrored struct{ stages.Images }

func (m mirrored) Len() int { return 2 * m.Images.Len() }

func (m mirrored) Read(i int, buf *[]byte) (stages.Gray, error) {
	n := m.Images.Len()
	if i < n {
		return m.Images.Read(i, buf)
	}
	g, err := m.Images.Read(i-n, buf)
	if err != nil {
		return stages.Gray{}, err
	}
	out := grayIn(buf, g.Size, g.Max)
	copy(out.Pix, g.Pix) // they may be the same memory
	for row := range slices.Chunk(out.Pix, len(out.Pix)/out.Height) {
		slices.Reverse(row)
		if out.Deep() {
			for sample := range slices.Chunk(row, 2) {
				slices.Reverse(sample)
			}
		}
	}
	return out, nil
}
