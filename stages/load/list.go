package load

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"example.com/runpipe/internal/listfile"
	"example.com/runpipe/internal/natural"
	"example.com/runpipe/internal/parallel"
)

var (
	labelNames = []string{
		"label", "labels", "class", "classname", "classid", "person", "personid", "subject", "subjectid",
		"identity", "category", "target", "name", "id", "y",
	}
	roleNames = []string{"role", "split", "set", "subset", "partition"}
)

func readListFile(t tree, name string) (*listfile.List, error) {
	data, err := readWhole(t, name, new([]byte))
	if err != nil {
		return nil, cause(err)
	}
	return listfile.Parse(data)
}

// readList fills s from the list file of this name in s.tree.
func (s *Source) readList(ctx context.Context, name string) error {
	s.listed = true
	list, err := readListFile(s.tree, name)
	if err != nil {
		return err
	}
	labels, err := s.labelColumn(list)
	if err != nil {
		return err
	}
	locations, err := s.locateRows(list, path.Dir(name))
	if err != nil {
		return err
	}
	entries := make([]entry, len(locations))
	if err := parallel.For(ctx, len(entries), func(i int) error {
		entries[i] = s.tree.stat(locations[i])
		return nil
	}); err != nil {
		return err
	}
	var present []string
	for i, e := range entries {
		if e.err == nil && e.mode.IsRegular() {
			present = append(present, locations[i])
		}
	}
	if len(present) == 0 {
		first := list.Rows[0]
		return fmt.Errorf("none of its %s names a file that exists (line %d: %s).\n"+
			"Paths start from the list's own folder; if the images are elsewhere, give their folder with --root DIR",
			count(len(list.Rows), "row"), first.Line, first.Cell(list.Paths))
	}

	root, lines := commonFolder(present), make(map[string]int, len(present))
	for i, row := range list.Rows {
		f := File{Path: strings.TrimPrefix(locations[i], root), Label: labelText(row.Cell(labels)), Stamp: entries[i].stamp, location: locations[i], row: i}
		written := row.Cell(list.Paths)
		problem := ""
		switch reason := cmp.Or(litterReason(path.Base(f.location), false), s.exclude.listedReason(f.Path)); {
		case written == "":
			f.Path, problem = name, "the row has no path"
		case reason != "":
			s.Skipped = append(s.Skipped, Skip{f.Path, reason})
			continue
		case entries[i].err != nil && len(lines) == 0 && list.Header == nil && !listfile.LooksLikePath(written) && !strings.Contains(written, "/"):
			s.notef("line %d names no file, and is taken as a heading: %s", row.Line, strings.Join(row.Cells, ", "))
			continue
		case entries[i].err != nil:
			problem = entries[i].err.Error()
		case !entries[i].mode.IsRegular():
			problem = "not a file"
		case f.Label == "" && s.options.Label == "":
			problem = "the row has no label"
		case list.Header != nil && len(row.Cells) > len(list.Header) && labels == len(list.Header)-1:
			problem = "the row has more cells than the header; put quotes round a label that holds the separator"
		case lines[f.location] != 0:
			problem = fmt.Sprintf("already listed on line %d", lines[f.location])
		default:
			lines[f.location] = row.Line
			s.Files = append(s.Files, f)
			continue
		}
		s.bad = append(s.bad, Skip{f.Path, fmt.Sprintf("line %d: %s", row.Line, problem)})
	}
	return s.listRoles(list)
}

func (s *Source) labelColumn(list *listfile.List) (int, error) {
	column := list.Column(labelNames...)
	switch {
	case column >= 0 || s.options.Label != "":
		return column, nil
	case len(list.Header) == 2:
		return 1 - list.Paths, nil
	case len(list.Header) > 2:
		return 0, fmt.Errorf("none of the columns (%s) is called label; rename the one that is", strings.Join(list.Header, ", "))
	case !slices.ContainsFunc(list.Rows, func(r listfile.Row) bool { return len(r.Cells) > 1 }):
		return 0, fmt.Errorf("line %d has one column (%s); expected path,label on each line, or --label REGEX to take labels from the paths",
			list.Rows[0].Line, list.Rows[0].Cell(0))
	}
	return 1, nil
}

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
			e := s.tree.stat(path.Join(dir, tail))
			return e.err == nil && e.mode.IsRegular()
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

// listRoles gives the files their roles: from a column of train and test, or else from their top folders.
func (s *Source) listRoles(list *listfile.List) error {
	column := list.Column(roleNames...)
	sideName := func(f File) string {
		if column >= 0 {
			return list.Rows[f.row].Cell(column)
		}
		top, _, _ := strings.Cut(f.Path, "/")
		return top
	}
	var names []string
	for _, f := range s.Files {
		name := sideName(f)
		if slices.Contains(names, name) {
			continue
		}
		if sideOf(name) == noSide {
			if column >= 0 {
				s.notef("the column %s gives no split: line %d has %q, not train or test", list.Header[column], list.Rows[f.row].Line, name)
			}
			return nil
		}
		names = append(names, name)
	}
	slices.SortFunc(names, natural.Compare)
	roles, err := s.rolesOf(names)
	for i, f := range s.Files {
		s.Files[i].Role = roles[sideName(f)]
	}
	return err
}
