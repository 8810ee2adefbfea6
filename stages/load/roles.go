package load

import (
	"fmt"
	"strings"
	"unicode"

	"example.com/runpipe/stages"
)

// side is what a folder's name, or a list's cell, says that its images are for.
type side uint8

const (
	noSide side = iota
	trainSide
	validationSide
	testSide
)

// sideOf knows the usual spellings: train, Training, TrainSet, test_images, seg_test, val2017, "Test Data".
func sideOf(name string) side {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) })
	for i := len(words) - 1; i >= 0; i-- {
		word := words[i]
		for _, filler := range []string{"set", "data", "images", "image", "imgs", "img", "faces", "database", "db", "dir", "split"} {
			word = strings.TrimSuffix(word, filler)
		}
		switch word {
		case "":
			continue
		case "train", "training", "gallery":
			return trainSide
		case "val", "valid", "validation":
			return validationSide
		case "test", "tests", "testing", "probe", "probes":
			return testSide
		}
		break
	}
	return noSide
}

// rolesOf returns the role of each top folder, or nil if they are not train and test folders.
// A validation folder is tested on only where there is no test folder.
func (s *Source) rolesOf(names []string) (map[string]stages.Role, error) {
	var bySide [testSide + 1][]string
	for _, name := range names {
		bySide[sideOf(name)] = append(bySide[sideOf(name)], name)
	}
	train, tested, spare, others := bySide[trainSide], bySide[testSide], bySide[validationSide], bySide[noSide]
	if len(tested) == 0 {
		tested, spare = spare, nil
	}
	byFolder := s.options.Label == "" && !s.listed
	switch {
	case len(train) > 0 && len(tested) > 0 && len(others) == 0:
	case !byFolder:
		return nil, nil
	case len(train) > 0 && len(tested) > 0:
		const few = 5
		return nil, fmt.Errorf("beside %s/ and %s/ there are other folders of images (%s), so it is unclear which are classes.\n"+
			"Leave the others out with %s, or make every top folder a class with --label '^([^/]+)/'",
			train[0], tested[0], some(others), excludeFlags(others[:min(len(others), few)]))
	default:
		if odd := append(train, bySide[testSide]...); len(odd) > 0 {
			s.notef("%s is taken as a class: only a pair of train and test folders makes a split", some(odd))
		}
		return nil, nil
	}
	roles := map[string]stages.Role{}
	for _, name := range train {
		roles[name] = stages.Train
	}
	for _, name := range tested {
		roles[name] = stages.Test
	}
	if len(spare) > 0 {
		s.notef("the images in %s are neither trained on nor tested by --split folders", some(spare))
	}
	return roles, nil
}
