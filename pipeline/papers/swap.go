package papers

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/score"
)

// maxSwapped bounds the test images that are rebuilt. More are thinned evenly.
const maxSwapped = 400

// swap is what becomes of test images U S V' that are rebuilt with the S of another person's image.
type swap struct {
	// Of the Faces, so many lie nearest a training image of the owner of U and V, and of the owner of S.
	Faces, ByVectors, ByValues int
	// Pictures is two faces, and then each with the other's singular values.
	Pictures []stages.Gray
}

// decomposed is an image as U S V', with the vectors as rows.
type decomposed struct {
	u, v stages.Matrix
	s    []float64
}

// rebuild writes the image's pixels, had it the singular values s.
func (d decomposed) rebuild(ctx context.Context, pixels, s []float64) {
	scaled := d.v.Clone()
	for i, value := range s {
		floats.Scale(value, scaled.Row(i))
	}
	linalg.MulAtB(ctx, linalg.Wrap(d.u.Cols, d.v.Cols, pixels), d.u, scaled)
}

// swapSingularValues gives each test image the singular values of the image in the same place among the next person's.
// It leaves out an open set's strangers, whom no training image shows.
func swapSingularValues(ctx context.Context, s sample) (swap, error) {
	known, _ := score.Classes(s.Index, s.Train)
	probes := slice.Filter(s.Test, func(row int) bool { return slices.Contains(known, s.Index.Labels[row]) })
	rows := slice.Spaced(probes, maxSwapped)
	slices.Sort(rows) // This also sorts them by person.
	owners := slice.Pick(s.Index.Labels, rows)
	if len(owners) == 0 || owners[0] == owners[len(owners)-1] {
		return swap{}, nil
	}
	faces, err := s.Pixels.Gather(ctx, rows)
	if err != nil {
		return swap{}, err
	}
	size, parts := s.Pixels.Images().Size(), make([]decomposed, len(rows))
	err = parallel.For(ctx, len(rows), func(i int) (err error) {
		parts[i].u, parts[i].s, parts[i].v, err = linalg.SVD(ctx, linalg.Wrap(size.Height, size.Width, faces.Row(i)), size.Width)
		return err
	})
	if err != nil {
		return swap{}, err
	}
	err = parallel.For(ctx, len(rows), func(i int) error {
		parts[i].rebuild(ctx, faces.Row(i), parts[donor(owners, i)].s)
		return nil
	})
	if err != nil {
		return swap{}, err
	}
	named, err := nearestPeople(ctx, s, faces)
	if err != nil {
		return swap{}, err
	}
	found := swap{Faces: len(rows)}
	for i, person := range named {
		switch person {
		case owners[i]:
			found.ByVectors++
		case owners[donor(owners, i)]:
			found.ByValues++
		}
	}
	a, b := parts[0], parts[donor(owners, 0)]
	found.Pictures = []stages.Gray{a.picture(ctx, a.s), b.picture(ctx, b.s), a.picture(ctx, b.s), b.picture(ctx, a.s)}
	return found, nil
}

// donor returns the place that lends to place i. The owners are sorted, and the first follows the last.
func donor(owners []int, i int) int {
	span := func(owner int) (first, end int) {
		first, _ = slices.BinarySearch(owners, owner)
		end, _ = slices.BinarySearch(owners, owner+1)
		return first, end
	}
	first, end := span(owners[i])
	next, nextEnd := span(owners[end%len(owners)])
	return next + (i-first)%(nextEnd-next)
}

// picture rebuilds the image with the singular values s, clipped to black and white.
func (d decomposed) picture(ctx context.Context, s []float64) stages.Gray {
	g := stages.NewGray(stages.Size{Width: d.v.Cols, Height: d.u.Cols}, 255)
	pixels := make([]float64, g.Pixels())
	d.rebuild(ctx, pixels, s)
	for i, value := range pixels {
		g.Pix[i] = byte(math.Round(255 * min(max(value, 0), 1)))
	}
	return g
}

// nearestPeople names the person in each face's nearest training image, reading those a batch at a time.
func nearestPeople(ctx context.Context, s sample, faces stages.Matrix) ([]int, error) {
	const batch = 128
	people, least := make([]int, faces.Rows), slices.Repeat([]float64{math.Inf(1)}, faces.Rows)
	for rows := range slices.Chunk(s.Train, batch) {
		gallery, err := s.Pixels.Gather(ctx, rows)
		if err != nil {
			return nil, err
		}
		dots := linalg.New(len(rows), faces.Rows)
		linalg.MulABt(ctx, dots, gallery, faces)
		for j, row := range rows {
			norm := linalg.Dot(gallery.Row(j), gallery.Row(j))
			for i, dot := range dots.Row(j) {
				if distance := norm - 2*dot; distance < least[i] { // squared, less the face's own squared length
					people[i], least[i] = s.Index.Labels[row], distance
				}
			}
		}
	}
	return people, nil
}
