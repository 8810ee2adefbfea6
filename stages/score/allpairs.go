package score

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/zeebo/xxh3"

	"example.com/runpipe/internal/group"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
)

// A fold of allpairs has two parts. Its rates and curves come from every pair of the rows Among, which [Block.Scan] scores.
// It also lists about two of those pairs for each image, one of each kind. They stand in wherever tests are taken one by one:
// in the accuracy, in paired tests and in files. The listed impostors also tell how high the highest of all will lie.

var allPairs = splitter{
	Description: stages.Description{
		Name: "allpairs", Help: "verification on every pair of images", Version: 1,
		Keys: []stages.Key{{
			Name: "n", Help: "the folds into which to deal the people, for a method that learns",
			Kind: stages.Int, Min: 2, Max: foldsKey.Max,
		}, seedKey},
	},
	verifies: true,
	unseen:   true,
	assign:   assignAllPairs,
}

// TestsAllPairs reports whether a split verifies every pair of its folds' images.
func TestsAllPairs(s stages.Spec) bool { return s.Name() == allPairs.Name }

// TestsAllPairs reports whether the folds verify every pair of their images.
func (p *Partition) TestsAllPairs() bool { return len(p.Folds) > 0 && p.Folds[0].Among != nil }

// OfAllPairs reports whether the rates and curves are of every pair, so that the accuracy is of only a sample.
func (s *Summary) OfAllPairs() bool { return len(s.folds) > 0 && s.folds[0].Among != nil }

func assignAllPairs(s stages.Spec, index *stages.Index, _ Options) (*Partition, error) {
	p := new(Partition)
	if n := s.Int("n"); n > 0 {
		if len(index.Classes) < 2*n {
			return nil, fmt.Errorf("%d people cannot fill %d folds with two each; lower n, or add people", len(index.Classes), n)
		}
		if err := stages.CheckFoldCount(n, index); err != nil {
			return nil, err
		}
		p.Folds = dealPeople(index, n, s.Int("seed"))
	} else {
		p.Folds = []stages.Fold{p.ownSides(index)}
	}
	var all pairCounts
	for f := range p.Folds {
		fold := &p.Folds[f]
		counts := countPairs(index, fold.Among)
		fold.Pairs = listPairs(withBad(index), slices.Concat(fold.Among, fold.BadAmong), s.Int("seed"))
		switch {
		case counts.genuine == 0:
			return nil, errors.New("a fold has no genuine pair; it takes two images of one person that are neither twins nor in one group")
		case counts.impostors == 0 || countSame(fold.Pairs) == len(fold.Pairs):
			return nil, errors.New("a fold has no impostor pair; it takes different pictures of two people")
		}
		if stride := genuineStride(counts.genuine, len(fold.Among)); stride > 1 && f == 0 {
			p.Notes = append(p.Notes, fmt.Sprintf("People have so many images each that one genuine pair in %d is scored.", stride))
		}
		markAbsent(index, fold)
		all.alike += counts.alike
		all.relabelled += counts.relabelled
	}
	if bad := len(slices.Concat(slice.Map(p.Folds, func(f stages.Fold) []int { return f.BadAmong })...)); bad > 0 {
		p.Notes = append(p.Notes, fmt.Sprintf("Every pair with a bad file counts as rejected (%s).", english.Plural(bad, "file", "")))
	}
	p.Unscored = int(all.alike + all.relabelled)
	if all.alike > 0 {
		p.Notes = append(p.Notes, fmt.Sprintf("%s not counted as genuine, for being twins or in one group, such as frames of one clip.",
			pairsAre(all.alike)))
	}
	if copies := relabelled(index); len(copies) > 0 {
		p.Notes = append(p.Notes, fmt.Sprintf("One picture has two labels in %s (first: %s and %s). That makes no impostor pair.",
			english.Plural(len(copies), "case", ""), index.Paths[index.Twins[copies[0]]], index.Paths[copies[0]]))
	}
	return p, nil
}

func pairsAre(n int64) string {
	return humanize.Comma(n) + " " + english.PluralWord(int(n), "pair is", "pairs are")
}

// relabelled returns the rows whose picture is filed earlier under somebody else.
func relabelled(index *stages.Index) []int {
	return slice.Filter(stages.Span(0, index.Len()), func(row int) bool { return index.Labels[row] != index.Labels[pictureOf(index, row)] })
}

// ownSides returns the fold that learns from the dataset's own training images, if it has any, and pairs all the others.
func (p *Partition) ownSides(index *stages.Index) (fold stages.Fold) {
	trains := func(row int) bool { return index.Roles != nil && index.Whole().Roles[row] == stages.Train }
	fold.Among, fold.BadAmong = slices.DeleteFunc(stages.Span(0, index.Len()), trains), slices.DeleteFunc(badRows(index), trains)
	switch len(fold.Among) {
	case 0:
		fold.Among, fold.BadAmong = stages.Span(0, index.Len()), badRows(index)
	case index.Len():
	default:
		fold.Train = rowsApartFrom(index, fold.Among, trains)
		p.Notes = append(p.Notes, fmt.Sprintf("allpairs pairs the %s images that are not the dataset's own training images.",
			humanize.Comma(int64(len(fold.Among)))))
	}
	return fold
}

