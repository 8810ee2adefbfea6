package pipeline_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/runpipe/pipeline"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load/synth"
)

// drawFaces writes a small synthetic set, and returns its folder.
func drawFaces(t *testing.T, classes, perClass int) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "faces")
	o := synth.Options{Classes: classes, PerClass: perClass, Size: stages.Size{Width: 23, Height: 28}, Seed: 3}
	if err := synth.Write(t.Context(), dir, o, nil); err != nil {
		t.Fatal(err)
	}
	return dir
}

// writeList writes a list file of images 1 to perClass of each class, with the labels that label gives.
func writeList(t *testing.T, faces string, classes, perClass int, label func(class, n int) string) string {
	t.Helper()
	var list strings.Builder
	for class := range classes {
		for n := range perClass {
			fmt.Fprintf(&list, "%s/%d.pgm,%s\n", synth.ClassName(class), n+1, label(class, n))
		}
	}
	path := filepath.Join(faces, "list.csv")
	if err := os.WriteFile(path, []byte(list.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// With labels that mean nothing, the top row of a grid is above chance by luck alone. The nested choice must not be.
func TestSelectStaysAtChanceOnShuffledLabels(t *testing.T) {
	const classes, perClass, shuffles, chance = 4, 15, 12, 0.25
	faces := drawFaces(t, classes, perClass)
	var top, selected float64
	for seed := range uint64(shuffles) {
		order := rand.New(rand.NewPCG(seed, 0)).Perm(classes * perClass)
		list := writeList(t, faces, classes, perClass, func(class, n int) string {
			return fmt.Sprint("p", order[class*perClass+n]%classes)
		})
		const grid = "--project meansvd:k=2..6 --fit lda:dims=1..3:shrink=0.01,0.3,1:rule=sample,mean"
		results := mustRun(t, experimentOf(t, list, grid+" --select true"))
		top += slices.MaxFunc(results.Cells, func(a, b pipeline.Result) int { return a.Correct - b.Correct }).Accuracy / shuffles
		selected += results.Selected.Accuracy / shuffles
	}
	// The standard error of either mean is about 0.02.
	if top < chance+0.08 || selected > chance+0.04 || selected < chance-0.06 {
		t.Errorf("the top row averages %.3f and the nested choice %.3f, where chance is %.2f", top, selected, chance)
	}
}

// A fold's choice must be what a plain run on its training images alone would put on top.
func TestSelectChoosesFromTheTrainingImagesAlone(t *testing.T) {
	const classes, train, grid = 10, 5, "--project meansvd:k=2,4,7 --fit nearest --fit lda:dims=2,9"
	faces := drawFaces(t, classes, 8)
	nested := mustRun(t, experimentOf(t, faces, grid+" --split first:train=5 --select true"))
	training := writeList(t, faces, classes, train, func(class, _ int) string { return synth.ClassName(class) })
	inside := mustRun(t, experimentOf(t, training, grid))
	best := slices.IndexFunc(inside.Cells, func(c pipeline.Result) bool { return c.Verdict == "top" })
	choice := nested.Selected.Choices[0]
	if choice.Cell != nested.Cells[best].Cell || choice.InnerAccuracy != inside.Cells[best].Accuracy ||
		nested.Selected.Correct != nested.Cells[best].Correct {
		t.Errorf("chose %+v with %d right; want %+v at %v with %d",
			choice, nested.Selected.Correct, nested.Cells[best].Cell, inside.Cells[best].Accuracy, nested.Cells[best].Correct)
	}
}
