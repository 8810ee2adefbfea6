package plan

import (
	"fmt"
	"slices"
	"sync"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/table"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit"
	"example.com/runpipe/stages/project"
	"example.com/runpipe/stages/score"
)

// Fold is a [stages.Fold] with what the steps need to know of it.
type Fold struct {
	stages.Fold
	Title string // names it in messages
	// TrainClassCount is the number of people in the training rows.
	TrainClassCount int
	// KnownClassCount is the number of people among whom a test image is identified: the gallery's, or else those in training.
	KnownClassCount int
	// ScoredRows is every row that gets a score: Test or, on a fold of pairs, all the pairs' rows in rising order.
	ScoredRows []int

	Inner       []*Fold // its training rows split again, for --select
	Calibration *Fold   // sets its threshold, if it tests pairs

	// Blocks are the parts of a fold of allpairs. Each has its Block, and is otherwise a copy of the whole fold: see allpairs.go.
	Blocks    []*Fold
	Block     *score.Block
	whole     *Fold
	blockLine string

	plan        *Plan
	trainCopies int // the training rows that repeat the picture of an earlier one
	// These are the lines that stand for its rows in cache keys. testLine covers all that is not learned from, and so includes galleryLine.
	trainLine, galleryLine, testLine string

	siblings []*Fold       // the folds that it was cut with, itself among them
	pieces   func() pieces // see pieces.go

	degrade stages.Chain // what spoils its test images
	clean   *Fold        // the same fold without that; nil if nothing does
}

// NewFold returns the fold with the given rows.
func (d *Draft) NewFold(rows stages.Fold, title string) *Fold {
	present, _ := score.Classes(d.Index(), rows.Train)
	f := &Fold{
		Fold: rows, Title: title, TrainClassCount: len(present), KnownClassCount: len(present), ScoredRows: rows.Test,
		plan: d.Plan, trainLine: rowsLine("train", rows.Train), testLine: rowsLine("test", rows.Test),
	}
	f.pieces = sync.OnceValue(f.cutIntoPieces)
	f.trainCopies = countCopies(d.Index(), rows.Train)
	if f.trainCopies > 0 {
		f.trainLine += fmt.Sprint(" copies ", f.trainCopies)
	}
	if rows.Gallery != nil {
		enrolled, _ := f.KnownClasses()
		f.KnownClassCount, f.galleryLine = len(enrolled), rowsLine("gallery", rows.Gallery)
		f.testLine += " " + f.galleryLine
	}
	if rows.Unenrolled != nil {
		f.testLine += " " + rowsLine("unenrolled", rows.Unenrolled)
	}
	if rows.Pairs != nil {
		isPaired := make([]bool, d.Index().Len())
		for _, pair := range rows.Pairs {
			isPaired[pair.A], isPaired[pair.B] = true, true
		}
		f.ScoredRows = slice.Where(isPaired, func(paired bool) bool { return paired })
		f.testLine = pairsLine("pairs", rows.Pairs) + " " + pairsLine("reference", rows.ReferencePairs)
	}
	if rows.Among != nil {
		f.ScoredRows = rows.Among
		f.testLine += " " + rowsLine("among", rows.Among)
	}
	return f
}

// WholeFold trains on every image and tests none.
func (d *Draft) WholeFold() *Fold {
	return d.NewFold(stages.Fold{Train: stages.Span(0, d.Index().Len())}, "all images")
}

// OwnTraining returns the rows that the dataset's own roles train on and enrol. Where nothing else trains, the gallery does.
func (d *Draft) OwnTraining() (f stages.Fold) {
	for row, role := range d.Index().Roles {
		switch role {
		case stages.Train:
			f.Train = append(f.Train, row)
		case stages.Gallery:
			f.Gallery = append(f.Gallery, row)
		}
	}
	if f.Train == nil {
		return stages.Fold{Train: f.Gallery}
	}
	return f
}

