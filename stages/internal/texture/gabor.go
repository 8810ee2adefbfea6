package texture

import (
	"context"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/stages"
)

// Gabor describes an image by the strength of its stripes at several wavelengths and angles.
//
// Scale s has the wavelength w = Wavelength 1.5^s, and angle a the direction t = pi a / Angles. Their filter is
//
//	G(x) G(y) (exp(2 pi i (x cos t + y sin t) / w) - c) / w
//
// where y points down, G is a Gaussian of deviation w/2, and c makes the filter ignore a constant. Dividing by w
// evens out the scales, as photographs have more contrast at longer wavelengths. The response's magnitude is
// taken at every second pixel each way, on a lattice centred in the image, and averaged in each cell. A cell's
// square roots v, by scale and then angle, become v / (|v| + 0.3 mean |v|), with the mean over the cells, and are
// divided by the root of the number of cells. So shadows matter little, and flat cells' noise stays small.
//
// The grid is the first of Levels. Each further one has half the cells each way, rounded up.
type Gabor struct {
	Wavelength             float64
	Scales, Angles, Levels int
	Grid
}

const (
	scaleRatio    = 1.5
	contrastFloor = 0.3
)

func (g Gabor) channels() int { return g.Scales * g.Angles }

func (g Gabor) grids() []Grid {
	grids := []Grid{g.Grid}
	for len(grids) < g.Levels {
		grids = append(grids, grids[len(grids)-1].halved())
	}
	return grids
}

// Columns returns the number of features.
func (g Gabor) Columns() int {
	cells := 0
	for _, grid := range g.grids() {
		cells += grid.cells()
	}
	return cells * g.channels()
}

// Extractor returns the function that computes the features of images of the given size.
func (g Gabor) Extractor(size stages.Size) Extractor {
	bank, plane := newBank(g, size), linalg.New(size.Height, size.Width)
	width, height := lattice(size.Width), lattice(size.Height)
	type level struct {
		Grid
		across, down filter
		lines        linalg.Matrix // for each column of cells, each channel's averages along the lattice's rows
	}
	var levels []level
	for _, grid := range g.grids() {
		across, down := newFilter(width, tents(width, grid.Across)), newFilter(height, tents(height, grid.Down))
		levels = append(levels, level{grid, across, down, linalg.New(grid.Across, g.channels()*height)})
	}
	twin := make([]int, g.channels())
	for c := range twin {
		angle := c % g.Angles
		twin[c] = c - angle + (g.Angles-angle)%g.Angles
	}
	return func(ctx context.Context, features []float64, image stages.Gray) {
		image.Values(plane.Data)
		bank.magnitudes(ctx, plane, func(channel int, m linalg.Matrix) {
			for _, l := range levels {
				l.across.apply(ctx, l.lines.Slice(0, l.Across, channel*height, (channel+1)*height), m)
			}
		})
		for _, l := range levels {
			cells := linalg.Wrap(l.cells(), g.channels(), features)
			perRow := l.Across * g.channels()
			l.down.apply(ctx, linalg.Wrap(l.Down, perRow, features), linalg.Wrap(perRow, height, l.lines.Data))
			squareRoots(cells.Data)
			evenContrast(cells)
			l.blendMirror(cells.Data, twin)
			features = features[len(cells.Data):]
		}
	}
}
