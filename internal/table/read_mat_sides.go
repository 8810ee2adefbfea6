package table

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"example.com/runpipe/internal/matfile"
)

// This file is for a MATLAB file that has separate variables for training and for testing, such as Xtrain and Xtest.

// showSides makes one table of the variables for training and those for testing.
func (p *part) showSides(train, test []matfile.Variable, o Variables) error {
	var sections [2]section
	for i, side := range [][]matfile.Variable{train, test} {
		s, err := p.matSection(side, o)
		if err != nil {
			return err
		}
		slices.SortFunc(s.columns, func(a, b wholeColumn) int { return strings.Compare(a.field.Name, b.field.Name) })
		s.columns = append(s.columns, textColumn("role", slices.Repeat([]string{"train", "test"}[i:i+1], s.rows)))
		sections[i] = s
	}
	sections[0].settleAxes(sections[1])
	sections[1].settleAxes(sections[0])
	alike := func(a, b wholeColumn) bool {
		return strings.EqualFold(a.field.Name, b.field.Name) && a.width == b.width && a.layout == b.layout
	}
	if !slices.EqualFunc(sections[0].columns, sections[1].columns, alike) {
		return fmt.Errorf("its variables for training and for testing differ in their names or sizes: %s, and %s",
			describeVariables(train), describeVariables(test))
	}
	p.show(sections[:]...)
	return nil
}

// settleAxes looks at each array that gave two columns, because either end could count its images.
// It keeps only one of them if the other side's array of that name shows which is meant.
func (s *section) settleAxes(other section) {
	for _, sure := range other.columns {
		named := func(axis string) func(wholeColumn) bool {
			return func(c wholeColumn) bool { return c.field.Name == sure.field.Name+axis }
		}
		if at := slices.IndexFunc(s.columns, named(sure.axis)); at >= 0 && sure.axis != "" {
			s.columns[at].field.Name = sure.field.Name
			s.columns = slices.DeleteFunc(slices.DeleteFunc(s.columns, named(firstAxis)), named(lastAxis))
		}
	}
}

// sideMarks are the ways in which names tell training from testing, as in Xtrain and Xtest, Tr_DAT and Tt_DAT, or Xtr and Xte.
var sideMarks = [][2]string{{`[_.]?train(ing)?`, `[_.]?test(ing)?`}, {`^trn?`, `^t(st|[ets])`}, {`trn?$`, `t(st|[ets])$`}}

// sidesOf returns the variables for training and those for testing, or nil unless each side has a matrix.
func sidesOf(variables []matfile.Variable) (train, test []matfile.Variable) {
	for i, marks := range sideMarks {
		train, test = sideOf(variables, marks[0]), sideOf(variables, marks[1])
		// Two letters may be chance, as in transform and templates, so the rest of the names must agree.
		isTested := func(v matfile.Variable) bool {
			isTwin := func(t matfile.Variable) bool { return isMatrix(t) && (i == 0 || t.Name == v.Name) }
			return isMatrix(v) && slices.ContainsFunc(test, isTwin)
		}
		if slices.ContainsFunc(train, isTested) {
			return train, test
		}
	}
	return nil, nil
}

// sideOf returns the variables that have a side's mark in their names, and takes it out of them.
func sideOf(variables []matfile.Variable, mark string) (found []matfile.Variable) {
	side := regexp.MustCompile(`(?i)` + mark)
	for _, v := range variables {
		if side.MatchString(v.Name) && !strings.HasSuffix(v.Name, "Idx") {
			v.Name = cmp.Or(strings.Trim(side.ReplaceAllString(v.Name, ""), "_."), "features")
			found = append(found, v)
		}
	}
	return found
}
