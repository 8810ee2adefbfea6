package stages_test

import (
	"context"
	"fmt"
	"log"

	"example.com/runpipe/stages"
)

func ExampleFeatures_Dot() {
	size := stages.Size{Width: 2, Height: 2}
	x := stages.FromImages(stages.ImageList{
		{Size: size, Max: 255, Pix: []byte{255, 255, 0, 0}},
		{Size: size, Max: 255, Pix: []byte{255, 51, 51, 255}},
	})
	all, gram := stages.Span(0, 2), stages.NewMatrix(2, 2)
	if err := x.Dot(context.Background(), all, all, gram); err != nil {
		log.Fatal(err)
	}
	fmt.Println(gram.Row(0))
	fmt.Println(gram.Row(1))
	// Output:
	// [2 1.2]
	// [1.2 2.08]
}
