package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/encoding/charmap"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/stages/internal/listfile"
	"example.com/runpipe/stages/internal/natural"
)

var (
	labelNames = append([]string{
		"label", "labels", "class", "classname", "classid", "person", "personid", "personname", "subject", "subjectid",
		"identity", "category", "target",
	}, vagueLabelNames...)
	// vagueLabelNames may as well head an image's own name or number.
	vagueLabelNames = []string{"name", "id", "y"}
	roleNames       = []string{"role", "split", "set", "subset", "partition"}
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
	if list.Column("f0") >= 0 && list.Column("f1") >= 0 {
		return errors.New(`the columns f0, f1... hold features, which are read only from Arrow; convert the table with pd.read_csv(FILE).to_feather("features.arrow")`)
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
		locations[i], entries[i] = statSpelled(s.tree, locations[i])
		return nil
	}); err != nil {
		return err
	}
	var present []string
	for i, e := range entries {
		if e.isFile() && litterReason(path.Base(locations[i]), false) == "" {
			present = append(present, locations[i])
		}
	}
	if len(present) == 0 {
		first := list.Rows[0]
		return fmt.Errorf("none of its %s names a file that exists (line %d: %s).\n"+
			"Paths start from the list's own folder; if the images are elsewhere, give their folder with --root DIR",
			count(len(list.Rows), "row"), first.Line, first.Cell(list.Paths))
	}

	labelIsLast := labels >= 0 && labels == len(list.Header)-1 ||
		list.Header == nil && slices.ContainsFunc(list.Rows, func(r listfile.Row) bool { return len(r.Cells) == labels+1 })
	root, lines := commonFolder(present), make(map[string]int, len(present))
	for i, row := range list.Rows {
		f := File{Label: cellLabel(row.Cell(labels)), location: locations[i], row: i}
		f.Path = asText(strings.TrimPrefix(f.location, root), charmap.ISO8859_1)
		written := row.Cell(list.Paths)
		isName := listfile.LooksLikePath(written) || strings.Contains(written, "/")
		problem := ""
		switch reason := cmp.Or(litterReason(path.Base(f.location), false), s.exclude.listedReason(f.Path)); {
		case written == "":
			f.Path, problem = name, "the row has no path"
		case reason != "":
			s.Skipped = append(s.Skipped, Skip{f.Path, reason})
			continue
		case entries[i].err != nil && !isName && len(lines) == 0 && list.Header == nil:
			s.notef("line %d names no file, and is taken as a heading: %s", row.Line, strings.Join(row.Cells, ", "))
			continue
		case entries[i].err != nil:
			problem = entries[i].err.Error()
		case !entries[i].isFile():
			problem = "not a file"
		case f.Label == "" && s.options.Label == "":
			problem = "the row has no label"
		case labelIsLast && len(row.Cells) > labels+1:
			problem = "the row has more cells than the others; put quotes round a label that holds the separator"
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

// cellLabel returns the label in a cell, with plain single spaces. What stands for a missing value is no label.
func cellLabel(cell string) string {
	if cell == "NaN" || strings.EqualFold(cell, "n/a") || cell == "#N/A" || strings.HasPrefix(cell, "#") && strings.HasSuffix(cell, "!") {
		return ""
	}
	return labelText(strings.Join(strings.Fields(cell), " "))
}

func (s *Source) labelColumn(list *listfile.List) (int, error) {
	column := list.Column(labelNames...)
	var likeLabels, others []string // the headings of the columns besides the path and the role
	for i, heading := range list.Header {
		if (&listfile.List{Header: []string{heading}}).Column(labelNames...) == 0 {
			likeLabels = append(likeLabels, heading)
		} else if i != list.Paths && i != roleColumn(list) && heading != "" {
			others = append(others, heading)
		}
	}
	switch {
	case s.options.Label != "" || list.Column("label", "labels") >= 0:
		return column, nil
	case len(likeLabels) > 1 || len(others) > 0 && list.Column(vagueLabelNames...) >= 0:
		return 0, fmt.Errorf("the labels could be in any of the columns %s; rename the right one to label", strings.Join(append(likeLabels, others...), ", "))
	case column >= 0:
		if len(others) > 0 {
			s.notef("the labels are in the column %s; not used: %s", likeLabels[0], some(others))
		}
		return column, nil
	case len(list.Header) == 2:
		return 1 - list.Paths, nil
	case len(list.Header) > 2:
		return 0, fmt.Errorf("none of the columns (%s) is called label; rename the one that is", strings.Join(list.Header, ", "))
	case !slices.ContainsFunc(list.Rows, func(r listfile.Row) bool { return len(r.Cells) > 1 }):
		return 0, fmt.Errorf("line %d has one column (%s); expected path,label on each line, or --label REGEX to take labels from the paths",
			list.Rows[0].Line, list.Rows[0].Cell(0))
	case roleColumn(list) < 0 && list.Rows[0].Cell(2) != "":
		s.notef("the labels are in the second column (%s), and later ones are not used; to choose another, add a header that names path and label", list.Rows[0].Cell(1))
	}
	return 1, nil
}

// roleColumn returns the column of train and test, or -1. Without a header, that can be the third.
func roleColumn(list *listfile.List) int {
	if list.Header == nil && !slices.ContainsFunc(list.Rows, func(r listfile.Row) bool { return sideOf(r.Cell(2)) == noSide }) {
		return 2
	}
	return list.Column(roleNames...)
}

// listRoles gives the files their roles: from a column of train and test, or else from their top folders.
func (s *Source) listRoles(list *listfile.List) error {
	column := roleColumn(list)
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
