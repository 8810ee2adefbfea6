package score

import (
	"slices"

	"example.com/runpipe/stages"
)

// Twin is a test row left unscored because its fold trains on, or enrols, a row with the same picture.
type Twin struct{ Fold, Test, Train int }

// withoutTwins returns the same dataset, with each image taken for a picture of its own.
func withoutTwins(index *stages.Index) *stages.Index {
	plain := *index
	plain.Twins = nil
	return &plain
}

// pictureOf returns the first row that holds the same picture as row.
func pictureOf(index *stages.Index, row int) int {
	if index.Twins == nil {
		return row
	}
	return index.Twins[row]
}

// dropTwins removes from each fold's tests the rows that have a twin on its other side, and returns them.
func dropTwins(folds []stages.Fold, index *stages.Index) []Twin {
	if index.Twins == nil {
		return nil
	}
	var twins []Twin
	knownCopy := make([]int, index.Len()) // by picture: 1 + a row that is trained on or enrolled, or 0
	for f, fold := range folds {
		clear(knownCopy)
		for _, rows := range [][]int{fold.Train, fold.Gallery} {
			for _, row := range slices.Backward(rows) {
				knownCopy[index.Twins[row]] = 1 + row
			}
		}
		kept := fold.Test[:0]
		for _, row := range fold.Test {
			if twin := knownCopy[index.Twins[row]]; twin > 0 {
				twins = append(twins, Twin{Fold: f, Test: row, Train: twin - 1})
			} else {
				kept = append(kept, row)
			}
		}
		folds[f].Test = kept
	}
	return twins
}