// dealPeople cuts the [ring] of people into n runs. Each fold pairs the images of one run, and learns from the others.
func dealPeople(index *stages.Index, n, seed int) []stages.Fold {
	folds, people, foldOf := make([]stages.Fold, n), ring(len(index.Classes), seed, 0), make([]int, len(index.Classes))
	for f := range n {
		for _, person := range people[f*len(people)/n : (f+1)*len(people)/n] {
			foldOf[person] = f
		}
	}
	for person := len(people); person < len(index.Whole().Classes); person++ { // who has only bad files
		foldOf = append(foldOf, person%n)
	}
	for f := range folds {
		isOutside := func(row int) bool { return foldOf[index.Whole().Labels[row]] != f }
		folds[f].Among = slices.DeleteFunc(stages.Span(0, index.Len()), isOutside)
		folds[f].BadAmong = slices.DeleteFunc(badRows(index), isOutside)
		folds[f].Train = rowsApartFrom(index, folds[f].Among, isOutside)
	}
	return folds
}

// isGenuine reports whether two rows show one person on two occasions.
func isGenuine(index *stages.Index, a, b int) bool {
	inOneGroup := index.Groups != nil && index.Groups[a] == index.Groups[b]
	return index.Labels[a] == index.Labels[b] && pictureOf(index, a) != pictureOf(index, b) && !inOneGroup
}

// isImpostor reports whether two rows are different pictures of different people.
func isImpostor(index *stages.Index, a, b int) bool {
	return index.Labels[a] != index.Labels[b] && pictureOf(index, a) != pictureOf(index, b)
}

// pairCounts sorts all the pairs of some rows into their kinds.
type pairCounts struct {
	genuine, impostors int64
	alike              int64 // of one person, and twins or in one group
	relabelled         int64 // one picture under two labels
}

// countPairs counts by inclusion and exclusion, in time that grows with the rows alone.
func countPairs(index *stages.Index, rows []int) (c pairCounts) {
	sharing := func(key func(row int) [3]int) (pairs int64) {
		earlier := make([]int32, len(rows)) // by the first row that has a key
		for _, first := range group.Firsts(len(rows), func(i int) [3]int { return key(rows[i]) }) {
			pairs += int64(earlier[first])
			earlier[first]++
		}
		return pairs
	}
	n, labels := int64(len(rows)), index.Labels
	ofOnePerson := sharing(func(row int) [3]int { return [3]int{labels[row]} })
	if index.Twins != nil {
		c.alike = sharing(func(row int) [3]int { return [3]int{labels[row], index.Twins[row]} })
		c.relabelled = sharing(func(row int) [3]int { return [3]int{index.Twins[row]} }) - c.alike
	}
	if index.Groups != nil {
		c.alike += sharing(func(row int) [3]int { return [3]int{labels[row], index.Groups[row]} })
		c.alike -= sharing(func(row int) [3]int { return [3]int{labels[row], index.Groups[row], pictureOf(index, row)} })
	}
	c.genuine, c.impostors = ofOnePerson-c.alike, n*(n-1)/2-ofOnePerson-c.relabelled
	return c
}

// listPairs shuffles the rows, and pairs each with the next one of its person, and with the very next if that is somebody else.
// So the impostors are a fair sample. The order is that of the paths' hashes, so adding an image changes only a few of the pairs.
func listPairs(index *stages.Index, rows []int, seed int) (pairs []stages.Pair) {
	hashes := slice.Map(index.Paths, func(path string) uint64 { return xxh3.HashStringSeed(path, uint64(seed)) })
	shuffled := slices.Clone(rows)
	slices.SortFunc(shuffled, func(a, b int) int { return cmp.Or(cmp.Compare(hashes[a], hashes[b]), a-b) })
	for _, own := range group.Items(shuffled, func(row int) int { return index.Labels[row] }) {
		for i, a := range own {
			if next := slices.IndexFunc(own[i:], func(b int) bool { return isGenuine(index, a, b) }); next > 0 {
				pairs = append(pairs, stages.Pair{A: a, B: own[i+next], Same: true})
			}
		}
	}
	for i := 1; i < len(shuffled); i++ {
		if a, b := shuffled[i-1], shuffled[i]; isImpostor(index, a, b) {
			pairs = append(pairs, stages.Pair{A: a, B: b})
		}
	}
	return pairs
}

// listedScores returns the scores of a fold's listed pairs of each kind, in rising order. The genuine pairs are listed first.
func listedScores(fold stages.Fold, scores []float64) (genuine, impostors []float64) {
	same := countSame(fold.Pairs)
	return slices.Sorted(slices.Values(scores[:same])), slices.Sorted(slices.Values(scores[same:]))
}

// DecideAtEqualErrors is [Decide] for a fold of allpairs. The threshold is the lowest of the genuine scores
// that rejects as large a share of those as it accepts of the impostors, so the accuracy is about 1 less the equal error rate.
func DecideAtEqualErrors(fold stages.Fold, scores []float64) *Outcome {
	genuine, impostors := listedScores(fold, scores)
	threshold := genuine[len(genuine)-1]
	for rejected, score := range genuine {
		below, _ := slices.BinarySearch(impostors, score)
		if (rejected+1)*len(impostors) > (len(impostors)-below)*len(genuine) {
			threshold = score
			break
		}
	}
	return Decide(fold, scores, threshold)
}
