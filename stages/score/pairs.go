package score

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize/english"

	"example.com/runpipe/internal/group"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
)

var pairs = splitter{
	Description: stages.Description{
		Name: "pairs", Help: "verification: whether the two images of each listed pair show one person", Version: 1,
		Keys: []stages.Key{{
			Name: "path", Help: "LFW's pairs.txt, or a list with the columns path1, path2, same and optionally fold",
			Kind: stages.Text, Path: true, Required: true,
		}},
	},
	verifies: true,
	unseen:   true,
	assign:   assignPairs,
}

// ListsPairs reports whether a split takes its pairs from [Options.Pairs].
func ListsPairs(s stages.Spec) bool { return s.Name() == pairs.Name }

func assignPairs(_ stages.Spec, index *stages.Index, o Options) (*Partition, error) {
	if len(o.Pairs) == 0 && o.PairsLeftOut == 0 {
		return nil, errors.New("the pairs have not been read; set Options.Pairs with load.ReadPairs")
	}
	p, err := splitPairs(slices.Clone(o.Pairs), index, o.LearnsNothing)
	if err != nil {
		return nil, err
	}
	p.Unscored = o.PairsLeftOut
	if p.Unscored > 0 {
		p.Notes = append(p.Notes, fmt.Sprintf("%s not scored, for an image that was left out of the dataset; runpipe inspect says why.",
			english.Plural(p.Unscored, "pair is", "pairs are")))
	}
	return p, nil
}

// fewestOutsiders is the fewest people whom a fold of pairs must leave: two to learn from, and two to set its threshold.
const fewestOutsiders = 4

// splitPairs takes folds that have only their pairs. Unless nothing is learned, it gives each its training rows and its calibration fold.
func splitPairs(folds []stages.Fold, index *stages.Index, learnsNothing bool) (*Partition, error) {
	if err := stages.CheckFoldCount(len(folds), index); err != nil {
		return nil, err
	}
	all := folds[0].Pairs
	if len(folds) > 1 {
		all = slices.Concat(slice.Map(folds, func(f stages.Fold) []stages.Pair { return f.Pairs })...)
	}
	if same := countSame(all); same == 0 || same == len(all) {
		return nil, fmt.Errorf("%d of the %d pairs show one person; verification needs pairs of both kinds", same, len(all))
	}
	p := &Partition{Folds: folds}
	p.noteOddPairs(all, index)
	if learnsNothing {
		return p, nil
	}
	// People with a single image show nothing of how one person's images differ, and they are most of those who are in no pair.
	teachers := countWithTwoImages(index, stages.Span(0, index.Len()))
	learnsLittle := func(f stages.Fold) bool { return 10*countWithTwoImages(index, f.Train) < teachers }
	fewest := p.trainOnOutsiders(index)
	// If the user fixed no folds, better ones cost nothing.
	if fewest < fewestOutsiders || len(folds) == 1 && (fewest < len(index.Classes)/10 || learnsLittle(p.Folds[0])) {
		p.Folds = dealPairs(all, index)
		if p.trainOnOutsiders(index) < fewestOutsiders {
			return nil, errors.New("a fold learns only from people who are not in its pairs, and fewer than four are left; " +
				"add other people to the dataset, list fewer of them in each fold, or use --fit cosine on features that learn nothing")
		}
		whose := "The pairs name nearly everybody"
		if len(folds) > 1 {
			whose = "One of the list's folds names nearly everybody"
		}
		p.Notes = append(p.Notes, fmt.Sprintf("%s, which leaves too few others to learn from. "+
			"So the pairs are dealt by person into %d new folds, each of which learns from the people who are not in it.",
			whose, len(p.Folds)))
	}
	if f := slices.IndexFunc(p.Folds, learnsLittle); f >= 0 {
		p.Notes = append(p.Notes, fmt.Sprintf("Fold %d learns from only %d of the %d people who have two images or more, "+
			"since the others are in its pairs. Folds that each have their own people would leave more.",
			f, countWithTwoImages(index, p.Folds[f].Train), teachers))
	}
	return p, p.addCalibration(all, index)
}

// countWithTwoImages counts the people who have more than one of some rising rows.
func countWithTwoImages(index *stages.Index, rows []int) int {
	var repeats []int
	for i := 1; i < len(rows); i++ {
		if index.Labels[rows[i]] == index.Labels[rows[i-1]] {
			repeats = append(repeats, rows[i])
		}
	}
	return countClasses(index, repeats)
}

