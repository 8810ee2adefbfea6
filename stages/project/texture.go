package project

import (
	"context"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/texture"
)

var lbp = textureMethod(
	stages.Description{
		Name: "lbp", Help: "histograms of uniform local binary patterns, on a grid of cells", Version: 1,
		Keys: append(gridKeys("6", "8"),
			stages.Key{
				Name: "radius", Help: "the distance from a pixel to its 8 neighbours, in pixels",
				Kind: stages.Int, Default: "3", Min: 1, Max: 64,
			},
		),
	},
	func(s stages.Spec) descriptor { return texture.LBP{Radius: s.Int("radius"), Grid: gridOf(s)} },
)

var gabor = textureMethod(
	stages.Description{
		Name: "gabor", Help: "the strength of stripes at several wavelengths and angles, on a grid of cells", Version: 1,
		Keys: append(gridKeys("12", "15"),
			stages.Key{Name: "wavelength", Help: "the shortest wavelength, in pixels", Kind: stages.Float, Default: "3", Min: 2, Max: 64},
			stages.Key{
				Name: "scales", Help: "how many wavelengths, each 1.5 times the last",
				Kind: stages.Int, Default: "5", Min: 1, Max: 8,
			},
			stages.Key{Name: "angles", Help: "how many directions", Kind: stages.Int, Default: "8", Min: 1, Max: 16},
			stages.Key{
				Name: "levels", Help: "how many grids, each with half the last one's cells each way",
				Kind: stages.Int, Default: "1", Min: 1, Max: 7,
			},
		),
	},
	func(s stages.Spec) descriptor {
		return texture.Gabor{
			Wavelength: s.Float("wavelength"), Scales: s.Int("scales"), Angles: s.Int("angles"), Levels: s.Int("levels"), Grid: gridOf(s),
		}
	},
)

func gridKeys(across, down string) []stages.Key {
	return []stages.Key{
		{Name: "across", Help: "the cells from left to right", Kind: stages.Int, Default: across, Min: 1, Max: 64},
		{Name: "down", Help: "the cells from top to bottom", Kind: stages.Int, Default: down, Min: 1, Max: 64},
		{
			Name: "mirror", Help: "the share of the mirror image's features to blend in; at 0.5 left and right are alike",
			Kind: stages.Float, Default: "0", Max: 0.5,
		},
	}
}

func gridOf(s stages.Spec) texture.Grid {
	return texture.Grid{Across: s.Int("across"), Down: s.Int("down"), Mirror: s.Float("mirror")}
}

// descriptor makes features from one image alone.
type descriptor interface {
	Columns() int
	Extractor(size stages.Size) texture.Extractor
}

func textureMethod(description stages.Description, descriptorOf func(stages.Spec) descriptor) Method {
	return Method{
		Description: description,
		Columns:     func(s stages.Spec, _ Shape) int { return descriptorOf(s).Columns() },
		Apply: func(ctx context.Context, b *Basis, x *stages.Features, _, rows []int) (stages.Matrix, error) {
			return extractAll(ctx, descriptorOf(b.Spec), x.Images(), rows)
		},
	}
}

func extractAll(ctx context.Context, d descriptor, images stages.Images, rows []int) (stages.Matrix, error) {
	type worker struct {
		extract texture.Extractor
		buf     []byte
	}
	newWorker := func() *worker { return &worker{extract: d.Extractor(images.Size())} }
	features := stages.NewMatrix(len(rows), d.Columns())
	return features, parallel.ForWith(ctx, len(rows), newWorker, func(w *worker, i int) error {
		g, err := images.Read(rows[i], &w.buf)
		if err == nil {
			w.extract(ctx, features.Row(i), g)
		}
		return err
	})
}
