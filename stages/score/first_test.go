package score

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"example.com/runpipe/stages"
)

func TestTheNumberOfKnownImagesIsExact(t *testing.T) {
	checked := 0
	rapid.Check(t, func(t *rapid.T) {
		index := evenIndex(4, 12)
		kind := rapid.SampledFrom([]string{"clips", "sessions", "none"}).Draw(t, "groups")
		withColumn(index, "group", func(row int) string {
			value := rapid.IntRange(0, 7).Draw(t, "value")
			if kind == "clips" {
				return fmt.Sprint(index.Labels[row], " ", value)
			}
			return fmt.Sprint(value)
		})
		if kind != "none" {
			index.Groups, _ = Groups(index, "group")
		}
		for _, row := range slices.Sorted(slices.Values(rapid.SliceOfN(rapid.IntRange(1, index.Len()-1), 0, 12).Draw(t, "copies"))) {
			index.Twins[row] = index.Twins[row-1]
		}
		for _, text := range []string{"first:train=3", "random:train=3:repeats=2", "disjoint:n=2:gallery=3"} {
			p, err := split(text, index, Options{DefaultGroups: true})
			if err != nil {
				continue
			}
			checked++
			if found := leak(p.Folds, index.Groups) + leak(p.Folds, index.Twins); found != "" {
				t.Fatalf("%s: %s", text, found)
			}
			unscored := 0
			for _, fold := range p.Folds {
				people, places := Classes(index, fold.Enrolled())
				if len(places) != 3*len(people) ||
					slices.ContainsFunc(stages.Span(0, len(places)), func(i int) bool { return places[i] != i/3 }) {
					t.Fatalf("%s knows the rows %v", text, fold.Enrolled())
				}
				unscored += 9*len(people) - len(fold.Test)
			}
			if p.Unscored != unscored {
				t.Fatalf("%s leaves %d tests unscored, and says %d", text, unscored, p.Unscored)
			}
		}
	})
	if checked == 0 {
		t.Error("every split was refused")
	}
}

func TestRandomTrainsOnOneCopyOfThePicturesThatItWouldDrawWithoutCopies(t *testing.T) {
	doubled := evenIndex(6, 10)
	for row := range doubled.Twins {
		doubled.Twins[row] = row &^ 1
	}
	p := mustSplit(t, "random:train=2", doubled, Options{})
	for f, want := range mustSplit(t, "random:train=2", evenIndex(6, 5), Options{}).Folds {
		for i := range want.Train {
			want.Train[i] *= 2
		}
		same(t, "training rows", p.Folds[f].Train, want.Train)
		same(t, "tests", len(p.Folds[f].Test), 2*len(want.Test))
	}
	outcomes := tallyAll(doubled, p.Folds, func(row, class int) float64 { return 0 })
	same(t, "unscored", p.Summarize(doubled, outcomes).Unscored, 10*6*2)
}

func TestASplitNeedsItsFileRead(t *testing.T) {
	for text, want := range map[string]string{"file:path=f": "load.ReadSplitFiles", "pairs:path=f": "load.ReadPairs"} {
		_, err := Split(mustParse(text), evenIndex(2, 2), Options{})
		refused(t, err, want)
	}
}
