package stages

import "fmt"

// SplitFile is a split file that has been read.
type SplitFile struct {
	// Name is the file's name in a folder of split files, each of which is one fold. It is empty for a file that was named itself.
	Name string
	Rows []Listed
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
