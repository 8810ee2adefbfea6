package score

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"example.com/runpipe/stages"
)

// Most impostors are passed over, and that must change nothing.
func TestThresholdsFromOtherFoldsEqualThoseFromEveryScore(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 1))
		folds, scores := make([]stages.Fold, 1+seed%4), make([][]float64, 1+seed%4)
		var all []stages.Pair // A is the pair's part
		for f := range folds {
			turns := map[bool]int{}
			for i := range 600 {
				pair, score := stages.Pair{A: f, Same: i < 2+int(seed)*3}, float64(random.IntN(200))
				if pair.Same {
					score += float64(100 + 3*seed)
				}
				if len(folds) == 1 {
					pair.A = turns[pair.Same] % 10
				}
				turns[pair.Same]++
				folds[f].Pairs, scores[f], all = append(folds[f].Pairs, pair), append(scores[f], score), append(all, pair)
			}
		}
		got, err := DecideByOthers(folds, scores)
		if err != nil {
			t.Fatal(err)
		}
		flat := slices.Concat(scores...)
		for part := range all[len(all)-1].A + 1 {
			others := map[bool][]float64{}
			for i, pair := range all {
				if pair.A != part {
					others[pair.Same] = append(others[pair.Same], flat[i])
				}
			}
			share := float64(len(others[true])) / float64(len(others[true])+len(others[false]))
			threshold, accuracy := bestThreshold(others[true], others[false], share)
			for i, pair := range all {
				if pair.A == part && (got.Outcomes[i/600].Predicted[i%600] == 1) != (flat[i] >= threshold) {
					t.Fatalf("seed %d: pair %d scores %v, and the threshold is %v", seed, i, flat[i], threshold)
				}
			}
			if len(folds) > 1 {
				same(t, "the accuracy on the others", got.OnOthers[part], accuracy)
			}
		}
	}
	_, err := DecideByOthers([]stages.Fold{{Pairs: []stages.Pair{{Same: true}}}, {Pairs: []stages.Pair{{}}}}, [][]float64{{1}, {0}})
	refused(t, err, "lack pairs of one kind")
}

func TestAListWithoutFoldsDoesNotLearnFromSingleImagesAlone(t *testing.T) {
	index := indexOf(slices.Concat(slices.Repeat([]int{3}, 40), []int{2, 2}, slices.Repeat([]int{1}, 30))...)
	p := mustSplit(t, saved(t, "pairs", pairLines(0, 40, "")...), index, Options{})
	same(t, "dealt folds", len(p.Folds), 6)

	var blocks []string
	for first := 0; first < 40; first += 10 {
		for kind := range 2 {
			for person := first; person < first+10; person++ {
				blocks = append(blocks, fmt.Sprintf("p%d 0 p%d 1", person, first+(person+kind)%10))
			}
		}
	}
	lost := mustSplit(t, saved(t, "pairs", blocks...), index, Options{})
	whole := mustSplit(t, saved(t, "pairs", slices.Insert(blocks, 0, "4 10")...), index, Options{})
	same(t, "folds without LFW's first line", lost.Folds, whole.Folds)
}
