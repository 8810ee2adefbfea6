package pipeline

import (
	"cmp"
	"context"
	"io"
	"slices"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/internal/table"
	"example.com/runpipe/internal/wire"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/project"
)

// This file is the project stage behind the cache. A step is an Arrow table and the basis that made it.

// projected is one projection of one fold.
type projected struct {
	basis *project.Basis
	x     *stages.Features
	rows  []int // the input's rows that x holds, rising; nil if it holds them all
	err   error

	values stages.Matrix // x's memory, if it is a table's
	store  func()        // puts a new table in the cache; nil for any other
}

// storeBeside puts the new tables in the cache while work(0) to work(n-1) use them.
func storeBeside(ctx context.Context, tables []projected, n int, work func(i int) error) error {
	return parallel.For(ctx, len(tables)+n, func(i int) error {
		if i >= len(tables) {
			return work(i - len(tables))
		}
		if tables[i].store != nil {
			tables[i].store()
		}
		return nil
	})
}

func storeTables(ctx context.Context, tables []projected) error {
	return storeBeside(ctx, tables, 0, nil)
}

func (r *runner) trainingOf(f *fold) project.Training {
	t := project.Training{Rows: r.training(f), Classes: f.classes}
	seen := make([]bool, r.data.Index.Len())
	for _, row := range f.Train {
		if first := r.data.Index.Twins[row]; seen[first] {
			t.Copies++
		} else {
			seen[first] = true
		}
	}
	return t
}

// project returns a table for each spec. Those that the cache lacks are computed together, so
// that a sweep of k shares one SVD, and left for the caller to store. The error is the run's; a projection's own is in its result.
func (r *runner) project(ctx context.Context, in *input, f *fold, specs []stages.Spec) ([]projected, error) {
	results := make([]projected, len(specs))
	var rows []int
	if slices.ContainsFunc(specs, project.Learns) {
		rows = r.tableRows(f)
	}
	var missing []int
	for i, s := range specs {
		var ok bool
		if results[i], ok = r.cachedTable(r.tableKey(in, f, s), s); !ok {
			missing = append(missing, i)
		} else if project.Learns(s) {
			results[i].rows = rows
		}
	}
	for _, group := range groupBy(missing, func(i int) store.Key { return r.sourceKey(in, specs[i]) }) {
		together := make([]stages.Spec, len(group))
		for j, place := range group {
			together[j] = specs[missing[place]]
		}
		computed, err := r.computeTables(ctx, in, f, together, rows)
		if err != nil {
			return nil, err
		}
		for j, place := range group {
			results[missing[place]] = computed[j]
		}
	}
	return results, nil
}

// computeTables projects the listed rows, or all of them if rows is nil. The specs share a source.
func (r *runner) computeTables(ctx context.Context, in *input, f *fold, specs []stages.Spec, rows []int) ([]projected, error) {
	x, err := r.sourceRows(ctx, in, specs[0])
	if err != nil {
		return nil, err
	}
	listed, roles := rows, f
	if rows == nil {
		listed, roles = stages.Span(0, r.rowCount()), nil
	}
	names := r.nameRows(listed, roles)
	results := make([]projected, len(specs))
	for i, learned := range project.LearnAll(ctx, specs, x, r.trainingOf(f), listed) {
		if results[i].err = learned.Err; learned.Err != nil {
			continue
		}
		key, settings, basis, t := r.tableKey(in, f, specs[i]), tableSpec(specs[i]).Canonical(), learned.Basis, names
		t.Values, t.Metadata = learned.Features, in.metadata(settings)
		results[i] = projected{basis: basis, x: stages.FromMatrix(t.Values), rows: rows, values: t.Values, store: func() {
			r.scope.PutFile(stageProject, key, store.Table, func(w io.Writer) error { return table.WriteFeatures(w, table.Arrow, &t) })
			r.scope.Put(stageProject, key, in.label()+" "+settings, encodeLearned(basis.Notes, basis.Weights))
			r.ledger.compute(stageProject, key)
		}}
	}
	return results, ctx.Err()
}

func (r *runner) cachedTable(key store.Key, s stages.Spec) (projected, bool) {
	basis, ok := r.cachedBasis(key, s)
	if !ok {
		return projected{}, false
	}
	data, ok := r.scope.ReadFile(key)
	if !ok {
		return projected{}, false
	}
	r.ledger.need(stageProject, key)
	values, err := table.ReadMatrix(data)
	return projected{basis: basis, x: stages.FromMatrix(values), values: values}, err == nil
}

func (r *runner) cachedBasis(key store.Key, s stages.Spec) (*project.Basis, bool) {
	data, ok := r.scope.Get(stageProject, key)
	if !ok {
		return nil, false
	}
	notes, weights, err := decodeLearned(data)
	return &project.Basis{Spec: s, Weights: weights, Notes: notes}, err == nil
}

// nameRows returns the text columns of a table of the input's rows. They have roles if f tests any.
func (r *runner) nameRows(rows []int, f *fold) table.Features {
	index := &r.data.Index
	t := table.Features{Paths: make([]string, len(rows)), Labels: make([]string, len(rows))}
	for i, row := range rows {
		original := row % index.Len()
		t.Paths[i], t.Labels[i] = index.Paths[original], index.Classes[index.Labels[original]]
		if row != original {
			t.Paths[i] += " (mirrored)"
		}
	}
	if f != nil && len(f.Test) > 0 {
		t.Roles = slices.Repeat([]string{"train"}, len(rows))
		for _, place := range positions(rows, f.Test) {
			t.Roles[place] = "test"
		}
	}
	return t
}

// label names the input in listings of the cache.
func (in *input) label() string {
	if len(in.prep) == 0 {
		return in.sizeName()
	}
	return in.sizeName() + " " + in.prep.Canonical()
}

func (in *input) sizeName() string {
	if in.size == (stages.Size{}) {
		return "native"
	}
	return in.size.String()
}

// metadata is the settings that a feature table's schema carries.
func (in *input) metadata(projection string) map[string]string {
	return map[string]string{"size": in.sizeName(), "prep": cmp.Or(in.prep.Canonical(), "none"), "project": projection}
}

// encodeLearned is the cache's form of a basis or a model.
func encodeLearned(notes []string, weights stages.Weights) []byte {
	data, _ := weights.AppendBinary(wire.AppendStrings(nil, notes)) // it cannot fail
	return data
}

func decodeLearned(data []byte) (notes []string, weights stages.Weights, err error) {
	r := wire.NewReader(data)
	notes = r.Strings()
	err = weights.UnmarshalBinary(r.Rest())
	return notes, weights, cmp.Or(r.Err(), err)
}
