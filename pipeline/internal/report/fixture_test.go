package report

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"example.com/runpipe/pipeline/result"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load/synth"
	"example.com/runpipe/stages/score"
)

var faces = synth.Options{Size: stages.Size{Width: 92, Height: 112}}

// newRun returns a run with no cells on people who have ten images each.
func newRun(people int) *Run {
	index := new(stages.Index)
	for class := range people {
		index.Classes = append(index.Classes, fmt.Sprintf("p%d", class))
		for n := range 10 {
			index.Twins, index.Labels = append(index.Twins, index.Len()), append(index.Labels, class)
			index.Paths = append(index.Paths, fmt.Sprintf("p%d/%d.pgm", class, n))
		}
	}
	return &Run{Dataset: "faces", Index: index, Size: faces.Size, Curves: map[int]*score.CurveSet{}, Command: "runpipe run experiment.toml"}
}

// addScored adds a cell whose scores are unit noise, with the right person's raised by skill.
func addScored(t testing.TB, run *Run, split, fit string, skill float64) {
	t.Helper()
	specs, err := score.Parse(split)
	if err != nil {
		t.Fatal(err)
	}
	partition, err := score.Split(specs[0], run.Index, score.Options{})
	if err != nil {
		t.Fatal(err)
	}
	noise := rand.New(rand.NewPCG(1, uint64(len(run.Cells))))
	var outcomes []*score.Outcome
	for _, fold := range partition.Folds {
		present, _ := score.Classes(run.Index, fold.Train)
		truth, scores := make([]int, len(fold.Test)), stages.NewMatrix(len(fold.Test), len(present))
		for i, row := range fold.Test {
			truth[i] = run.Index.Labels[row]
			for j, class := range present {
				scores.Set(i, j, noise.NormFloat64())
				if class == truth[i] {
					scores.Row(i)[j] += skill
				}
			}
		}
		tally := score.NewTally(truth, present)
		tally.Add(0, scores, scores)
		outcomes = append(outcomes, tally.Outcome())
	}
	r := result.Result{
		Cell:    result.Cell{Size: "92x112", Split: split, Project: "meansvd:k=7", Fit: fit},
		Summary: score.Summarize(run.Index, partition.Folds, outcomes), Verdict: result.Top,
	}
	r.NoBetterThanGuessing = !r.BeatsGuessing()
	// The tests add each split's best cell first.
	if top := slices.IndexFunc(run.Cells, func(c result.Result) bool { return c.Split == split }); top >= 0 {
		p, _ := score.Compare(run.Cells[top].Summary, r.Summary)
		r.PValue, r.Verdict = &p, score.Verdict(p, 1)
	}
	run.Curves[len(run.Cells)] = score.Curves(run.Index, partition.Folds, outcomes)
	add(run, r)
}

func add(run *Run, r result.Result, settings ...Setting) {
	run.Cells = append(run.Cells, r)
	run.Settings = append(run.Settings, settings)
}

// addGrid adds lda at each k and dims. Accuracy peaks at k = 5 and rises with dims.
func addGrid(run *Run, ks, dims int) {
	for k := 1; k <= ks; k++ {
		for d := 1; d <= dims; d++ {
			accuracy := 0.9 * float64(d) / float64(d+2) / (1 + float64((k-5)*(k-5))/50)
			cell := result.Cell{
				Size: "92x112", Split: "kfold:n=5", Project: fmt.Sprintf("meansvd:k=%d", k), Fit: fmt.Sprintf("lda:dims=%d", d),
			}
			add(run, result.Result{Cell: cell, Summary: &score.Summary{Accuracy: accuracy, Low: 0.96 * accuracy, High: 1.04 * accuracy}},
				Setting{"meansvd k", strconv.Itoa(k)}, Setting{"lda dims", strconv.Itoa(d)}, Setting{"lda rule", "sample"})
		}
	}
}

func addPictures(run *Run) {
	face := func(row int) Face { return Face{row, synth.Face(faces, row/10, row%10)} }
	values := func(rows int) stages.Matrix {
		m := stages.NewMatrix(rows, faces.Size.Pixels())
		for i := range rows {
			face(i).Image.Values(m.Row(i))
		}
		return m
	}
	run.Pictures = &Pictures{Size: faces.Size, Mean: values(1).Data, Basis: values(MaxPictures + 1), Discriminants: values(MaxPictures)}
	for _, m := range run.Curves[0].Mistakes {
		run.Pictures.Mistakes = append(run.Pictures.Mistakes, Mistake{face(m.Row), face(10 * m.Predicted), face(m.Row / 10 * 10), m.Rank})
	}
}

// usualRun is like a run on the default settings.
func usualRun(t testing.TB) *Run {
	run := newRun(40)
	addScored(t, run, "kfold:n=5", "lda", 4.2)
	addScored(t, run, "kfold:n=5", "flmc", 3.2)
	addPictures(run)
	return run
}

// fullRun has something for every section.
func fullRun(t testing.TB) *Run {
	run := usualRun(t)
	addScored(t, run, "openset", "lda", 4)
	addGrid(run, 10, 39)
	add(run, result.Result{Cell: result.Cell{Split: "kfold:n=5", Project: "pixels", Fit: "lda:shrink=0"}, Error: "the scatter is singular"})
	lda, flmc := result.Choice{Cell: run.Cells[0].Cell}, result.Choice{Cell: run.Cells[1].Cell}
	run.Selected = []*result.Selection{{Split: "kfold:n=5", Summary: run.Cells[1].Summary, Choices: []result.Choice{flmc, lda, lda, lda}}}
	run.Twins = []score.Twin{{Test: 3, Train: 4}, {Fold: 1, Test: 3, Train: 4}}
	run.Notes = []string{"a note"}
	return run
}

func render(t testing.TB, run *Run) map[string][]byte {
	t.Helper()
	files, err := Render(t.Context(), run)
	if err != nil {
		t.Fatal(err)
	}
	return files
}
