package score

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"example.com/runpipe/stages"
)

var folders = splitter{
	Description: stages.Description{Name: "folders", Help: "the dataset's own train and test folders", Version: 1},
	assign: func(_ stages.Spec, index *stages.Index, _ Options) (*Partition, error) {
		if !slices.Contains(index.Roles, stages.Train) || !slices.Contains(index.Roles, stages.Test) {
			return nil, errors.New("the dataset does not have both a train and a test folder with images; use --split kfold")
		}
		return given(index, foldOf(index.Roles)), nil
	},
}

// ByPattern makes one fold from two regular expressions on the images' paths.
// If one of them is empty, it stands for the images that the other does not match.
func ByPattern(train, test string, index *stages.Index, o Options) (*Partition, error) {
	trains, err := matches("--train", train, index)
	if err != nil {
		return nil, err
	}
	tests, err := matches("--test", test, index)
	if err != nil {
		return nil, err
	}
	roles := make([]stages.Role, index.Len())
	for row, path := range index.Paths {
		switch {
		case trains[row] && tests[row]:
			return nil, fmt.Errorf("%s matches both --train '%s' and --test '%s'; an image cannot be on both sides, so narrow one of them",
				path, train, test)
		case trains[row], train == "" && !tests[row]:
			roles[row] = stages.Train
		case tests[row], test == "":
			roles[row] = stages.Test
		}
	}
	fold := foldOf(roles)
	if len(fold.Train) == 0 || len(fold.Test) == 0 {
		return nil, fmt.Errorf("all %d images fall on one side; give --train and --test patterns that each match some", index.Len())
	}
	p := given(index, fold)
	if err := p.finish(index, o); err != nil {
		return nil, fmt.Errorf("--train '%s' --test '%s': %w", train, test, err)
	}
	return p, nil
}

// matches says which paths a flag's pattern matches. The empty pattern matches none.
func matches(flag, pattern string, index *stages.Index) ([]bool, error) {
	matched := make([]bool, index.Len())
	if pattern == "" {
		return matched, nil
	}
	re, err := regexp.Compile(pattern)
	if err != nil {
		return nil, fmt.Errorf("%s takes a regular expression, such as '_0[1-5]\\.', not a glob: %w", flag, err)
	}
	for row, path := range index.Paths {
		matched[row] = re.MatchString(path)
	}
	if !slices.Contains(matched, true) {
		return nil, fmt.Errorf("%s '%s' matches none of the %d images%s", flag, pattern, index.Len(), samplePath(index))
	}
	return matched, nil
}

func samplePath(index *stages.Index) string {
	if index.Len() == 0 {
		return ""
	}
	return "; paths are relative to the dataset, such as " + index.Paths[0]
}

// given wraps folds that the user chose, with notes on what they leave out.
func given(index *stages.Index, folds ...stages.Fold) *Partition {
	used, tested := make([]bool, index.Len()), make([]bool, len(index.Classes))
	for _, fold := range folds {
		for _, row := range fold.Train {
			used[row] = true
		}
		for _, row := range fold.Test {
			used[row], tested[index.Labels[row]] = true, true
		}
	}
	var idle, untested []int
	for row, class := range index.Labels {
		if !used[row] {
			idle = append(idle, row)
		} else if !tested[class] {
			untested = append(untested, class)
		}
	}
	p := &Partition{Folds: folds}
	if len(idle) > 0 {
		p.Notes = append(p.Notes, fmt.Sprintf("on neither side of the split, so taking no part: %d of %d images (first: %s)",
			len(idle), index.Len(), index.Paths[idle[0]]))
	}
	p.note(index, slices.Compact(untested), "no test images, so trained on but never tested")
	return p
}
