package score

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"example.com/runpipe/internal/prose"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/spec"
	"example.com/runpipe/stages"
)

// Partition is a dataset cut into folds.
//
// Every fold that learns trains on two people or more. No tested image has a twin on the other side of its fold, unless
// [Options.KeepDuplicates] is set, and none has a member of its group there, unless [Options.DefaultGroups] is.
type Partition struct {
	// Folds may hold a fold with nothing left to test. It keeps its place, need not be fitted, and its [Outcome] may be nil.
	Folds []stages.Fold
	// Calibration holds further folds of pairs, which set the thresholds of Folds. It is nil unless those test pairs and learn.
	// They are fitted and scored like any other fold, and their scores go to [Partition.Calibrate].
	Calibration []stages.Fold
	// CalibratedBy gives, for each of Folds, a place in Calibration. Two folds may share one.
	CalibratedBy []int
	// OpenSet says that some tested people may be strangers: neither enrolled nor, without a gallery, in training.
	OpenSet bool
	// Unscored counts, over all the folds, the tests that were taken out because they would be unfair or impossible.
	Unscored int
	// Twins are those of them that have a twin on the other side of a fold whose images the user fixed.
	Twins []Twin
	// Notes name the people and images that the split treats differently. They do not mention Twins.
	Notes []string

	// testedIn gives the fold that tests each row, if the user fixed the folds and no two of them test the same row.
	testedIn []int
	// strangers are the classes, in rising order, that the user's own folds test against a gallery that lacks them.
	strangers []int
}

// TestsPairs reports whether the folds verify pairs of images instead of identifying single ones.
func (p *Partition) TestsPairs() bool { return testsPairs(p.Folds) }

// Summarize is [Summarize] on the partition's folds. It also knows how many tests they leave unscored.
func (p *Partition) Summarize(index *stages.Index, outcomes []*Outcome) *Summary {
	s := Summarize(index, p.Folds, outcomes)
	s.Unscored = p.Unscored
	return s
}

// Options are what a split needs beyond its SPEC.
type Options struct {
	// KeepDuplicates takes twins for different pictures.
	KeepDuplicates bool
	// DefaultGroups says that nobody asked for the index's groups. A split in which the user has put
	// each image on its side may then cut through them, with a note.
	DefaultGroups bool
	// LearnsNothing says that no method needs training rows, so that folds of pairs get none, and no calibration folds.
	LearnsNothing bool
	// LeftOut holds the paths of images that were left out of the dataset. A split's file may name them.
	LeftOut []string

	// Files is what load.ReadSplitFiles read from the path of the split file.
	Files []stages.SplitFile
	// Pairs and PairsLeftOut are what load.ReadPairs read from the path of the split pairs: folds that have only
	// their names and their pairs, and the number of pairs that name an image of LeftOut.
	Pairs        []stages.Fold
	PairsLeftOut int
}

// apply returns the dataset as the splits should see it.
func (o Options) apply(index *stages.Index) *stages.Index {
	if o.KeepDuplicates {
		return withoutTwins(index)
	}
	return index
}

// Split cuts a dataset into the folds that s describes. It opens no file: if s names one, o holds its content.
// A split that lists pairs with a bad file adds their paths to the dataset's AbsentPairs.
func Split(s stages.Spec, dataset *stages.Index, o Options) (*Partition, error) {
	index := o.apply(dataset)
	p, err := spec.Find(methods, s).assign(s, index, o)
	dataset.AbsentPairs = index.AbsentPairs
	if err == nil && !TestsPairs(s) {
		err = p.finish(index, o)
	}
	if err != nil {
		return nil, fmt.Errorf("--split %s: %w", s, err)
	}
	return p, nil
}

// finish takes the twins out of the test sets and refuses folds that cannot be scored.
func (p *Partition) finish(index *stages.Index, o Options) error {
	if err := p.checkGroups(index, o); err != nil {
		return err
	}
	p.Twins = dropTwins(p.Folds, index)
	p.Unscored += len(p.Twins)
	if !slices.ContainsFunc(p.Folds, hasTests) {
		return errors.New("nothing is left to test: every test image has a twin on the other side; " +
			"remove the copies, or score them anyway with --keep-duplicates")
	}
	var absent []int
	knownTests := 0
	for _, fold := range p.Folds {
		enrolled := hasRowsIn(index, fold.Enrolled())
		for _, row := range fold.Test {
			if class := index.Labels[row]; enrolled[class] {
				knownTests++
			} else if !p.OpenSet {
				absent = append(absent, class)
			}
		}
	}
	slices.Sort(absent)
	if err := checkSpellings(index, p.Folds, slices.Concat(absent, p.strangers)); err != nil {
		return err
	}
	switch {
	case len(absent) > 0:
		return fmt.Errorf("tested but absent from training: %s; give each a training image, or leave them out "+
			"with --exclude or --min-per-class; --split openset tests strangers", people(index, slices.Compact(absent)))
	case slices.ContainsFunc(p.Folds, func(f stages.Fold) bool { return countClasses(index, f.Train) < 2 }):
		return errors.New("a fold trains on fewer than two people; put at least two in every fold's training set")
	case slices.ContainsFunc(p.Folds, func(f stages.Fold) bool { return countClasses(index, f.Enrolled()) < 2 }):
		return errors.New("a fold enrols fewer than two people; put at least two in every fold's gallery")
	case knownTests == 0:
		return errors.New("only strangers are left to test; the known people need two different images each")
	}
	return nil
}

