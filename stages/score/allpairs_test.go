package score

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/stages"
)

// drawnPeople returns so many images of each person as points of unit length, with the geometry of their cosine.
func drawnPeople(people, each int, noise float64) (*stages.Index, linalg.Matrix, stages.Geometry) {
	const cols = 24
	random, index, points := rand.New(rand.NewPCG(1, 2)), new(stages.Index), linalg.New(people*each, cols)
	for person := range people {
		index.Classes = append(index.Classes, fmt.Sprint("p", person))
		centre := make([]float64, cols)
		for j := range centre {
			centre[j] = random.NormFloat64()
		}
		for range each {
			row := index.Len()
			index.Paths, index.Labels = append(index.Paths, fmt.Sprint(row)), append(index.Labels, person)
			for j := range cols {
				points.Set(row, j, centre[j]+noise*random.NormFloat64())
			}
			normalise(points.Row(row))
		}
	}
	radius := func(score float64) float64 { return math.Sqrt(2 - 2*score) }
	return index, points, stages.Geometry{Points: points.Points(), Score: linalg.Dot, Radius: radius}
}

// scanAll scores a fold in three blocks, which keep the impostors above a place among the listed ones.
func scanAll(t *testing.T, index *stages.Index, fold stages.Fold, points linalg.Matrix, g stages.Geometry, floorPlace int) *AllPairs {
	t.Helper()
	var listed []float64
	for _, pair := range fold.Pairs {
		listed = append(listed, g.Score(points.Row(pair.A), points.Row(pair.B)))
	}
	var blocks []*Block
	var scores []*BlockScores
	for i := range 3 {
		b := Blocks(index, fold, nil, Options{})[0]
		b.First, b.End, b.floorPlace = i*index.Len()/3, (i+1)*index.Len()/3, floorPlace
		found, err := b.Scan(t.Context(), g, listed)
		if err == nil {
			found, err = ReadBlockScores(found.Bytes())
		}
		if err != nil {
			t.Fatal(err)
		}
		blocks, scores = append(blocks, &b), append(scores, found)
	}
	return PoolBlocks(blocks, scores)
}

func TestAllPairsAgreeWithSortingEveryScore(t *testing.T) {
	index, points, screened := drawnPeople(101, 7, 0.9)
	n := index.Len()
	index.Twins, index.Groups = stages.Span(0, n), stages.Span(0, n)
	index.Twins[1], index.Twins[50], index.Groups[9], index.Groups[1] = 0, 20, 8, 0 // a twin, a picture under two labels, and two clips
	copy(points.Row(50), points.Row(20))
	side := stages.Column{Name: "side", Values: slices.Repeat([]string{"a", "b", "b"}, n)[:n]}
	var genuine, impostors, withinA []float64
	for b := range n {
		for a := range b {
			score := linalg.Dot(points.Row(a), points.Row(b))
			switch pair := [2]int{a, b}; {
			case pair == [2]int{0, 1}, pair == [2]int{8, 9}, pair == [2]int{20, 50}:
			case a/7 == b/7:
				genuine = append(genuine, score)
			case a%3+b%3 == 0:
				withinA = append(withinA, score)
				fallthrough
			default:
				impostors = append(impostors, score)
			}
		}
	}
	slices.Sort(impostors)
	above := func(scores []float64, threshold float64) float64 {
		return float64(len(slices.DeleteFunc(slices.Clone(scores), func(s float64) bool { return s <= threshold }))) / float64(len(scores))
	}
	p, err := Split(mustParse("allpairs"), index, Options{})
	if err != nil || p.Unscored != 3 || !strings.Contains(strings.Join(p.Notes, " "), "two labels in 1 case (first: 20 and 50)") {
		t.Fatal(p, err)
	}
	plain, at := stages.Geometry{Points: screened.Points, Score: screened.Score}, []float64{1e-2, 1e-3, 1e-4}
	var whole Summary
	scanAll(t, index, p.Folds[0], points, screened, n).Complete(&whole, at)
	for _, g := range []stages.Geometry{screened, plain} {
		all, s, parts := scanAll(t, index, p.Folds[0], points, g, 20), new(Summary), []Slice{{Column: "side", Value: "a"}}
		all.Complete(s, at)
		all.CompleteSlices(parts, side, s.Rates)
		v := s.Verification
		if len(s.Rates) != 3 || v.Genuine != int64(len(genuine)) || v.Impostors != int64(len(impostors)) || len(all.Highest) > 20_000 {
			t.Fatalf("got %+v and %+v from %d kept impostors", v, s.Rates, len(all.Highest))
		}
		for i, r := range s.Rates {
			threshold := impostors[len(impostors)-1-int(r.At*float64(len(impostors)))]
			if r.Threshold != threshold || r.TrueAccept != above(genuine, threshold) || r != whole.Rates[i] {
				t.Errorf("got %+v, want the threshold %v", r, threshold)
			}
			if got := parts[0].Rates[i]; got.FalseAccept != above(withinA, threshold) {
				t.Errorf("the subgroup has %+v, want false accepts of %v", got, above(withinA, threshold))
			}
		}
		if math.Abs(v.EER-whole.Verification.EER) > 1e-3 || math.Abs(*s.AUC-*whole.AUC) > 1e-4 {
			t.Errorf("EER %v and AUC %v, but from every score %v and %v", v.EER, *s.AUC, whole.Verification.EER, *whole.AUC)
		}
	}
}

func TestAllPairsDealsPeopleAsDisjointDoes(t *testing.T) {
	index, _, _ := drawnPeople(23, 3, 1)
	all, err := Split(mustParse("allpairs:n=4"), index, Options{})
	if err != nil {
		t.Fatal(err)
	}
	disjoint, _ := Split(mustParse("disjoint:n=4"), index, Options{})
	for f, fold := range all.Folds {
		if !slices.Equal(fold.Train, disjoint.Folds[f].Train) || len(fold.Train)+len(fold.Among) != index.Len() {
			t.Errorf("fold %d trains on %v and pairs %v", f, fold.Train, fold.Among)
		}
	}
}

func TestSuspectsAreThePlantedFaults(t *testing.T) {
	index, points, g := drawnPeople(30, 6, 0.2)
	copy(points.Row(7), points.Row(100)) // person 1 has an image of person 16
	for i := range 6 {
		copy(points.Row(24+i), points.Row(60+i/2)) // person 4 is person 10
	}
	suspects, err := FindSuspects(t.Context(), index, stages.Span(0, index.Len()), g.Points)
	SortSuspects(suspects)
	if err != nil || len(suspects) < 2 {
		t.Fatal(suspects, err)
	}
	first, last := suspects[0], suspects[len(suspects)-1]
	if first.Row != 7 || first.Other != 96 || last.Row != 24 || last.Other != 60 || suspects[len(suspects)-2].Kind != WrongLabel {
		t.Errorf("got %v", suspects)
	}
	if got := Explained(index, []Suspect{first, last}, []Match{{A: 7, B: 97}, {A: 25, B: 61}, {A: 8, B: 97}}); got != 2 {
		t.Errorf("they explain %d false accepts, want 2", got)
	}
}
