package load

import (
	"errors"
	"fmt"
	"slices"

	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load/internal/listfile"
	"example.com/runpipe/stages/load/internal/vocab"
)

// labelColumn returns a list's column of labels. That is -1 if --label gives them and the list has none, and with an error.
func (s *builder) labelColumn(list *listfile.List) (int, error) {
	if list.Header == nil && s.options.LabelColumn != "" {
		return -1, fmt.Errorf("--label-column %s is not one of its columns (it has no header)", s.options.LabelColumn)
	}
	header := slices.Clone(list.Header)
	if header != nil && !vocab.Path.Has(header[list.Paths]) {
		header[list.Paths] = "path" // it was id
	}
	column, err := vocab.NamedLabels(header, s.options.LabelColumn)
	switch {
	case column >= 0 || err != nil || s.options.Label != "":
		return column, err
	case list.Width() == 1:
		return -1, fmt.Errorf("line %d has one column (%s); expected path,label on each line, "+
			"or --label REGEX to take labels from the paths", list.Rows[0].Number, list.Rows[0].Cell(0))
	case header == nil:
		return s.secondColumn(list)
	}
	columns := make([]stages.Column, len(header))
	for at, name := range header {
		columns[at] = list.Column(at, name)
	}
	column, err = vocab.LikelyLabels(columns, len(header) == 2 && s.options.Need != NoLabels)
	if err == nil && len(header) > 2 {
		s.notef("the labels are in the column %s", header[column])
	}
	return column, err
}

// secondColumn returns the column of labels in a list without a header.
func (s *builder) secondColumn(list *listfile.List) (int, error) {
	hasSeveralWords := func(r listfile.Row) bool { return len(r.Cells) > 2 && whole(r.Cells[1]) < 0 && !mayBeHeading(r) }
	switch last := list.Rows[len(list.Rows)-1]; { // a row that is surely no heading
	case list.Width() == 2 || hasRolesThird(list):
	case list.Separator == ' ' && slices.ContainsFunc(list.Rows, hasSeveralWords):
		return -1, errors.New("spaces part its cells, and several words follow a path, so it is unclear where a label ends; " +
			"put quotes round such labels, or add a header")
	case last.Cell(2) != "":
		s.notef("the labels are in the second column (%s); to choose another, add a header that names path and label", last.Cell(1))
	}
	return 1, nil
}
