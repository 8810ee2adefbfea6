package model_test

import (
	"context"
	"fmt"
	"log"
	"path/filepath"

	"example.com/runpipe/pipeline/model"
)

func Example() {
	m, err := model.Open("testdata/format1/lda.model") // it knows synthetic-1 to synthetic-6
	if err != nil {
		log.Fatal(err)
	}
	images := []string{"testdata/format1/probes/synthetic-1.pgm", "testdata/format1/probes/synthetic-8.pgm"}
	answers, err := m.Predict(context.Background(), images, 1)
	if err != nil {
		log.Fatal(err)
	}
	for _, p := range answers.Predictions {
		name := "a stranger"
		if p.Label != nil {
			name = *p.Label
		}
		fmt.Println(filepath.Base(p.Path), "is", name)
	}
	// Output:
	// synthetic-1.pgm is synthetic-1
	// synthetic-8.pgm is a stranger
}
