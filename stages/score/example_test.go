package score_test

import (
	"fmt"
	"log"

	"example.com/runpipe/stages"
	"example.com/runpipe/stages/score"
)

func Example() {
	index := &stages.Index{
		Classes: []string{"a", "b"},
		Paths:   []string{"a/1.png", "a/2.png", "a/3.png", "b/1.png", "b/2.png", "b/3.png"},
		Labels:  []int{0, 0, 0, 1, 1, 1},
	}
	specs, err := score.Parse("first:train=1")
	if err != nil {
		log.Fatal(err)
	}
	partition, err := score.Split(specs[0], index, score.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%+v\n", partition.Folds)

	// A model's scores: a row for each test image and a column for each class.
	scores := stages.NewMatrix(4, 2)
	copy(scores.Data, []float64{0.9, 0.1, 0.4, 0.6, 0.2, 0.8, 0.3, 0.7})
	tally := score.NewTally([]int{0, 0, 1, 1}, []int{0, 1})
	tally.Add(0, scores, scores)

	s := score.Summarize(index, partition.Folds, []*score.Outcome{tally.Outcome()})
	fmt.Printf("%d of %d (%.2f to %.2f), EER %.2f\n", s.Correct, s.Tested, s.Low, s.High, s.Verification.EER)
	// Output:
	// [{Train:[0 3] Test:[1 2 4 5]}]
	// 3 of 4 (0.30 to 0.95), EER 0.25
}
