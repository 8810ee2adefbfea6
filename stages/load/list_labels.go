package load

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/runpipe/stages/internal/listfile"
)

// The headings of a list's columns, as [listfile.Column] takes them.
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
func (s *builder) labelColumn(list *listfile.List) (int, error) {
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
	column := listfile.Column(header, labelNames...)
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
	case s.options.Label != "" || listfile.Column(header, "label", "labels") >= 0:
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
