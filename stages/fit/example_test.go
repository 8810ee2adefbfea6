package fit_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"slices"

	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit"
)

// classify fits a SPEC to six points in two classes, and prints the class of two more.
func classify(text string) {
	ctx := context.Background()
	points := stages.Matrix{Rows: 8, Cols: 2, Stride: 2, Data: []float64{
		0, 0, 1, 4, 0, 8, // class 0
		3, 1, 4, 5, 3, 9, // class 1
		0, 5, 4, 4, // probes
	}}
	problem, err := fit.NewProblem(stages.FromMatrix(points), stages.Span(0, 6), []int{0, 0, 0, 1, 1, 1})
	if err != nil {
		log.Fatal(err)
	}
	variants, err := fit.Parse(text)
	if err != nil {
		log.Fatal(err)
	}
	model, err := fit.Fit(ctx, variants[0], problem)
	if err != nil {
		log.Fatal(err)
	}
	labels := make([][2]int, len(variants))
	err = model.Scores(ctx, problem, []int{6, 7}, variants, func(b fit.Batch) error {
		for i := range b.Scores.Rows {
			scores := b.Scores.Row(i)
			labels[b.Variant][b.First+i] = slices.Index(scores, slices.Max(scores))
		}
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	for v, variant := range variants {
		fmt.Println(variant, labels[v])
	}
}

// The two rules are variants: they share one model.
func Example() {
	classify("lda:rule=sample,mean")
	// Output:
	// lda:rule=sample [0 1]
	// lda:rule=mean [0 1]
}

// A classifier from outside the module is one entry in the table. This one
// measures the city-block distance to each class's median.
func ExampleRegister() {
	classify("median")
	// Output: median [0 1]
}

func init() {
	fit.Register(fit.Method{
		Description: stages.Description{Name: "median", Help: "the class of the nearest median", Version: 1},
		Fit:         fitMedians,
		Scores:      scoreMedians,
	})
}

func fitMedians(ctx context.Context, _ stages.Spec, p *fit.Problem) (*fit.Model, error) {
	rows, err := p.Features.Gather(ctx, p.Train)
	if err != nil {
		return nil, err
	}
	medians := stages.NewMatrix(p.Classes, rows.Cols)
	for j := range rows.Cols {
		byClass := make([][]float64, p.Classes)
		for i, class := range p.Labels {
			byClass[class] = append(byClass[class], rows.At(i, j))
		}
		for class, values := range byClass {
			slices.Sort(values)
			medians.Set(class, j, values[len(values)/2])
		}
	}
	return &fit.Model{Weights: stages.Weights{"medians": medians}}, nil
}

func scoreMedians(ctx context.Context, m *fit.Model, p *fit.Problem, probes []int, variants []stages.Spec,
	emit func(fit.Batch) error,
) error {
	scores := stages.NewMatrix(len(probes), m.Classes)
	err := p.Features.EachRow(ctx, probes, func(i int, row []float64) {
		for class := range m.Classes {
			for j, median := range m.Weights["medians"].Row(class) {
				scores.Row(i)[class] -= math.Abs(row[j] - median)
			}
		}
	})
	for v := 0; v < len(variants) && err == nil; v++ {
		err = emit(fit.Batch{Variant: v, Scores: scores})
	}
	return err
}