// InferPeople labels a dataset that has no labels. Images that genuine pairs link are one person, who is named after the first of them.
// That is enough to count people by. It is not enough to learn from, since one person's images may not all be linked.
func InferPeople(index *stages.Index, folds []stages.Fold) {
	people := group.NewForest(index.Len())
	for _, fold := range folds {
		for _, pair := range fold.Pairs {
			if pair.Same {
				people.Join(pair.A, pair.B)
			}
		}
	}
	index.Classes, index.Labels, index.WithBad = nil, make([]int, index.Len()), nil
	for row, first := range people.Firsts() {
		if first == row {
			index.Labels[row], index.Classes = len(index.Classes), append(index.Classes, index.Paths[row])
		}
		index.Labels[row] = index.Labels[first]
	}
}

func countSame(pairs []stages.Pair) (n int) {
	for _, pair := range pairs {
		if pair.Same {
			n++
		}
	}
	return n
}

// noteOddPairs notes the pairs that contradict the dataset's labels, and those that show one picture twice.
func (p *Partition) noteOddPairs(pairs []stages.Pair, index *stages.Index) {
	var contradicted, doubled []stages.Pair
	for _, pair := range pairs {
		if pair.Absent == 0 && pair.Same != (index.Labels[pair.A] == index.Labels[pair.B]) {
			contradicted = append(contradicted, pair)
		}
		if pair.Absent == 0 && pictureOf(index, pair.A) == pictureOf(index, pair.B) {
			doubled = append(doubled, pair)
		}
	}
	note := func(what string, odd []stages.Pair) {
		if len(odd) > 0 {
			p.Notes = append(p.Notes, fmt.Sprintf("%s in %s (first: %s and %s). They are scored as listed.",
				what, english.Plural(len(odd), "pair", ""), index.Paths[odd[0].A], index.Paths[odd[0].B]))
		}
	}
	note("The list and the dataset's labels disagree on whether it is one person", contradicted)
	note("Both images are the same picture", doubled)
}

// trainOnOutsiders has each fold train on the people who are not in its pairs. It returns the fewest people whom a fold gets.
func (p *Partition) trainOnOutsiders(index *stages.Index) (fewest int) {
	fewest = len(index.Classes)
	for f, fold := range p.Folds {
		p.Folds[f].Train = outsiders(index, fold.Pairs)
		fewest = min(fewest, countClasses(index, p.Folds[f].Train))
	}
	return fewest
}

// outsiders returns the rows of the people who are in none of the pairs. It leaves out
// the twins of the paired people's images, and the members of their groups, whoever they are filed under.
func outsiders(index *stages.Index, pairs []stages.Pair) []int {
	paired := make([]bool, len(index.Classes))
	for _, pair := range pairs {
		paired[index.Labels[pair.A]], paired[index.Labels[pair.B]] = true, true
	}
	isOutside := func(row int) bool { return !paired[index.Labels[row]] }
	return rowsApartFrom(index, slices.DeleteFunc(stages.Span(0, index.Len()), isOutside), isOutside)
}

// dealPairs makes folds for pairs that link everybody to everybody, so that no cut of the people would keep them all.
// It deals the people into four quarters, and makes a fold for each two quarters. A pair across two quarters has one
// such fold, and a pair within a quarter takes turns among three. Every pair is thus tested once.
func dealPairs(pairs []stages.Pair, index *stages.Index) []stages.Fold {
	const quarters = 4
	foldOf := [quarters][quarters]int{{-1, 0, 1, 2}, {0, -1, 3, 4}, {1, 3, -1, 5}, {2, 4, 5, -1}}
	quarterOf := make([]int, len(index.Classes))
	for place, class := range ring(len(index.Classes), 1, 0) {
		quarterOf[class] = place % quarters
	}
	folds := make([]stages.Fold, quarters*(quarters-1)/2)
	var turns [quarters]int
	for _, pair := range pairs {
		a, b := quarterOf[index.Labels[pair.A]], quarterOf[index.Labels[pair.B]]
		if a == b {
			b = (a + 1 + turns[a]%(quarters-1)) % quarters
			turns[a]++
		}
		fold := &folds[foldOf[a][b]]
		fold.Pairs = append(fold.Pairs, pair)
	}
	return slices.DeleteFunc(folds, func(f stages.Fold) bool { return f.Pairs == nil })
}

