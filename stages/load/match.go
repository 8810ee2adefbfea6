package load

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"example.com/runpipe/internal/filekind"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages/load/internal/words"
)

// MatchPaths returns, for each path that a user's file lists, its place among a dataset's paths, or -1.
//
// The listed paths may have backslashes, either Unicode form, another letter case, and no suffix. They may all
// start with folders that the dataset's paths lack, such as another machine's. If none matches even so, they
// may lack the folders that all the dataset's paths start with, or be bare file names. A path that could
// stand for two images matches neither.
func MatchPaths(paths, listed []string) []int {
	rows, _ := matchPaths(paths, listed)
	return rows
}

// matchPaths also returns the start that it cut from the listed paths, once they were cleaned.
func matchPaths(paths, listed []string) (rows []int, foreign string) {
	rows = make([]int, len(listed))
	exact, found := placesOf(paths, unchanged), 0
	for i, p := range listed {
		if rows[i] = exact.of(p); rows[i] >= 0 {
			found++
		}
	}
	if found == len(listed) || len(paths) == 0 {
		return rows, ""
	}
	paths, listed = slice.Map(paths, cleanPath), slice.Map(listed, cleanPath)
	common := commonFolder(paths)
	for _, shorten := range []func(string) string{
		unchanged,
		func(p string) string { return p[len(common):] },
		path.Base,
	} {
		find := spellingsOf(slice.Map(paths, shorten)).find
		foreign = foreignFolder(listed, func(tail string) bool { return find(tail) >= 0 })
		for i, p := range listed {
			if rows[i] < 0 {
				rows[i] = find(p)
			}
			if tail, ok := strings.CutPrefix(p, foreign); ok && rows[i] < 0 && foreign != "" {
				rows[i] = find(tail)
			}
			if rows[i] >= 0 {
				found++
			}
		}
		if found > 0 {
			break
		}
	}
	return rows, foreign
}

func unchanged(name string) string { return name }

// spellings finds a name among some, however a list spells it: macOS writes an accent apart
// from its letter, Windows ignores letter case, and many published lists leave out the suffix.
type spellings struct {
	names                 []string
	normal, folded, stems places
	byStem                func() map[string][]string // for messages
}

func spellingsOf(names []string) spellings {
	byStem := sync.OnceValue(func() map[string][]string {
		alike := map[string][]string{}
		for _, name := range slices.Sorted(slices.Values(names)) {
			alike[foldedStem(name)] = append(alike[foldedStem(name)], name)
		}
		return alike
	})
	return spellings{names, placesOf(names, words.Normal), placesOf(names, words.Folded), placesOf(names, foldedStem), byStem}
}

func foldedStem(name string) string { return filekind.ImageStem(words.Folded(name)) }

// find returns the place of the name that is meant: as it is, or else in any letter case, or else
// without its suffix. That is -1 if there is none, or if the first of these ways finds several.
func (s spellings) find(name string) int {
	if at, ok := s.normal[words.Normal(name)]; ok {
		return at
	}
	if at, ok := s.folded[words.Folded(name)]; ok {
		return at
	}
	return s.stems.of(words.Folded(name))
}

// whyNot explains a name that find does not find, if any name is like it.
func (s spellings) whyNot(name string) error {
	switch folded, alike := words.Folded(name), s.byStem()[foldedStem(name)]; {
	case alike == nil:
		return nil
	case s.folded[folded] < 0 || s.stems[folded] < 0:
		return fmt.Errorf("it could be any of %s; write the whole name", words.Some(alike))
	default:
		return fmt.Errorf("no such file, though %s exists; correct the suffix in the list, or leave it off", alike[0])
	}
}

// places maps a key to its place in a list, or to -1 if several items share the key.
type places map[string]int

func placesOf(items []string, key func(string) string) places {
	p := make(places, len(items))
	for at, item := range items {
		k := key(item)
		if _, shared := p[k]; shared {
			at = -1
		}
		p[k] = at
	}
	return p
}

func (p places) of(key string) int {
	if at, ok := p[key]; ok {
		return at
	}
	return -1
}

// slashed returns a written path with forward slashes, and without "./" and the like.
func slashed(written string) string { return path.Clean(strings.ReplaceAll(written, `\`, "/")) }

// cleanPath returns the one spelling in which paths are compared.
func cleanPath(written string) string { return words.Normal(slashed(written)) }

// isAbsolute reports whether a path is absolute on any system.
func isAbsolute(p string) bool { return path.IsAbs(p) || len(p) > 2 && p[1:3] == ":/" }

// foreignFolder returns the start that must be cut from paths, such as "C:/Users/me/faces/", for them to exist here.
// A sample of the paths votes, and one answer serves all: a missing file must not be replaced by a namesake.
func foreignFolder(paths []string, exists func(tail string) bool) string {
	const sample = 50
	votes, best := map[string]int{}, ""
	// All vote if none of the sample exists, as when a list covers a far larger set.
	for _, step := range []int{1 + len(paths)/sample, 1} {
		for i := 0; i < len(paths); i += step {
			for tail, more := paths[i], true; more; _, tail, more = strings.Cut(tail, "/") {
				if exists(tail) {
					start := strings.TrimSuffix(paths[i], tail)
					votes[start]++
					if votes[start] > votes[best] {
						best = start
					}
					break
				}
			}
		}
		if len(votes) > 0 {
			break
		}
	}
	return best
}

// commonFolder returns the longest start, ending in a slash, that the paths share.
func commonFolder(paths []string) string {
	common, _ := path.Split(paths[0])
	for _, p := range paths {
		for !strings.HasPrefix(p, common) {
			common, _ = path.Split(common[:len(common)-1])
		}
	}
	return common
}
