package project_test

import (
	"context"
	"fmt"
	"log"

	"example.com/runpipe/stages"
	"example.com/runpipe/stages/project"
)

// A projection from outside the module: the brightness of each row of pixels. It learns nothing, so it has no Learn.
var rowSums = project.Method{
	Description: stages.Description{Name: "rowsums", Help: "the sum of each row of pixels", Version: 1},
	Columns:     func(_ stages.Spec, shape project.Shape) int { return shape.Size.Height },
	Apply: func(ctx context.Context, _ *project.Basis, x *stages.Features, _, rows []int) (stages.Matrix, error) {
		pixels, err := x.Gather(ctx, rows)
		size := x.Images().Size()
		sums := stages.NewMatrix(len(rows), size.Height)
		for i := range rows {
			for p, v := range pixels.Row(i) {
				sums.Row(i)[p/size.Width] += v
			}
		}
		return sums, err
	},
}

func init() { project.Register(rowSums) }

func ExampleRegister() {
	chains, err := project.Parse("rowsums")
	if err != nil {
		log.Fatal(err)
	}
	x := stages.FromImages(stages.ImageList{{Size: stages.Size{Width: 2, Height: 2}, Max: 4, Pix: []byte{1, 2, 4, 4}}})
	result := project.LearnAll(context.Background(), chains[0], x, project.Training{}, []int{0})[0]
	fmt.Println(result.Features.Data, result.Err)
	// Output: [0.75 2] <nil>
}
