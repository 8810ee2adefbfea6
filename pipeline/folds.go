package pipeline

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"example.com/runpipe/internal/raw"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load"
	"example.com/runpipe/stages/score"
)

// split is one way of cutting the dataset into folds.
type split struct {
	*score.Partition
	name  string
	folds []*fold
}

// fold is a [stages.Fold] with what the steps need to know of it.
type fold struct {
	stages.Fold
	name     string
	classes  int     // in training
	trainKey string  // stands for Train in cache keys
	testKey  string  // and for Test
	inner    []*fold // its training rows split again, for --select
}

func (r *runner) newFold(f stages.Fold, name string) *fold {
	present, _ := score.Classes(&r.data.Index, f.Train)
	return &fold{Fold: f, name: name, classes: len(present), trainKey: "train " + rowsDigest(f.Train), testKey: "test " + rowsDigest(f.Test)}
}

func rowsDigest(rows []int) string {
	fixed := make([]int32, len(rows))
	for i, row := range rows {
		fixed[i] = int32(row)
	}
	return store.Sum(raw.Bytes(fixed)).String()
}

// wholeFold trains on every image and tests none.
func (r *runner) wholeFold() *fold {
	return r.newFold(stages.Fold{Train: stages.Span(0, r.data.Index.Len())}, "all images")
}

// makeSplits cuts the dataset in each of the ways that the experiment names, or in the default way.
func (r *runner) makeSplits() error {
	index, options := &r.data.Index, score.Options{KeepDuplicates: r.e.KeepDuplicates}
	if r.e.Train != "" {
		partition, err := score.ByPattern(r.e.Train, r.e.Test, index, options)
		if err != nil {
			return err
		}
		return r.addSplit(fmt.Sprintf("train=%s:test=%s", r.e.Train, r.e.Test), partition)
	}
	if len(r.grid.splits) == 0 {
		r.e.Split = []string{defaultSplit}
		if index.Roles != nil {
			r.e.Split = []string{"folders"}
		}
		r.grid.splits, _ = score.Parse(r.e.Split[0]) // both are valid
	}
	for _, s := range r.grid.splits {
		if s.Name() == "file" {
			rows, err := load.ReadSplit(s.Text("path"), index)
			if err != nil {
				return err
			}
			for _, skip := range r.data.Skipped {
				options.LeftOut = append(options.LeftOut, skip.Path)
			}
			options.Listed = rows
		}
		partition, err := score.Split(s, index, options)
		if err != nil {
			return err
		}
		if err := r.addSplit(s.String(), partition); err != nil {
			return err
		}
	}
	return nil
}

func (r *runner) addSplit(name string, partition *score.Partition) error {
	s := &split{Partition: partition, name: name}
	leaks, err := r.data.CheckUnseen(partition.Folds)
	if err != nil {
		return err
	}
	r.events.note(slices.Concat(partition.Notes, leaks)...)
	if len(partition.Twins) > 0 {
		first, paths := partition.Twins[0], r.data.Index.Paths
		r.events.note(fmt.Sprintf("%s leaves %s unscored, for a pixel-identical twin in training (first: %s, the same as %s). --keep-duplicates scores them too.",
			name, english.Plural(len(partition.Twins), "test", ""), paths[first.Test], paths[first.Train]))
	}
	for i, plain := range partition.Folds {
		f := r.newFold(plain, fmt.Sprintf("fold %d", i))
		if r.e.Select {
			inner, err := score.Inner(plain, &r.data.Index, score.Options{KeepDuplicates: r.e.KeepDuplicates})
			if err != nil {
				return fmt.Errorf("%s, %s: %w", name, f.name, err)
			}
			for j, plain := range inner {
				f.inner = append(f.inner, r.newFold(plain, fmt.Sprintf("fold %d, inner fold %d", i, j)))
			}
		}
		s.folds = append(s.folds, f)
	}
	r.splits = append(r.splits, s)
	return nil
}

// allFolds lists every fold that is fitted, each outer one before its inner ones.
func (r *runner) allFolds() []*fold {
	var folds []*fold
	for _, s := range r.splits {
		for _, f := range s.folds {
			folds = append(append(folds, f), f.inner...)
		}
	}
	return slices.DeleteFunc(folds, (*fold).untested)
}

// untested reports whether all of f's test images were twins, so that it need not be fitted.
func (f *fold) untested() bool { return len(f.Test) == 0 }

// training returns the input's rows that f trains on, class by class: with --mirror, each image and then its copy.
func (r *runner) training(f *fold) []int {
	if !r.e.Mirror {
		return f.Train
	}
	rows := make([]int, 0, 2*len(f.Train))
	for _, row := range f.Train {
		rows = append(rows, row, row+r.data.Index.Len())
	}
	return rows
}

// trainingClasses returns the dataset's classes that f trains on, and each training row's place among them.
func (r *runner) trainingClasses(f *fold) (present, labels []int) {
	present, labels = score.Classes(&r.data.Index, f.Train)
	if r.e.Mirror {
		labels = slices.Repeat(labels, 2)
		slices.Sort(labels)
	}
	return present, labels
}

// tableRows returns the input's rows that f's feature table holds, in rising order.
func (r *runner) tableRows(f *fold) []int {
	rows := slices.Concat(r.training(f), f.Test)
	slices.Sort(rows)
	return rows
}

// positions finds each of rows in sorted.
func positions(sorted, rows []int) []int {
	if len(sorted) == 0 || sorted[len(sorted)-1] == len(sorted)-1 { // 0, 1, 2, ...
		return rows
	}
	places := make([]int, len(rows))
	for i, row := range rows {
		places[i], _ = slices.BinarySearch(sorted, row)
	}
	return places
}