// checkSpellings refuses the first person who is tested but not enrolled, if the name of someone
// who is enrolled differs only in case or spacing. The test would be lost, or be taken for a stranger's.
func checkSpellings(index *stages.Index, folds []stages.Fold, absent []int) error {
	if len(absent) == 0 {
		return nil
	}
	known := map[string]int{}
	for _, fold := range folds {
		for class, isEnrolled := range hasRowsIn(index, fold.Enrolled()) {
			if _, isAbsent := slices.BinarySearch(absent, class); isEnrolled && !isAbsent {
				known[plainName(index.Classes[class])] = class
			}
		}
	}
	for _, class := range absent {
		if other, ok := known[plainName(index.Classes[class])]; ok {
			return fmt.Errorf("%q, who is tested, and %q differ only in case or spacing; "+
				"rename the folders or labels, to match if they are one person and to differ if not",
				index.Classes[class], index.Classes[other])
		}
	}
	return nil
}

// nameParts finds each number of a name, and each other character that is not spacing.
var nameParts = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\d+|[^\s\pZ_-]`) })

// plainName returns a name without its case and spacing. Numbers stay apart, since 1-11 is not 11-1.
func plainName(name string) string {
	return strings.Join(nameParts().FindAllString(strings.ToLower(name), -1), " ")
}

func hasTests(fold stages.Fold) bool { return len(fold.Test) > 0 }

// Classes returns the dataset's classes that some rows hold, in rising order, and each row's place among them.
func Classes(index *stages.Index, rows []int) (present, labels []int) {
	place := make([]int, len(index.Classes))
	for class, held := range hasRowsIn(index, rows) {
		if held {
			place[class] = len(present)
			present = append(present, class)
		}
	}
	return present, slice.Map(rows, func(row int) int { return place[index.Labels[row]] })
}

// hasRowsIn says, by class, who has one of the rows.
func hasRowsIn(index *stages.Index, rows []int) []bool {
	held := make([]bool, len(index.Classes))
	for _, row := range rows {
		held[index.Labels[row]] = true
	}
	return held
}

// countClasses counts the people among rising rows.
func countClasses(index *stages.Index, rows []int) (n int) {
	for i, row := range rows {
		if i == 0 || index.Labels[row] != index.Labels[rows[i-1]] {
			n++
		}
	}
	return n
}

// untestedClasses returns the people who are on the known side of some fold, and whom no fold tests.
func untestedClasses(folds []stages.Fold, index *stages.Index) []int {
	known, tested := make([]bool, len(index.Classes)), make([]bool, len(index.Classes))
	for _, fold := range folds {
		for _, row := range fold.Enrolled() {
			known[index.Labels[row]] = true
		}
		for _, row := range fold.Test {
			tested[index.Labels[row]] = true
		}
	}
	return slice.Filter(stages.Span(0, len(known)), func(class int) bool { return known[class] && !tested[class] })
}

// dropStrangers takes out of a fold's tests the people whom it does not know, and counts those tests.
func dropStrangers(fold *stages.Fold, index *stages.Index) int {
	known := hasRowsIn(index, fold.Enrolled())
	return dropTests(fold, func(row int) bool { return !known[index.Labels[row]] })
}

// dropTests takes some rows out of a fold's tests, and counts them.
func dropTests(fold *stages.Fold, drop func(row int) bool) int {
	before := len(fold.Test)
	fold.Test = slices.DeleteFunc(fold.Test, drop)
	return before - len(fold.Test)
}

// rowsApartFrom returns the rows that keep accepts, without the twins of the tested rows and the members of their groups.
func rowsApartFrom(index *stages.Index, tested []int, keep func(row int) bool) []int {
	groupOf := func(row int) int {
		if index.Groups == nil {
			return row
		}
		return index.Groups[row]
	}
	pictures, groups := make([]bool, index.Len()), make([]bool, index.Len())
	for _, row := range tested {
		pictures[pictureOf(index, row)] = true
		groups[groupOf(row)] = true
	}
	return slices.DeleteFunc(stages.Span(0, index.Len()), func(row int) bool {
		return !keep(row) || pictures[pictureOf(index, row)] || groups[groupOf(row)]
	})
}

// foldOf gathers the rows that have each role.
func foldOf(roles []stages.Role) stages.Fold {
	var count [stages.Gallery + 1]int
	for _, role := range roles {
		count[role]++
	}
	fold := stages.Fold{Train: make([]int, 0, count[stages.Train]), Test: make([]int, 0, count[stages.Test])}
	for row, role := range roles {
		switch role {
		case stages.Train:
			fold.Train = append(fold.Train, row)
		case stages.Gallery:
			fold.Gallery = append(fold.Gallery, row)
		case stages.Test:
			fold.Test = append(fold.Test, row)
		}
	}
	return fold
}

// givenFold is [foldOf] for the roles of all the rows of [stages.Index.Whole].
func givenFold(index *stages.Index, roles []stages.Role) stages.Fold {
	fold, enrols := foldOf(roles[:index.Len()]), hasRowsIn(index.Whole(), foldOf(roles).Gallery)
	for class, isEnrolled := range hasRowsIn(index, fold.Gallery) {
		if enrols[class] && !isEnrolled && fold.Gallery != nil {
			fold.Unenrolled = append(fold.Unenrolled, class)
		}
	}
	return fold
}

// note adds a note about some classes, if there are any.
func (p *Partition) note(index *stages.Index, classes []int, what string) {
	if len(classes) > 0 {
		p.Notes = append(p.Notes, what+": "+people(index, classes))
	}
}

// people names the first few of some classes.
func people(index *stages.Index, classes []int) string {
	return prose.FewOf(index.Classes, classes, 10)
}
