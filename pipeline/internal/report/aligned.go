package report

// MaxAligned is how many aligned faces the page shows.
const MaxAligned = 24

// Aligned is a sheet of aligned faces, on which a reader checks the alignment by eye.
type Aligned struct {
	// Found says that the face finder placed the faces. They are then the least sure ones, in that order.
	Found   bool
	Unclear int // how many of all the images show no clear face
	Faces   []AlignedFace
}

// AlignedFace is a face as the run saw it, and the chance that it is one.
type AlignedFace struct {
	Face
	Confidence float64
}

// A tile is an [AlignedFace] ready for the page.
type tile struct {
	Path       string
	Confidence float64
	Picture    picture
}

// Tiles returns the sheet of aligned faces.
func (p *page) Tiles() (tiles []tile) {
	e := new(encoder)
	for _, f := range first(p.Aligned.Faces, MaxAligned) {
		tiles = append(tiles, tile{p.Index.Paths[f.Row], f.Confidence, e.encode(f.Image)})
	}
	return tiles
}
