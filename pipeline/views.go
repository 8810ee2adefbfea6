package pipeline

import (
	"cmp"
	"context"
	"slices"

	"example.com/runpipe/internal/store"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/project"
)

// view is the features that one --project gives one fold: a table, the pixels themselves, or a join.
type view struct {
	projected                  // its basis is unset
	key       store.Key        // the [runner.featuresKey]
	label     string           // for listings of the cache
	bases     []*project.Basis // one for each link of the chain
}

// find returns where the input's rows lie in p.x.
func (p *projected) find(rows []int) []int { return positions(p.rows, rows) }

// views returns the features of each chain. gram says, by chain, whether the fits would use a Gram matrix.
// It also returns the tables that were learned from f, which the caller stores.
func (r *runner) views(ctx context.Context, in *input, f *fold, chains []stages.Chain, gram []bool) (views []view, learned []projected, err error) {
	var learning []stages.Spec
	place := map[string]int{}
	for _, s := range slices.Concat(chains...) {
		if _, seen := place[s.Model().Canonical()]; project.Learns(s) && !seen {
			place[s.Model().Canonical()], learning = len(learning), append(learning, s)
		}
	}
	if learned, err = r.project(ctx, in, f, learning); err != nil {
		return nil, nil, err
	}
	if err := r.sweepFixed(ctx, in, f, slices.Concat(chains...)); err != nil {
		return nil, nil, err
	}
	views = make([]view, len(chains))
	for i, chain := range chains {
		parts := make([]projected, len(chain))
		for j, s := range chain {
			if project.Learns(s) {
				parts[j] = learned[place[s.Model().Canonical()]]
			} else if parts[j], err = r.fixedTable(ctx, in, f, s); err != nil {
				return nil, nil, err
			}
		}
		views[i] = view{key: r.featuresKey(in, f, chain), label: in.label() + " " + chain.Canonical()}
		if err := r.assemble(ctx, in, f, chain, parts, gram[i], &views[i]); err != nil {
			return nil, nil, err
		}
	}
	return views, learned, nil
}

// view returns the features of one chain, and its failure as the error.
func (r *runner) view(ctx context.Context, in *input, f *fold, chain stages.Chain, gram bool) (*view, error) {
	views, learned, err := r.views(ctx, in, f, []stages.Chain{chain}, []bool{gram})
	if err = cmp.Or(err, storeTables(ctx, learned)); err != nil {
		return nil, err
	}
	return &views[0], views[0].err
}

// sweepFixed computes together the tables that learn nothing, so that a sweep of singular's k decomposes
// each image once. The first fold to arrive does it, and leaves them for [runner.fixedTable].
func (r *runner) sweepFixed(ctx context.Context, in *input, f *fold, specs []stages.Spec) error {
	_, err := in.swept.Get(ctx, func() (struct{}, error) {
		var fixed []stages.Spec
		for _, same := range groupBy(specs, func(s stages.Spec) store.Key { return r.tableKey(in, f, s) }) {
			if s := specs[same[0]]; !project.Learns(s) && !project.IsView(s) {
				fixed = append(fixed, s)
			}
		}
		tables, err := r.projectFixed(ctx, in, f, fixed)
		for i, table := range tables {
			_, _ = in.shared.Get(ctx, r.tableKey(in, f, fixed[i]), func() (projected, error) { return table, nil }) // only ctx can fail it
		}
		return struct{}{}, err
	})
	return err
}

// fixedTable returns the features of a projection that learns nothing, which all folds share.
func (r *runner) fixedTable(ctx context.Context, in *input, f *fold, s stages.Spec) (projected, error) {
	return in.shared.Get(ctx, r.tableKey(in, f, s), func() (projected, error) {
		if project.IsView(s) {
			x, err := r.sourceRows(ctx, in, s)
			return projected{basis: &project.Basis{Spec: s}, x: x}, err
		}
		tables, err := r.projectFixed(ctx, in, f, []stages.Spec{s})
		if err != nil {
			return projected{}, err
		}
		return tables[0], nil
	})
}

// projectFixed is [runner.project] for tables that all folds share, and with them their Gram matrices.
func (r *runner) projectFixed(ctx context.Context, in *input, f *fold, specs []stages.Spec) ([]projected, error) {
	tables, err := r.project(ctx, in, f, specs)
	for _, table := range tables {
		if table.err == nil {
			r.withGram(table.x, in.keepGram)
		}
	}
	return tables, cmp.Or(err, storeTables(ctx, tables))
}

// assemble fills in v from its chain's parts.
func (r *runner) assemble(ctx context.Context, in *input, f *fold, chain stages.Chain, parts []projected, gram bool, v *view) (err error) {
	for _, part := range parts {
		if v.bases, v.err = append(v.bases, part.basis), part.err; v.err != nil {
			return nil //nolint:nilerr // it is this view's failure, not the run's
		}
	}
	join := func(rows, listed []int) (projected, error) {
		features, places := make([]*stages.Features, len(parts)), make([][]int, len(parts))
		for j := range parts {
			features[j], places[j] = parts[j].x, parts[j].find(listed)
		}
		joined, err := project.Join(ctx, chain, features, places)
		return projected{x: r.withGram(stages.FromMatrix(joined), gram), rows: rows}, err
	}
	switch learns := slices.ContainsFunc(chain, project.Learns); {
	case len(chain) == 1:
		if v.x, v.rows = parts[0].x, parts[0].rows; learns {
			r.withGram(v.x, gram)
		}
	case learns:
		rows := r.tableRows(f)
		v.projected, err = join(rows, rows)
	default:
		v.projected, err = in.shared.Get(ctx, v.key, func() (projected, error) { return join(nil, stages.Span(0, r.rowCount())) })
	}
	return err
}

// notes returns what the view's bases have to say.
func (v *view) notes() []string {
	var notes []string
	for _, basis := range v.bases {
		notes = append(notes, basis.Notes...)
	}
	return notes
}
