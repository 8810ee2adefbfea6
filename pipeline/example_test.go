package pipeline_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"example.com/runpipe/pipeline"
)

// writeShades writes a dataset of two "people", each a shade of grey, as 2x2 images.
func writeShades() (dir string) {
	dir, err := os.MkdirTemp("", "example")
	for person, shade := range map[string]int{"dark": 40, "light": 200} {
		err = errors.Join(err, os.MkdirAll(filepath.Join(dir, "faces", person), 0o700))
		for n := range 4 {
			image := fmt.Appendf(nil, "P2 2 2 255 %d %d %d %d\n", shade+n, shade-n, shade+n*n, shade)
			err = errors.Join(err, os.WriteFile(filepath.Join(dir, "faces", person, fmt.Sprint(n, ".pgm")), image, 0o600))
		}
	}
	if err != nil {
		log.Fatal(err)
	}
	return dir
}

func ExampleRun() {
	dir := writeShades()
	defer os.RemoveAll(dir)

	experiment := pipeline.Experiment{
		Dataset:   filepath.Join(dir, "faces"),
		Project:   []string{"meansvd:k=1,2"},
		Fit:       []string{"nearest"},
		Split:     []string{"kfold:n=2"},
		Artifacts: filepath.Join(dir, "artifacts"),
	}
	for range 2 {
		results, err := pipeline.Run(context.Background(), experiment)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println("tables computed:", results.Stages.Project.Computed)
		for _, cell := range results.Cells {
			fmt.Println(cell.Project, cell.Correct, "of", cell.Tested)
		}
	}
	// Output:
	// tables computed: 4
	// meansvd:k=1 8 of 8
	// meansvd:k=2 8 of 8
	// tables computed: 0
	// meansvd:k=1 8 of 8
	// meansvd:k=2 8 of 8
}

func ExampleTrain() {
	dir := writeShades()
	defer os.RemoveAll(dir)

	ctx := context.Background()
	model, err := pipeline.Train(ctx, pipeline.Experiment{
		Dataset: filepath.Join(dir, "faces"), Project: []string{"pixels"}, Artifacts: filepath.Join(dir, "artifacts"),
	}, 0)
	if err != nil {
		log.Fatal(err)
	}
	answers, err := model.Predict(ctx, []string{filepath.Join(dir, "faces", "light", "0.pgm")}, 1)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(*answers.Predictions[0].Label)
	// Output: light
}