// addCalibration gives each fold a calibration fold, on whose scores its threshold is set.
//
// A fold's own model cannot serve: it scores its training people far better than new ones. Nor can another fold's
// model, which learned from this fold's people. So a calibration fold learns from some of the fold's training people,
// and tests pairs of the others. Each costs a fit, so two folds share one where they can: it learns from the people
// who are in neither, and each fold takes its threshold from the other's pairs.
func (p *Partition) addCalibration(all []stages.Pair, index *stages.Index) error {
	p.CalibratedBy = make([]int, len(p.Folds))
	for f := 0; f < len(p.Folds); f++ {
		p.CalibratedBy[f] = len(p.Calibration)
		calibration, ok := p.borrowPairs(f, (f+1)%len(p.Folds), index)
		if ok && f+1 < len(p.Folds) {
			if other, ok := p.borrowPairs(f+1, f, index); ok {
				calibration.Pairs = append(calibration.Pairs, other.Pairs...)
				p.CalibratedBy[f+1] = len(p.Calibration)
				f++
			}
		}
		if !ok {
			if calibration, ok = holdOutPairs(p.Folds[f], all, index); !ok {
				return fmt.Errorf("fold %s has nothing to set its threshold by: among the people who are not in its pairs, "+
					"it needs two to learn from and two more, one of them with two images; add other people to the dataset",
					cmp.Or(p.Folds[f].Name, strconv.Itoa(f)))
			}
		}
		calibration.ReferencePairs = referencePairs(index, calibration.Train)
		p.Calibration = append(p.Calibration, calibration)
	}
	for f, place := range p.CalibratedBy {
		p.Folds[f].ReferencePairs = p.Calibration[place].ReferencePairs
	}
	return nil
}

// borrowPairs makes a calibration fold for fold f from the pairs of fold other that have none of f's people.
// It is not ok if few such pairs are left, or if its model would learn from much less than f's does.
func (p *Partition) borrowPairs(f, other int, index *stages.Index) (calibration stages.Fold, ok bool) {
	own, theirs := rowSet(index, p.Folds[f].Train), rowSet(index, p.Folds[other].Train)
	calibration.Train = slice.Filter(p.Folds[f].Train, func(row int) bool { return theirs[row] })
	calibration.Pairs = pairsWithin(own, p.Folds[other].Pairs)
	same := countSame(calibration.Pairs)
	return calibration, same > 0 && same < len(calibration.Pairs) && 2*len(calibration.Pairs) >= len(p.Folds[other].Pairs) &&
		countClasses(index, calibration.Train) >= 2 && 3*len(calibration.Train) >= len(p.Folds[f].Train)
}

// holdOutPairs makes a calibration fold that holds out a third of a fold's training people. It tests
// the listed pairs among them if there are enough, since those are most like the fold's own, and otherwise new ones.
func holdOutPairs(fold stages.Fold, listed []stages.Pair, index *stages.Index) (calibration stages.Fold, ok bool) {
	const enoughOfEachKind = 100
	d := newDeck(index, fold.Train).shuffled(1, 0)
	// Those who can make a genuine pair come first, so that both sides get their share of them.
	order := ring(len(d.people), 1, 1)
	slices.SortStableFunc(order, func(a, b int) int { return min(len(d.people[b]), 2) - min(len(d.people[a]), 2) })
	var places []int
	for i := 0; i < len(order); i += 3 {
		places = append(places, order[i])
	}
	isHeld := d.classesAt(places)
	heldRows := slice.Filter(fold.Train, func(row int) bool { return isHeld[index.Labels[row]] })
	trains := rowSet(index, fold.Train)
	calibration.Train = rowsApartFrom(index, heldRows, func(row int) bool { return trains[row] && !isHeld[index.Labels[row]] })
	calibration.Pairs = pairsWithin(rowSet(index, heldRows), listed)
	if same := countSame(calibration.Pairs); min(same, len(calibration.Pairs)-same) < enoughOfEachKind {
		calibration.Pairs = drawPairs(slice.Pick(d.people, places))
	}
	return calibration, countSame(calibration.Pairs) > 0 && countClasses(index, calibration.Train) >= 2
}

// drawPairs pairs up the rows of two people or more, which are in a shuffled order. Each of a person's first few rows
// makes a genuine pair with that person's next row, and an impostor pair with a row of somebody further on.
func drawPairs(people [][]int) (pairs []stages.Pair) {
	const mostRows = 10 // so that nobody with many images decides the threshold
	for place, rows := range people {
		for i, row := range slice.First(rows, mostRows) {
			if i+1 < len(rows) {
				pairs = append(pairs, stages.Pair{A: row, B: rows[i+1], Same: true})
			}
			other := people[(place+1+i%(len(people)-1))%len(people)]
			pairs = append(pairs, stages.Pair{A: row, B: other[(i+1)%len(other)]})
		}
	}
	return pairs
}

// rowSet says, for each row of the dataset, whether it is among rows.
func rowSet(index *stages.Index, rows []int) []bool {
	set := make([]bool, index.Len())
	for _, row := range rows {
		set[row] = true
	}
	return set
}

// pairsWithin returns the pairs that have both their rows in a [rowSet].
func pairsWithin(set []bool, pairs []stages.Pair) []stages.Pair {
	return slice.Filter(pairs, func(pair stages.Pair) bool { return set[pair.A] && set[pair.B] })
}
