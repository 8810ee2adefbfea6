package main

import (
	"context"
	"log"
	"math"
	"math/rand/v2"
	"slices"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/stages/internal/face"
)

// An example is a window's features, and the outputs that they should give. An output that is NaN may be anything.
type example struct {
	features []byte
	want     []float64
}

var free = math.NaN()

// trainer learns a model's parts in the order of their use. Each learns from the windows that those before it pass on.
type trainer struct {
	source
	unseen source // for calibration alone
	effort float64
	model  *face.Model
	rounds uint64 // of collecting so far; each has its own random numbers
}

// A desk is where one goroutine makes examples from one shot at a time.
type desk struct {
	face.Finder
	dice
	shot     shot
	cells    face.Cells
	examples []example
}

// collect takes shots, and returns the examples that study makes of them. They do not depend on the number of workers.
func (t *trainer) collect(ctx context.Context, shots int, take func(dice) shot, study func(*desk)) []example {
	t.rounds++
	made := make([][]example, int(math.Ceil(t.effort*float64(shots))))
	newDesk := func() *desk { return &desk{Finder: face.Finder{Model: t.model}} }
	// The only possible error is the context's, which the learning that follows reports.
	_ = parallel.ForWith(ctx, len(made), newDesk, func(d *desk, i int) error {
		d.dice = dice{rand.New(rand.NewPCG(t.rounds, uint64(i)*0x9e3779b97f4a7c15))}
		d.shot, d.examples = take(d.dice), nil
		d.Picture.Reset(d.shot.plane)
		study(d)
		made[i] = d.examples
		return nil
	})
	return slices.Concat(made...)
}

// anything returns a shot to look for false faces in.
func (t *trainer) anything(d dice) shot {
	if d.chance(0.3) {
		return t.portrait(d)
	}
	return t.faceless(d)
}

// add makes an example of a window, seen as so many cells across.
func (d *desk) add(window face.Pose, cells int, want ...float64) {
	d.examples = append(d.examples, example{slices.Clone(d.cells.Window(&d.Picture, window, cells)), want})
}

// addScanned makes an example of an upright window as the scan sees it, among neighbouring cells.
func (d *desk) addScanned(window face.Pose, want ...float64) {
	const padded = face.ScanCells + 2
	d.cells.Window(&d.Picture, window.Move(face.Pose{A: float64(padded) / face.ScanCells}), padded)
	d.examples = append(d.examples, example{d.cells.Part(nil, 1, 1, face.ScanCells), want})
}

// correction returns the outputs that would move a window onto the shot's face.
func (d *desk) correction(window face.Pose) []float64 {
	move := window.To(d.shot.truth.Pose)
	return []float64{move.X / face.MoveUnit, move.Y / face.MoveUnit, (move.A - 1) / face.MoveUnit, move.B / face.MoveUnit}
}

// learnScan starts from random windows, and then twice adds those that the scan so far mistakes for faces.
func (t *trainer) learnScan(ctx context.Context) error {
	examples := t.collect(ctx, 4000, t.portrait, func(d *desk) {
		for range 3 {
			for i, tilt := range face.Tilts {
				want := []float64{free, free, free}
				want[i] = 1
				d.addScanned(d.shot.truth.Move(d.move(0.035, 0.07, 0.14)).Move(face.Pose{A: tilt.A, B: -tilt.B}), want...)
			}
		}
	})
	for round := range 3 {
		examples = append(examples, t.collect(ctx, 1200, t.anything, func(d *desk) {
			var windows []face.Candidate
			if round == 0 {
				for range 20 {
					windows = append(windows, face.Candidate{Pose: face.Pose{
						X: d.between(0, float64(d.shot.Width)), Y: d.between(0, float64(d.shot.Height)),
						A: d.between(0.15, 1) * float64(d.shot.Width),
					}})
				}
			} else {
				windows = d.Scan(1.5, 0.15, 30)
			}
			for _, w := range windows {
				if d.shot.misses(w.Pose) {
					d.addScanned(face.Pose{X: w.X, Y: w.Y, A: w.Size()}, 0, 0, 0)
				}
			}
		})...)
		log.Printf("the scan learns from %d windows", len(examples))
		var err error
		if t.model.Scan, err = learnLogistic(ctx, examples); err != nil {
			return err
		}
	}
	return nil
}

