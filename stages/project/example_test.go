package project_test

import (
	"context"
	"fmt"
	"log"

	"example.com/runpipe/stages"
	"example.com/runpipe/stages/project"
)

// A basis is learned from the first two images, and then applied to the third.
func Example() {
	ctx, size := context.Background(), stages.Size{Width: 2, Height: 2}
	x := stages.FromImages(stages.ImageList{
		{Size: size, Max: 10, Pix: []byte{9, 6, 4, 8}},
		{Size: size, Max: 10, Pix: []byte{9, 2, 6, 4}},
		{Size: size, Max: 10, Pix: []byte{8, 5, 3, 7}},
	})
	chains, err := project.Parse("meansvd:k=2")
	if err != nil {
		log.Fatal(err)
	}
	train := project.Training{Rows: []int{0, 1}, Classes: 2}
	basis, err := project.Learn(ctx, chains[0][0], x, train)
	if err != nil {
		log.Fatal(err)
	}
	features, err := basis.Apply(ctx, x, train.Rows, []int{2})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f\n", features.Row(0))
	// Output: [1.14 0.23 -0.07 0.35]
}
