package fit_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit"
)

// A method from outside the module that only learns a space: each feature in units of its standard deviation.
// The package does the rest, which is to search the space, enrol people in it, score pairs and save the model.
var standardised = fit.Method{
	Description: stages.Description{
		Name: "standardised", Help: "the nearest class, with every feature at one spread", Version: 1,
		Keys: fit.SearchKeys("euclidean"),
	},
	Fit: func(ctx context.Context, _ stages.Spec, p *fit.Problem) (*fit.Model, error) {
		rows, err := p.Features.Gather(ctx, p.Train)
		columns, scales := rows.Transposed(), stages.NewMatrix(1, rows.Cols)
		for j := range columns.Rows {
			if deviation := stat.StdDev(columns.Row(j), nil); deviation > 1e-9 {
				scales.Data[j] = 1 / deviation
			}
		}
		return &fit.Model{Weights: stages.Weights{"scales": scales}}, err
	},
	Dims: func(m *fit.Model, _ stages.Spec) int { return m.Columns() },
	Embed: func(ctx context.Context, m *fit.Model, p *fit.Problem, rows []int, _ int) (stages.Matrix, error) {
		points, err := p.Features.Gather(ctx, rows)
		for i := range points.Rows {
			floats.Mul(points.Row(i), m.Weights["scales"].Data)
		}
		return points, err
	},
}

func init() { fit.Register(standardised) }

func ExampleModel_PairScores() {
	ctx, x := context.Background(), stages.NewMatrix(6, 1)
	copy(x.Data, []float64{0, 10, 20, 50, 55, 80}) // three rows to train on, and three of other people
	specs, err := fit.Parse("standardised")
	if err != nil {
		log.Fatal(err)
	}
	problem, err := fit.NewProblem(stages.FromMatrix(x), []int{0, 1, 2}, []int{0, 0, 1})
	if err != nil {
		log.Fatal(err)
	}
	model, err := fit.Fit(ctx, specs[0], problem)
	if err != nil {
		log.Fatal(err)
	}
	scores, err := model.PairScores(ctx, problem, []stages.Pair{{A: 3, B: 4}, {A: 3, B: 5}}, specs)
	fmt.Println(scores.Data, err)
	// Output: [-0.5 -3] <nil>
}
