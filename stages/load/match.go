package load

import (
	"path"
	"strings"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages/internal/imagefile"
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
	exact, found := placesOf(paths, func(p string) string { return p }), 0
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
		func(p string) string { return p },
		func(p string) string { return p[len(common):] },
		path.Base,
	} {
		find := finderAmong(slice.Map(paths, shorten))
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

// finderAmong returns a function that finds a name among names: as it is, or else in any letter case, or else without its suffix.
func finderAmong(names []string) func(string) int {
	exact, folded := placesOf(names, func(p string) string { return p }), placesOf(names, strings.ToLower)
	stems := placesOf(names, func(p string) string { return strings.ToLower(stem(p)) })
	return func(name string) int {
		if at, ok := exact[name]; ok {
			return at
		}
		name = strings.ToLower(name)
		if at, ok := folded[name]; ok {
			return at
		}
		return stems.of(name)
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
func cleanPath(written string) string { return labelText(slashed(written)) }

// stem returns a name without its suffix, if that is an image's.
func stem(name string) string {
	if imagefile.Named(name) {
		return strings.TrimSuffix(name, path.Ext(name))
	}
	return name
}

// isAbsolute reports whether a path is absolute on any system.
func isAbsolute(p string) bool { return path.IsAbs(p) || len(p) > 2 && p[1:3] == ":/" }

// foreignFolder returns the start that must be cut from paths, such as "C:/Users/me/faces/", for them to exist here.
// A sample of the paths votes, and one answer serves all: a missing file must not be replaced by a namesake.
func foreignFolder(paths []string, exists func(tail string) bool) string {
	const sample = 50
	votes, best := map[string]int{}, ""
	for _, step := range []int{1 + len(paths)/sample, 1} { // all vote if none of the sample exists, as when a list covers a far larger set
		for i := 0; i < len(paths); i += step {
			for tail, more := paths[i], true; more; _, tail, more = strings.Cut(tail, "/") {
				if exists(tail) {
					start := strings.TrimSuffix(paths[i], tail)
					if votes[start]++; votes[start] > votes[best] {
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
