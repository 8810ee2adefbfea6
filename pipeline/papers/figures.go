package papers

import (
	"fmt"
	"image"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/pipeline"
	"example.com/runpipe/pipeline/internal/chart"
	"example.com/runpipe/pipeline/study"
)

// figures returns the papers' own figures.
func (m *measurements) figures() []study.Figure {
	figure := func(path string, lines chart.Lines) study.Figure {
		return study.Figure{Path: path, Caption: lines.Title + ".", Group: "The papers' figures", Lines: lines}
	}
	return []study.Figure{
		figure("svd-dimensions", m.byDimensions()), figure("flmc-sizes", m.bySize()),
		figure("flmc-eta", m.byEta(fullSize)), figure("flmc-eta-6x7", m.byEta(smallestSize)), figure("msd-criterion", m.criterionByC()),
	}
}

var accuracyAxis = chart.Axis{Label: "accuracy", Percent: true}

// curve is the accuracy at x = first, ..., last, where there is one.
func curve(name string, first, last int, at func(x int) pipeline.Result) chart.Series {
	s := chart.Series{Name: name}
	for x := first; x <= last; x++ {
		if r := at(x); r.Summary != nil {
			s.X, s.Y = append(s.X, float64(x)), append(s.Y, r.Accuracy)
		}
	}
	return s
}

func (m *measurements) byDimensions() chart.Lines {
	f := chart.Lines{Title: "Accuracy against the number of features", X: chart.Axis{Label: "features"}, Y: accuracyAxis, Marks: true}
	for _, sweep := range sweeps {
		f.Series = append(f.Series, curve(sweep.name, 1, len(m.cells[svdLDA]), func(n int) pipeline.Result {
			return m.withFeatures(sweep.experiment, n)
		}))
	}
	return f
}

func (m *measurements) swappedFaces() chart.Pictures {
	f := chart.Pictures{Title: "Two faces, and each rebuilt with the other's singular values"}
	for i, caption := range []string{"A", "B", "A with B's S", "B with A's S"} {
		g := m.Swap.Pictures[i]
		face := &image.Gray{Pix: g.Pix, Stride: g.Width, Rect: image.Rect(0, 0, g.Width, g.Height)}
		f.Items = append(f.Items, chart.Picture{Caption: caption, Image: face})
	}
	return f
}

// rivals are the methods that the FLMC paper compares.
var rivals = []struct{ name, experiment, fit string }{
	{"FLMC, eta=0.1", margins, paperFLMC},
	{"linear SVM", margins, linearSVM},
	{"Gaussian SVM", margins, gaussianSVM},
	{"Fisherfaces", fisherBySize, plainLDA},
}

func (m *measurements) bySize() chart.Lines {
	sizes := m.sizes()
	f := chart.Lines{Title: "Accuracy against image size", X: chart.Axis{Label: "image size", Names: sizes}, Y: accuracyAxis, Marks: true}
	for _, rival := range rivals {
		f.Series = append(f.Series, curve(rival.name, 0, len(sizes)-1, func(i int) pipeline.Result {
			return m.cell(rival.experiment, sizes[i], rival.fit)
		}))
	}
	return f
}

// byEta draws FLMC at one size against the level lines of its rivals.
func (m *measurements) byEta(size string) chart.Lines {
	etas := m.etas()
	x := chart.Axis{Label: "eta, at " + size, Names: etas}
	f := chart.Lines{Title: "Accuracy against eta at " + size, X: x, Y: accuracyAxis, Marks: true}
	f.Series = append(f.Series, curve("FLMC", 0, len(etas)-1, func(i int) pipeline.Result {
		return m.cell(margins, size, etaPrefix+etas[i])
	}))
	for _, rival := range rivals[1:] {
		level := curve(rival.name, 0, len(etas)-1, func(int) pipeline.Result { return m.cell(rival.experiment, size, rival.fit) })
		level.Level = true
		f.Series = append(f.Series, level)
	}
	return f
}

func (m *measurements) criterionByC() chart.Lines {
	f := chart.Lines{
		Title: "The scatter difference criterion of the first two people",
		X:     chart.Axis{Label: "c", Scale: chart.Log}, Y: chart.Axis{Label: "F(c) / F(0)", Min: -0.5, Max: 1},
	}
	for _, c := range m.Criteria {
		relative := slice.Map(c.F[1:], func(value float64) float64 { return value / c.F[0] })
		s := chart.Series{Name: fmt.Sprintf("%s: Sw is singular", c.Size), X: c.C[1:], Y: relative}
		if c.Fisher > 0 {
			s.Name = fmt.Sprintf("%s: Sw is regular, and Fisher's ratio is %.3g", c.Size, c.Fisher)
		}
		f.Series = append(f.Series, s)
	}
	return f
}
