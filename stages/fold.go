package stages

import "fmt"

// Fold is one round of an evaluation: the rows that are learned from, and what is then tested.
// Each list of rows is in rising order. A fold tests either images or pairs, never both.
type Fold struct {
	// Name is the user's own name for the fold, such as a column's value. It is empty if the fold only has a number.
	Name string
	// Train is the only rows from which anything is learned.
	Train []int
	// Gallery is the rows that stand for the known people. It is nil if the training rows do.
	Gallery []int
	// Unenrolled is the people, in rising order, whose images in the gallery are all bad files. Their tests are misses.
	Unenrolled []int
	// Test is the images to identify among the known people.
	Test []int
	// Pairs is the pairs of images to verify.
	Pairs []Pair
	// Among is the rows of which every pair is verified, if there are any. Pairs is then only a sample of those.
	Among []int
	// BadAmong is the bad files that belong with them, as rows of [Index.Whole]. Each pair that has one is rejected.
	BadAmong []int
	// ReferencePairs are pairs of different people among the training rows. They are not tests: a model scores
	// them after Pairs, so that a threshold can be carried from one model's scale of scores to another's.
	ReferencePairs []Pair
}

// Pair is two rows, and whether they show the same person.
type Pair struct {
	A, B int
	Same bool
	// Absent is 0 unless the dataset lacks one of the two images, or both. Then A and B are only stand-ins,
	// the pair is rejected at any threshold, and [Index.PathsOf] finds the images' own paths by this number.
	Absent int32
}

// Enrolled returns the rows with which the test images are compared.
func (f Fold) Enrolled() []int {
	if f.Gallery != nil {
		return f.Gallery
	}
	return f.Train
}

// String lists the parts that f has.
func (f Fold) String() string {
	text := fmt.Sprint("{Train:", f.Train)
	if f.Gallery != nil {
		text += fmt.Sprint(" Gallery:", f.Gallery)
	}
	if f.Pairs != nil {
		return fmt.Sprint(text, " Pairs:", f.Pairs, "}")
	}
	return fmt.Sprint(text, " Test:", f.Test, "}")
}

// maxFoldRows bounds folds x images, since every fold lists its rows: this many take 512 MiB.
const maxFoldRows = 1 << 26

// CheckFoldCount refuses more folds of a dataset than fit in memory.
func CheckFoldCount(folds int, index *Index) error {
	if most := maxFoldRows / max(index.Len(), 1); folds > most {
		return fmt.Errorf("%d folds are too many for %d images (at most %d); use fewer, as in --split kfold:n=10",
			folds, index.Len(), most)
	}
	return nil
}
