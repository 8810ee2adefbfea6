package load_test

import (
	"context"
	"fmt"
	"log"

	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load"
)

func Example() {
	dataset, images, err := load.Load(context.Background(), "testdata/tiny", load.Options{}, stages.Size{Width: 2, Height: 1})
	if err != nil {
		log.Fatal(err)
	}
	index := dataset.Index
	var buf []byte
	for row, path := range index.Paths {
		image, err := images.Read(row, &buf)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s %s %d\n", path, index.Classes[index.Labels[row]], image.Pix)
	}
	fmt.Println(dataset.Skipped)
	// Output:
	// a/2.pgm a [5 25]
	// a/10.pgm a [5 9]
	// b/1.pgm b [255 1]
	// [{README not an image}]
}