func (d *desk) addFace(window face.Pose) {
	d.add(window, face.JudgeCells, append([]float64{1}, d.correction(window)...)...)
}

func (d *desk) addIfFalse(window face.Pose) {
	if d.shot.misses(window) {
		d.add(window, face.JudgeCells, 0, free, free, free, free)
	}
}

func (t *trainer) learnRough(ctx context.Context) (err error) {
	examples := t.collect(ctx, 10000, t.portrait, func(d *desk) {
		for range 8 {
			d.addFace(d.shot.truth.Move(d.move(0.06, 0.14, 0.22)))
		}
	})
	examples = append(examples, t.collect(ctx, 4000, t.anything, func(d *desk) {
		for _, pass := range face.Passes {
			for _, c := range d.Scan(pass.Largest, pass.Smallest, 14) {
				d.addIfFalse(c.Pose)
			}
		}
	})...)
	log.Printf("the rough judge learns from %d windows", len(examples))
	t.model.Rough, err = learnJudge(ctx, examples)
	return err
}

// learnClose takes each false face both before and after a further move, because the close judge sees its own work.
func (t *trainer) learnClose(ctx context.Context) (err error) {
	examples := t.collect(ctx, 10000, t.portrait, func(d *desk) {
		for range 6 {
			d.addFace(d.shot.truth.Move(d.move(0.03, 0.06, 0.09)))
		}
	})
	examples = append(examples, t.collect(ctx, 6000, t.anything, func(d *desk) {
		for _, pass := range face.Passes {
			for _, c := range d.Shortlist(pass) {
				d.addIfFalse(c.Pose)
				d.addIfFalse(d.Judge(&t.model.Rough, c.Pose).Pose)
			}
		}
	})...)
	log.Printf("the close judge learns from %d windows", len(examples))
	t.model.Close, err = learnJudge(ctx, examples)
	return err
}

// learnRefiners gives each refiner smaller errors to mend than the last.
func (t *trainer) learnRefiners(ctx context.Context) error {
	t.model.Refiners = nil
	for _, spread := range []float64{0.03, 0.018} {
		examples := t.collect(ctx, 8000, t.portrait, func(d *desk) {
			for range 4 {
				window := d.shot.truth.Move(d.move(spread, 1.7*spread, 2.3*spread))
				truth := d.shot.truth
				d.add(window, face.RefinerCells, append(d.correction(window), truth.Yaw, truth.Pitch, truth.Stretch)...)
			}
		})
		log.Printf("a refiner learns from %d windows", len(examples))
		refiner, err := learnRidge(ctx, examples)
		if err != nil {
			return err
		}
		t.model.Refiners = append(t.model.Refiners, refiner)
	}
	return nil
}

// calibrate scales and shifts the close judge's score so that it is the log odds of a face (Platt's method),
// where half of the pictures show one. It uses the whole finder, on pictures that no other part has learned from.
func (t *trainer) calibrate(ctx context.Context) error {
	either := func(d dice) shot {
		if d.chance(0.5) {
			return t.unseen.portrait(d)
		}
		return t.unseen.faceless(d)
	}
	results := t.collect(ctx, 2500, either, func(d *desk) {
		_, score, _ := d.Find()
		d.examples = []example{{want: []float64{score, min(d.shot.truth.Size(), 1)}}} // the size is 0 without a face
	})
	slope, shift := 1.0, 0.0
	for range 1000 {
		for _, r := range results {
			score, isFace := r.want[0], r.want[1]
			miss := 4 * (isFace - face.Chance(slope*score+shift)) / float64(len(results))
			slope, shift = slope+miss*score/10, shift+miss
		}
	}
	log.Printf("the log odds are %.2f times the close judge's score, %+.2f", slope, shift)
	judge := &t.model.Close
	for i := range judge.Weights {
		judge.Weights[i][0] *= slope
	}
	judge.Biases[0] = slope*judge.Biases[0] + shift
	return ctx.Err()
}
