package plan

import (
	"cmp"
	"context"
	"errors"
	"io"

	"example.com/runpipe/internal/spec"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/internal/table"
	"example.com/runpipe/internal/wire"
	"example.com/runpipe/pipeline/internal/step"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/project"
)

// This file says how a [featureTable] is stored in the cache.

// hasFile reports whether l's features on a fold are worth a file. Those of a view are not. Nor is a large table that is
// bigger than the pixels from which two small products make it, since applying its basis again is quicker than reading it.
func (in *Input) hasFile(l *link, f *Fold) bool {
	const largeBytes = 32 << 20
	if l.isView || !l.learns || !project.IsLinear(l.spec) || project.NeedsGram(l.spec) || len(in.Prep) > 0 {
		return !l.isView
	}
	shape, rowBytes := f.shape(), 8*in.columns(l, f)
	return rowBytes < in.Size.Pixels() || int64(rowBytes)*int64(shape.Train+shape.Test) < largeBytes
}

func (s *FoldSteps) encodeTable(l *link, t *featureTable) []byte {
	if t.cutFrom != nil {
		return wire.AppendString(nil, t.cutFrom.spec.Canonical())
	}
	if s.input.hasFile(l, s.fold) {
		rows, roles := t.Rows, s.fold
		if rows == nil {
			rows, roles = stages.Span(0, s.input.Len()), nil
		}
		file := s.plan.NameRows(rows, roles)
		file.Values, file.Metadata = t.Table, s.input.Metadata(l.spec.Canonical())
		s.plan.Cache.PutFile(string(step.Project), tableKey(l, s.fold), store.Table, func(w io.Writer) error {
			return table.WriteFeatures(w, table.Arrow, &file)
		})
	}
	return AppendLearned(wire.AppendString(nil, ""), t.basis.Notes, t.basis.Weights)
}

// cutFrom reads the start of a table's entry: the link that it was cut from, if any.
func (s *FoldSteps) cutFrom(entry *wire.Reader) *link {
	name := entry.String()
	if name == "" || s.input.named[name] != nil {
		return s.input.named[name]
	}
	if wide, err := spec.ParseOne(name, project.Methods()); err == nil { // an earlier run's grid had it
		return s.input.newLink(wide)
	}
	return nil
}

var errNoFile = errors.New("the table's file is gone")

func (s *FoldSteps) decodeTable(ctx context.Context, l *link, entry []byte) (_ *featureTable, err error) {
	fields := wire.NewReader(entry)
	if from := s.cutFrom(fields); from != nil {
		return s.cutTable(ctx, l, from)
	}
	basis := &project.Basis{Spec: l.spec}
	if basis.Notes, basis.Weights, err = readLearned(fields); err != nil {
		return nil, err
	}
	if !s.input.hasFile(l, s.fold) {
		x, err := s.input.sourceRows(ctx, l, s.fold)
		if err != nil {
			return nil, err
		}
		part, err := basis.Part(ctx, x, s.fold.TrainingRows(), s.rowsOf(l))
		return s.newTable(l, basis, part, nil), err
	}
	data, ok := s.plan.Cache.ReadFile(tableKey(l, s.fold))
	if !ok {
		return nil, errNoFile
	}
	values, err := table.ReadMatrix(data)
	return s.newTable(l, basis, project.TablePart(values, s.rowsOf(l)), nil), err
}

func (s *FoldSteps) hasTableFile(l *link) bool {
	key := tableKey(l, s.fold)
	if s.plan.Cache.HasFile(key) {
		return true
	}
	entry, _ := s.plan.Cache.Get(string(step.Project), key)
	from := s.cutFrom(wire.NewReader(entry))
	if from == nil {
		return !s.input.hasFile(l, s.fold)
	}
	return s.table(from).Cached()
}

// AppendLearned appends the stored form of a basis or a model.
func AppendLearned(entry []byte, notes []string, weights stages.Weights) []byte {
	entry, _ = weights.AppendBinary(wire.AppendStrings(entry, notes)) // it cannot fail
	return entry
}

func readLearned(entry *wire.Reader) (notes []string, weights stages.Weights, err error) {
	notes = entry.Strings()
	err = weights.UnmarshalBinary(entry.Rest())
	return notes, weights, cmp.Or(entry.Err(), err)
}
