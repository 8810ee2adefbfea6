package load

import (
	"fmt"
	"slices"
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

// sideOf knows the usual spellings: train, Training, TrainSet, testimages, seg_test, val2017, "Test Data".
func sideOf(name string) side {
	for _, word := range wordsOf(name) {
		word = strings.ToLower(word)
		for _, filler := range []string{"set", "data", "images", "image", "imgs", "img", "faces", "database", "db", "集"} {
			word = strings.TrimSuffix(word, filler)
		}
		switch word {
		case "train", "training", "trainval", "gallery", "训练":
			return trainSide
		case "val", "valid", "validation", "dev", "验证":
			return validationSide
		case "test", "tests", "testing", "eval", "evaluation", "probe", "probes", "query", "测试":
			return testSide
		}
	}
	return noSide
}

// wordsOf returns a name's runs of letters. A capital after a small letter starts a new one.
func wordsOf(name string) []string {
	var spaced strings.Builder
	last := ' '
	for _, r := range name {
		if unicode.IsLower(last) && unicode.IsUpper(r) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(r)
		last = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) })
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
		if odd := slices.Concat(train, bySide[testSide]); len(odd) > 0 {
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
