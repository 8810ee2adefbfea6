package pipeline_test

import (
	"bytes"
	"image"
	"image/jpeg"
	"os"
	"path/filepath"
	"testing"

	"example.com/runpipe/pipeline"
	"example.com/runpipe/pipeline/model"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load/synth"
)

func TestRunAndModelAgreeOnWhichTestImagesAreCopies(t *testing.T) {
	t.Parallel()
	const people, trained = 4, 3
	dir, drawn := t.TempDir(), synth.Options{Size: stages.Size{Width: 64, Height: 80}, Seed: 1}
	save := func(role, name string, person, shot, trim, quality int) {
		g := synth.Face(drawn, person, shot)
		whole := &image.Gray{Pix: g.Pix, Stride: g.Width, Rect: image.Rect(0, 0, g.Width, g.Height)}
		var file bytes.Buffer
		if err := jpeg.Encode(&file, whole.SubImage(whole.Rect.Inset(trim)), &jpeg.Options{Quality: quality}); err != nil {
			t.Fatal(err)
		}
		folder := filepath.Join(dir, role, synth.ClassName(person))
		if err := os.MkdirAll(folder, 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(folder, name+".jpg"), file.Bytes(), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for person := range people {
		for shot, name := range [trained]string{"a", "b", "c"} {
			save("train", name, person, shot, 0, 95)
		}
		save("test", "saved", person, 0, 0, 70)
		save("test", "trimmed", person, 1, 3, 95)
		save("test", "new", person, trained, 0, 95)
	}
	e := experimentOf(t, dir, "--size 16x20 --fit lda")
	if tested := mustRun(t, e).Cells[0].Tested; tested != people {
		t.Errorf("the run tested %d images, want %d", tested, people)
	}
	check := func(e pipeline.Experiment, knowsCopies bool) {
		t.Helper()
		m, in, rows := trainAndReopen(t, e, 0), model.Input{Paths: []string{filepath.Join(dir, "test")}}, 0
		answers, err := m.Predict(t.Context(), in.Paths, 1)
		if err != nil {
			t.Fatal(err)
		}
		_, err = m.CoordinatesEach(t.Context(), in, func(c *model.Coordinates) error {
			for i, path := range c.Paths {
				want := knowsCopies && filepath.Base(path) != "new.jpg"
				if predicted := answers.Predictions[rows].Seen; c.Seen[i] != want || predicted != want {
					t.Errorf("%s: seen is %v in an export and %v in a prediction, want %v", path, c.Seen[i], predicted, want)
				}
				rows++
			}
			return nil
		})
		if err != nil || rows != 3*people {
			t.Errorf("got %d rows, and the error %v", rows, err)
		}
	}
	check(e, true)
	e.KeepDuplicates = true
	check(e, false)
}