// Untested reports whether f has nothing to test, as when all its test images were twins. It then need not be fitted.
func (f *Fold) Untested() bool { return len(f.ScoredRows) == 0 }

// ID stands for the fold's rows.
func (f *Fold) ID() string { return f.trainLine + f.testLine }

// Rows returns all the dataset's rows that take part in f, in rising order.
func (f *Fold) Rows() []int {
	return union(f.plan.Index().Len(), f.Train, f.Gallery, f.ScoredRows)
}

// TrainingRows returns the input's rows that f learns from, class by class. With --mirror, each image is followed by its copy.
func (f *Fold) TrainingRows() []int { return f.withMirrors(f.Train) }

// KnownClasses returns the dataset's classes with which the test images are compared,
// and the place among them of each enrolled row. With --mirror, each place stands twice.
func (f *Fold) KnownClasses() (present, labels []int) { return f.classesOf(f.Enrolled()) }

func (f *Fold) withMirrors(images []int) []int {
	if !f.plan.Mirror {
		return images
	}
	rows := make([]int, 0, 2*len(images))
	for _, row := range images {
		rows = append(rows, row, row+f.plan.Index().Len())
	}
	return rows
}

func (f *Fold) classesOf(images []int) (present, labels []int) {
	present, labels = score.Classes(f.plan.Index(), images)
	if f.plan.Mirror {
		labels = slices.Repeat(labels, 2)
		slices.Sort(labels)
	}
	return present, labels
}

// fitsGallery reports whether a method is fitted to f's gallery, because it knows only the people whom it is fitted to.
func (f *Fold) fitsGallery(s stages.Spec) bool { return f.Gallery != nil && !fit.Embeds(s) }

// training returns what a projection may learn from.
func (f *Fold) training() project.Training {
	t := project.Training{Rows: f.TrainingRows(), Classes: f.TrainClassCount, Copies: f.trainCopies}
	_, t.Labels = f.classesOf(f.Train)
	return t
}

// countCopies counts the rows that repeat the picture of an earlier one.
func countCopies(index *stages.Index, rows []int) (copies int) {
	if index.Twins == nil {
		return 0
	}
	seen := make([]bool, index.Len())
	for _, row := range rows {
		if seen[index.Twins[row]] {
			copies++
		}
		seen[index.Twins[row]] = true
	}
	return copies
}

// tableRows returns the input's rows that a table learned from f holds, in rising order.
func (f *Fold) tableRows() []int {
	return union(f.plan.inputRows(f.plan.Index().Len()), f.TrainingRows(), f.withMirrors(f.Gallery), f.ScoredRows)
}

// union returns the rows, all below n, that any of the lists has, in rising order.
func union(n int, lists ...[]int) []int {
	isListed := make([]bool, n)
	for _, rows := range lists {
		for _, row := range rows {
			isListed[row] = true
		}
	}
	return slices.DeleteFunc(stages.Span(0, n), func(row int) bool { return !isListed[row] })
}

// NameRows returns the text columns of a table that holds some of an input's rows. They have roles if f is not nil and tests any.
func (p *Plan) NameRows(rows []int, f *Fold) table.Features {
	index := p.Index()
	t := table.Features{Paths: make([]string, len(rows)), Labels: make([]string, len(rows))}
	for i, row := range rows {
		original := row % index.Len()
		t.Paths[i], t.Labels[i] = index.Paths[original], index.Classes[index.Labels[original]]
		if row != original {
			t.Paths[i] += " (mirrored)"
		}
	}
	if f != nil && !f.Untested() {
		t.Roles = slices.Repeat([]string{"train"}, len(rows))
		for role, own := range map[string][]int{"gallery": f.withMirrors(f.Gallery), "test": f.ScoredRows} {
			for _, row := range own {
				if place, found := slices.BinarySearch(rows, row); found {
					t.Roles[place] = role
				}
			}
		}
	}
	return t
}
