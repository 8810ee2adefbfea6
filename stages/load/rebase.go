package load

import (
	"fmt"
	"path"
	"strings"

	"golang.org/x/text/unicode/norm"

	"example.com/runpipe/stages/internal/listfile"
)

// locateRows returns each row's name in s.tree. Under --root, that folder becomes the tree.
func (s *Source) locateRows(list *listfile.List, dir string) ([]string, error) {
	locations := make([]string, len(list.Rows))
	for i, row := range list.Rows {
		locations[i] = path.Clean(row.Cell(list.Paths))
	}
	if s.options.Root != "" {
		root := disk(s.options.Root)
		if e := root.stat("."); e.err != nil {
			return nil, fmt.Errorf("--root %s: %w", root, e.err)
		}
		if err := s.tree.Close(); err != nil {
			return nil, err
		}
		s.tree, dir = root, "."
	}
	foreign := ""
	if _, isZip := s.tree.(archive); isZip || s.options.Root != "" {
		foreign = foreignFolder(locations, func(tail string) bool {
			_, e := statSpelled(s.tree, path.Join(dir, tail))
			return e.isFile()
		})
	}
	for i, location := range locations {
		if locations[i] = strings.TrimPrefix(location, foreign); !isAbsolute(locations[i]) {
			locations[i] = path.Join(dir, locations[i])
		}
	}
	return locations, nil
}

// isAbsolute reports whether a path is absolute on any system.
func isAbsolute(p string) bool { return path.IsAbs(p) || len(p) > 2 && p[1:3] == ":/" }

// foreignFolder returns the start that must be cut from paths, such as "C:/Users/me/faces/", for them to exist here.
// A sample of the paths votes, and one answer serves all: a missing file must not be replaced by a namesake.
func foreignFolder(paths []string, exists func(tail string) bool) string {
	const sample = 50
	votes, best := map[string]int{}, ""
	for i := 0; i < len(paths); i += 1 + len(paths)/sample {
		for tail, more := paths[i], true; more; _, tail, more = strings.Cut(tail, "/") {
			if !isAbsolute(tail) && exists(tail) {
				start := strings.TrimSuffix(paths[i], tail)
				if votes[start]++; votes[start] > votes[best] {
					best = start
				}
				break
			}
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

// statSpelled finds a listed file, and its name on disk: macOS writes an accent apart from its letter.
func statSpelled(t tree, name string) (string, entry) {
	e := t.stat(name)
	if e.err == nil {
		return name, e
	}
	for _, form := range []norm.Form{norm.NFC, norm.NFD} {
		if other := form.String(name); other != name && t.stat(other).isFile() {
			return other, t.stat(other)
		}
	}
	return name, e
}
