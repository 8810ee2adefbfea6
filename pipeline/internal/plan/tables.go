package plan

import (
	"context"

	"example.com/runpipe/pipeline/internal/step"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/project"
)

// featureTable is what one link gives one fold: the basis that it learned, and the features of the fold's rows.
//
// Its entry in the cache holds the basis, and an Arrow file holds the features. There are three exceptions, all to save disk.
// Some tables have no file: see [Input.hasFile]. A table that was cut from a wider one stores only that one's SPEC.
// And features of images that learn nothing are stored row by row: see perimage.go.
type featureTable struct {
	basis *project.Basis
	project.Part
	cutFrom *link
}

// table returns the step of the project stage that gives l's features.
func (s *FoldSteps) table(l *link) *step.Step[*featureTable] {
	set := &s.own
	if !l.learns {
		set = s.input.shared
	}
	return once(&set.tables, tableID{l.line, l.sourceKey(s.fold)}, func() *step.Step[*featureTable] {
		t := &step.Step[*featureTable]{
			Cache: s.plan.Cache, Stage: step.Project, Key: tableKey(l, s.fold), Label: s.input.Label() + " " + l.spec.Canonical(),
			Cost:    s.input.tableCost(l, s.fold),
			Compute: func(ctx context.Context) (*featureTable, error) { return s.computeTable(ctx, l) },
		}
		if l.widest != nil {
			t.Inputs = []step.Input{s.table(l.widest)}
		}
		switch {
		case s.input.isPerImage(l) && l.widest == nil:
			s.storePerImage(t, l)
		case s.input.isPerImage(l): // it is cut from the widest's rows whenever it is needed
		case l.learns || !l.isView:
			t.Form = &step.Form[*featureTable]{
				Encode:  func(t *featureTable) []byte { return s.encodeTable(l, t) },
				Decode:  func(ctx context.Context, entry []byte) (*featureTable, error) { return s.decodeTable(ctx, l, entry) },
				HasFile: func() bool { return s.hasTableFile(l) },
			}
		}
		return t
	})
}

// rowsOf returns the rows in l's table. A link that learns nothing has them all, as nil says, and so serves every fold.
func (s *FoldSteps) rowsOf(l *link) []int {
	if l.learns {
		return s.tableRows()
	}
	return nil
}

func (s *FoldSteps) computeTable(ctx context.Context, l *link) (*featureTable, error) {
	if l.widest != nil {
		return s.cutTable(ctx, l, l.widest)
	}
	x, err := s.input.sourceRows(ctx, l, s.fold)
	if err != nil {
		return nil, err
	}
	training := s.fold.training()
	basis, err := project.Learn(ctx, l.spec, x, training)
	if err != nil {
		return nil, err
	}
	part, err := basis.Part(ctx, x, training.Rows, s.rowsOf(l))
	return s.newTable(l, basis, part, nil), err
}

func (s *FoldSteps) cutTable(ctx context.Context, l, from *link) (*featureTable, error) {
	wide, err := s.table(from).Get(ctx)
	if err != nil {
		return nil, err
	}
	values := wide.Table
	if s.input.isPerImage(from) {
		if values, err = wide.Features.Gather(ctx, stages.Span(0, s.input.Len())); err != nil {
			return nil, err
		}
	}
	basis, values, err := wide.basis.Narrow(l.spec, values)
	if s.input.isPerImage(from) {
		values = values.Clone() // so that the wider copy can go
	}
	part := project.TablePart(values, wide.Rows)
	if err == nil && values.Cols < wide.Table.Cols && s.input.keepsLeadingColumns(from) {
		part.Features = wide.Features.Columns(0, values.Cols)
	}
	return s.newTable(l, basis, part, from), err
}

func (s *FoldSteps) newTable(l *link, basis *project.Basis, part project.Part, cutFrom *link) *featureTable {
	if l.keepGram && part.Features != nil {
		part.Features.KeepGram(s.plan.Budget.Gram())
	}
	return &featureTable{basis, part, cutFrom}
}
