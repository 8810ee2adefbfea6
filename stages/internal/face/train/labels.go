package main

import (
	"context"
	"math"
	"slices"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/stages/internal/face"
)

// The photographs' own alignment is approximate, and says nothing of how a head is turned. So each photograph's head
// is adjusted until, straightened, it looks most like the same person's other photographs and their mirror images.
// That takes out what varies between one person's photographs, and leaves what varies between people.

// adjustment is the shift across and down, the log scale, the tilt, the yaw, the pitch and the stretch.
type adjustment [7]float64

// steps are the changes that the search tries. A change of one step in each costs the same.
var steps = adjustment{0.012, 0.012, 0.025, 0.03, 0.12, 0.12, 0.03}

func (a adjustment) head() face.Head {
	return face.Head{Pose: aligned.Move(poseOf(a[0], a[1], math.Exp(a[2]), a[3])), Yaw: a[4], Pitch: a[5], Stretch: a[6]}
}

// A sitter is one photograph whose head is being adjusted.
type sitter struct {
	picture face.Pyramid[uint8]
	adjustment
	looks []byte // the features of the straightened face
}

// studio straightens faces, and keeps its storage from one to the next.
type studio struct {
	cells face.Cells
	front plane
}

// looks returns the features of a straightened face. They last until the next call.
func (s *studio) looks(picture *face.Pyramid[uint8], a adjustment) []byte {
	const cells, side, share = 12, 54, 0.85
	s.front.Resize(side, side)
	picture.Straighten(s.front, a.head(), face.Pose{Y: -0.03, A: share / (4 * cells)})
	return s.cells.Window(&face.Pyramid[uint8]{Plane: s.front}, face.Pose{X: side / 2, Y: side / 2, A: 4 * cells}, cells)
}

// label finds the head in each of the people's photographs.
func label(ctx context.Context, people [][]plane) ([]shot, error) {
	shots := make([][]shot, len(people))
	err := parallel.ForWith(ctx, len(people), func() *studio { return new(studio) }, func(s *studio, i int) error {
		shots[i] = s.labelPerson(people[i])
		return nil
	})
	return slices.Concat(shots...), err
}

func (s *studio) labelPerson(photos []plane) (shots []shot) {
	sitters := make([]sitter, len(photos))
	for i, photo := range photos {
		sitters[i].picture.Reset(photo)
		sitters[i].looks = slices.Clone(s.looks(&sitters[i].picture, adjustment{}))
	}
	for _, stride := range []float64{1.5, 1, 1, 0.5} {
		for i := range sitters {
			s.adjust(&sitters[i], meanLooks(sitters, i), stride)
		}
	}
	for i, photo := range photos {
		shots = append(shots, shot{photo, sitters[i].head()})
	}
	return shots
}

// meanLooks returns the mean features of the sitters and of their mirror images, but for one sitter's own.
func meanLooks(sitters []sitter, own int) []float64 {
	mean := make([]float64, len(sitters[own].looks))
	for i, other := range sitters {
		for j, v := range other.looks {
			mean[face.Mirrored(j, 12)] += float64(v) / float64(2*len(sitters)-1)
			if i != own {
				mean[j] += float64(v) / float64(2*len(sitters)-1)
			}
		}
	}
	return mean
}

// adjust tries a stride in each direction in turn, and takes those that bring the sitter's looks nearer to the mean.
func (s *studio) adjust(who *sitter, mean []float64, stride float64) {
	cost := func(looks []byte, a adjustment) (distance float64) {
		for j, v := range looks {
			distance += (float64(v) - mean[j]) * (float64(v) - mean[j])
		}
		penalty := 1.0
		for k := range a {
			penalty += 0.002 * (a[k] / steps[k]) * (a[k] / steps[k])
		}
		return distance * penalty
	}
	least := cost(who.looks, who.adjustment)
	for k := range slices.Backward(steps[:]) {
		for _, sign := range []float64{1, -1} {
			tried := who.adjustment
			tried[k] += sign * stride * steps[k]
			looks := s.looks(&who.picture, tried)
			if c := cost(looks, tried); c < least {
				least, who.adjustment = c, tried
				copy(who.looks, looks)
				break
			}
		}
	}
}
