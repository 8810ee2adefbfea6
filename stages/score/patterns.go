package score

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
)

// Patterns are regular expressions on the images' paths, one for each side of a fold.
//
// Without Gallery, an empty Train or Test stands for the images that the other does not match.
// With it, an empty Test stands for the rest, and an empty Train means that the gallery is learned from.
type Patterns struct{ Train, Gallery, Test string }

// A side is one of the patterns, with the name of its flag.
type side struct {
	name, pattern string
	role          stages.Role
}

// sides returns the patterns that are not empty.
func (p Patterns) sides() []side {
	all := []side{{"train", p.Train, stages.Train}, {"gallery", p.Gallery, stages.Gallery}, {"test", p.Test, stages.Test}}
	return slices.DeleteFunc(all, func(s side) bool { return s.pattern == "" })
}

func (s side) String() string { return fmt.Sprintf("--%s '%s'", s.name, s.pattern) }

// String is the split's name in results, such as train=_1:test=_2.
func (p Patterns) String() string {
	return strings.Join(slice.Map(p.sides(), func(s side) string { return s.name + "=" + s.pattern }), ":")
}

// Split makes the one fold that the patterns describe.
func (p Patterns) Split(index *stages.Index, o Options) (*Partition, error) {
	rest := stages.NoRole
	if p.Test == "" {
		rest = stages.Test
	} else if p.Train == "" && p.Gallery == "" {
		rest = stages.Train
	}
	whole := index.Whole()
	roles, matchedBy := slices.Repeat([]stages.Role{rest}, whole.Len()), make([]*side, whole.Len())
	for _, s := range p.sides() {
		rows, err := s.matches(whole)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			if other := matchedBy[row]; other != nil {
				return nil, fmt.Errorf("%s matches both %s and %s; an image cannot be on both sides, so narrow one of them",
					whole.Paths[row], other, s)
			}
			roles[row], matchedBy[row] = s.role, &s
		}
	}
	fold := givenFold(index, roles)
	if len(fold.Enrolled()) == 0 || !hasTests(fold) {
		return nil, fmt.Errorf("all %d images fall on one side; give --train and --test patterns that each match some", index.Len())
	}
	partition := given(index, fold)
	if err := partition.finish(o.apply(index), o); err != nil {
		return nil, fmt.Errorf("%s: %w", strings.Join(slice.Map(p.sides(), side.String), " "), err)
	}
	return partition, nil
}

// matches returns the rows whose relative paths the pattern matches or, failing that, whose paths as a list
// writes them. There must be some.
func (s side) matches(index *stages.Index) ([]int, error) {
	re, err := regexp.Compile(norm.NFC.String(s.pattern))
	if err != nil {
		return nil, fmt.Errorf("--%s takes a regular expression, such as '_0[1-5]\\.', not a glob: %w", s.name, err)
	}
	for _, paths := range [][]string{index.RelativePaths(), index.Paths} {
		if rows := slice.Where(paths, func(path string) bool { return re.MatchString(norm.NFC.String(path)) }); len(rows) > 0 {
			return rows, nil
		}
	}
	return nil, fmt.Errorf("%s matches none of the %d images%s", s, index.Len(), samplePath(index))
}

func samplePath(index *stages.Index) string {
	if index.Len() == 0 {
		return ""
	}
	return "; the dataset's paths look like " + index.RelativePaths()[0]
}
