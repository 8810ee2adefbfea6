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

	"example.com/runpipe/internal/filekind"
	"example.com/runpipe/internal/table"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/listfile"
)

var (
	labelNames = append([]string{
		"label", "labels", "class", "classname", "classid", "person", "personid", "personname", "subject", "subjectid",
		"identity", "category", "target",
	}, vagueLabelNames...)
	// vagueLabelNames may as well head an image's own name or number.
	vagueLabelNames = []string{"name", "id", "y"}
	roleNames       = []string{"role", "split", "set", "subset", "partition"}
	foldNames       = []string{"fold", "folds", "kfold", "testfold", "foldid"}
)

// readListFile reads a list, which on disk may also be a table. It names any other kind of file for what it is.
func readListFile(t tree, name string) (*listfile.List, error) {
	if t.stat(name).mode.IsDir() {
		return nil, errors.New("it is a folder, not a list")
	}
	folder, onDisk := t.(disk)
	if t.stat(name).isFile() { // a look at the head of a pipe would use it up
		switch kind := filekind.Of(head(t, name)); {
		case onDisk && (kind == filekind.ArrowFile || kind == filekind.ArrowStream || kind == filekind.Parquet):
			header, cells, err := table.ReadColumns(folder.path(name))
			if err != nil {
				return nil, err
			}
			return listfile.FromCells(header, cells)
		case kind != filekind.Other:
			return nil, kind.Refusal("a list of images")
		}
	}
	data, err := readWhole(t, name, new([]byte))
	if err != nil {
		return nil, cause(err)
	}
	return listfile.Parse(data)
}

// readList fills s from the list file of this name in s.tree.
func (s *Source) readList(ctx context.Context, name string) error {
	list, err := readListFile(s.tree, name)
	if err != nil {
		return err
	}
	return s.readRows(ctx, list, name)
}

