package plan

import (
	"context"

	"example.com/runpipe/internal/group"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/project"
)

// link is one projection of an input, as far as it is the same in every fold. A --project is one link, or a join of several.
type link struct {
	spec           stages.Spec  // without its weight in a join
	line           string       // stands for spec in keys, wherever its file lies
	source         store.Key    // stands for the rows that it reads: the input's, or a joined table's
	joined         *joinedTable // nil if it reads the input
	embedding      *embedding   // nil unless a script's embed makes its features
	learns, isView bool
	// widest is the link of the grid whose table contains this one's, such as k=12 for k=3. It is nil if there is none.
	widest *link
	// keepGram says that some fit gains from the inner products of its table's rows.
	keepGram bool
}

func (in *Input) newLink(s stages.Spec) *link {
	s = s.Model()
	pathless := s.MapPaths(func(string) string { return "" })
	l := &link{spec: s, line: MethodLine(pathless), source: in.Key, learns: project.Learns(s), isView: project.IsView(s)}
	if path := project.File(s); path != "" {
		l.joined = in.plan.joined[path]
		l.source = l.joined.Key
	}
	return l
}

// listLinks makes the links of every projection. Projections that name the same link share it.
func (in *Input) listLinks() {
	var all []*link
	in.named = map[string]*link{}
	for _, value := range in.plan.Grid.Axes[config.Project] {
		var links []*link
		for _, s := range value.Specs {
			name := s.Model().Canonical()
			if in.named[name] == nil {
				in.named[name] = in.newLink(s)
				all = append(all, in.named[name])
			}
			links = append(links, in.named[name])
		}
		in.links = append(in.links, links)
	}
	for _, places := range group.By(all, func(l *link) store.Key { return l.source }) {
		specs := make([]stages.Spec, len(places))
		for i, place := range places {
			specs[i] = all[place].spec
		}
		for i, widest := range project.Widest(specs, in.Size) {
			if l := all[places[i]]; widest != i && !l.isView {
				l.widest = all[places[widest]]
			}
		}
	}
}

// isInput reports whether l's features are the input's rows as they are.
func (l *link) isInput() bool { return l.isView && !l.learns }

// keepsLeadingColumns reports whether every table that is cut from wide's is a view of its first columns.
func (in *Input) keepsLeadingColumns(wide *link) bool {
	return project.Nested(wide.spec) && !in.isPerImage(wide)
}

// sourceKey stands for the rows that l reads in a fold.
func (l *link) sourceKey(f *Fold) store.Key {
	if l.joined != nil {
		return l.joined.of(f).Key
	}
	return l.source
}

// sourceRows returns the rows that l reads in a fold.
func (in *Input) sourceRows(ctx context.Context, l *link, f *Fold) (*stages.Features, error) {
	if l.joined != nil {
		return l.joined.rows(f)
	}
	return in.Rows(ctx)
}

// sourceWidth returns the number of columns that l reads.
func (in *Input) sourceWidth(l *link) int {
	if l.embedding != nil {
		return l.embedding.width
	}
	if l.joined != nil {
		return l.joined.Width()
	}
	return in.plan.Data.Columns(in.Size)
}

// Learns reports whether a projection's features depend on the fold.
func (in *Input) Learns(projection int) bool {
	for _, l := range in.links[projection] {
		if l.learns {
			return true
		}
	}
	return false
}