// readRows fills s from a list, whose file has this name.
func (s *Source) readRows(ctx context.Context, list *listfile.List, name string) error {
	if listsPairs(list) {
		return errPairs
	}
	files, err := s.findListed(ctx, list, path.Dir(name))
	if err != nil {
		return err
	}
	s.listed, s.named = true, make(map[string]bool, len(files))
	var present []string
	for _, f := range files {
		if s.named[f.location] = true; f.isFile() && litterReason(path.Base(f.location), false) == "" {
			present = append(present, f.location)
		}
	}
	if len(present) == 0 {
		return s.whyNoFiles(list, files, path.Dir(name))
	}
	labels, err := s.labelColumn(list)
	if err != nil && s.options.Need != NoLabels {
		return err
	}
	labelIsLast := labels >= 0 && labels == len(list.Header)-1 ||
		list.Header == nil && slices.ContainsFunc(list.Rows, func(r listfile.Row) bool { return labels >= 0 && len(r.Cells) == labels+1 })
	root, lines, headings := commonFolder(present), make(map[string]int, len(present)), list.Header
	for i, row := range list.Rows {
		f := File{Path: files[i].path, Label: cellLabel(row.Cell(labels)), location: files[i].location, row: i}
		f.relative = asText(strings.TrimPrefix(f.location, root), charmap.ISO8859_1)
		problem := ""
		switch reason := cmp.Or(litterReason(path.Base(f.location), false), s.exclusion(f, root)); {
		case f.Path == "":
			f.Path, problem = path.Base(name), "the row has no path"
		case reason != "":
			s.Skipped = append(s.Skipped, Skip{f.Path, reason})
			continue
		case files[i].err != nil && len(lines) == 0 && list.Header == nil && mayBeHeading(row):
			s.notef("line %d names no file, and is taken as a heading: %s", row.Line, strings.Join(row.Cells, ", "))
			headings = row.Cells
			continue
		case files[i].err != nil:
			problem = files[i].err.Error()
		case !files[i].isFile():
			problem = "not a file"
		case f.Label == "" && s.options.Label == "" && s.options.Need != NoLabels:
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
	s.keepListColumns(list, headings, labels)
	return nil
}

// mayBeHeading reports whether a row, in a list that has no known header, holds words and not a path. 000001 is a path without its suffix.
func mayBeHeading(row listfile.Row) bool {
	first := row.Cell(0)
	isHeading := func(cell string) bool {
		return listfile.IsOneOf(cell, slices.Concat(labelNames, roleNames, foldNames)...)
	}
	return !listfile.LooksLikePath(first) && (!strings.ContainsAny(first, `/\0123456789`) || slices.ContainsFunc(row.Cells, isHeading))
}

// exclusion names the glob of --exclude that leaves out a listed file, or returns "". The folders that all
// the files share, root, are not the dataset's, but a glob may name a file by its whole path as the list writes it.
func (s *Source) exclusion(f File, root string) string {
	if len(s.exclude) == 0 {
		return ""
	}
	reason := cmp.Or(s.exclude.listedReason(f.relative), s.exclude.reason(f.Path, false))
	if reason == "" && root != "" {
		reason = s.exclude.reason(slashed(f.Path), false)
	}
	return reason
}

// keepListColumns makes a column of each of a list's columns besides the paths and the labels.
func (s *Source) keepListColumns(list *listfile.List, headings []string, labels int) {
	if slices.ContainsFunc(s.Files, func(f File) bool { return f.Path != list.Rows[f.row].Cell(list.Paths) }) {
		name := listfile.Row{Cells: headings}.Cell(list.Paths)
		if name == "" || strings.EqualFold(name, "path") {
			name = "listed_path"
		}
		s.Columns = append(s.Columns, stages.Column{Name: name, Values: list.Cells(list.Paths)}) // so that results still merge with the list
	}
	if headings == nil && hasRolesThird(list) {
		headings = []string{"", "", "role"}
	}
	s.Columns = append(s.Columns, furtherColumns(list, headings, labels)...)
}

// hasRolesThird reports whether a list without a header has train or test as the third cell of every row.
func hasRolesThird(list *listfile.List) bool {
	return !slices.ContainsFunc(list.Rows, func(r listfile.Row) bool { return !isRole(r.Cell(2)) })
}

// isMissing reports whether a cell is what pandas or a spreadsheet, in any language, writes where it has no value:
// NaN, #NAME?, #DIV/0!, #N/A, #NV, Err:502, or the #### of a narrow column. #12 is a label, and so is NA.
func isMissing(cell string) bool {
	if rest, ok := strings.CutPrefix(cell, "#"); ok {
		letters := []rune(rest)
		return strings.HasSuffix(rest, "!") || strings.HasSuffix(rest, "?") || len(letters) == 3 && letters[1] == '/' ||
			len(rest) > 1 && strings.Trim(rest, "#") == "" || slices.Contains([]string{"NV", "GETTING_DATA", "SAKNAS", "BRAK", "YOK"}, rest)
	}
	code, ok := strings.CutPrefix(cell, "Err:")
	return ok && whole(code) >= 0 || cell == "NaN" || cell == "<NA>" || strings.EqualFold(cell, "n/a")
}

// cellLabel returns the label or the value in a cell, with plain single spaces. What stands for a missing value is "".
func cellLabel(cell string) string {
	if isMissing(cell) {
		return ""
	}
	return labelText(strings.Join(strings.Fields(cell), " "))
}

// labelColumn returns the column of labels. That is -1 if --label gives them and the list has none, and with an error.
func (s *Source) labelColumn(list *listfile.List) (int, error) {
	header := slices.Clone(list.Header)
	if header != nil {
		header[list.Paths] = "" // the paths may be headed id
	}
	if name := s.options.LabelColumn; name != "" {
		if column := slices.Index(header, name); column >= 0 {
			return column, nil
		}
		return -1, fmt.Errorf("--label-column %s is not one of its columns (%s)", name, cmp.Or(strings.Join(list.Header, ", "), "it has no header"))
	}
	named := &listfile.List{Header: header}
	column := named.Column(labelNames...)
	var likeLabels, others []string // the headings of the columns besides the path, the role and the fold
	for _, heading := range header {
		if listfile.IsOneOf(heading, labelNames...) && (heading != "y" || !slices.Contains(header, "x")) { // x and y are a place
			likeLabels = append(likeLabels, heading)
		} else if heading != "" && !listfile.IsOneOf(heading, slices.Concat(roleNames, foldNames)...) {
			others = append(others, heading)
		}
	}
	if len(likeLabels) == 0 {
		column = -1
	}
	last := list.Rows[len(list.Rows)-1] // a row that is surely no heading
	switch {
	case s.options.Label != "" || named.Column("label", "labels") >= 0:
		return column, nil
	case len(likeLabels) > 1 || len(likeLabels) == 1 && len(others) > 0 && listfile.IsOneOf(likeLabels[0], vagueLabelNames...):
		return -1, fmt.Errorf("the labels could be in any of the columns %s; rename the right one to label, or name it with --label-column", strings.Join(append(likeLabels, others...), ", "))
	case column >= 0:
		if len(others) > 0 {
			s.notef("the labels are in the column %s", likeLabels[0])
		}
		return column, nil
	case len(header) == 2 && len(others) == 1 && s.options.Need != NoLabels:
		return 1 - list.Paths, nil
	case len(header) > 1:
		return -1, fmt.Errorf("none of the columns (%s) is called label; name the one that is with --label-column, or take the labels from the paths with --label REGEX", strings.Join(list.Header, ", "))
	case header != nil || list.Width() == 1:
		return -1, fmt.Errorf("line %d has one column (%s); expected path,label on each line, or --label REGEX to take labels from the paths",
			list.Rows[0].Line, list.Rows[0].Cell(0))
	case list.Width() == 2 || hasRolesThird(list):
	case list.Spaced && slices.ContainsFunc(list.Rows, func(r listfile.Row) bool { return len(r.Cells) > 2 && whole(r.Cells[1]) < 0 && !mayBeHeading(r) }):
		return -1, errors.New("spaces part its cells, and several words follow a path, so it is unclear where a label ends; put quotes round such labels, or add a header")
	case last.Cell(2) != "":
		s.notef("the labels are in the second column (%s); to choose another, add a header that names path and label", last.Cell(1))
	}
	return 1, nil
}
