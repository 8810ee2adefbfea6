package load

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load/internal/vocab"
)

// This file finds a template's label, role and further columns: whatever its rows, and the lists that name it, agree on.

// A templateList is a file of --meta that has a column of templates, such as IJB-C's ijbc_1N_gallery_G1.csv.
// It may name a template many times, and an image too.
type templateList struct {
	meta
	columns   []stages.Column
	facts     []stages.Column // the columns, with their labels and roles under those names
	templates []string        // by line
}

// sortMetas tells the lists of templates from those that only describe images.
func (p *pooler) sortMetas(metas []meta) (lists []templateList, plain []meta) {
	headings := slices.Concat(vocab.Exactly(p.Column), vocab.Template)
	for _, m := range metas {
		if m.Header == nil && headings.In(m.Rows[0].Cells) >= 0 { // it has no column of paths
			m.Header, m.Rows, m.Paths = m.Rows[0].Cells, m.Rows[1:], -1
		}
		if headings.In(m.Header) < 0 {
			plain = append(plain, m)
			continue
		}
		columns := furtherColumns(m.List, m.Header, -1)
		at := headings.In(vocab.Names(columns))
		lists = append(lists, templateList{m, columns, m.withRole(slices.Clone(columns)), slice.Map(columns[at].Values, wholeNumber)})
	}
	return lists, plain
}

// withRole adds a column of roles to a list that gives labels, if its file's name has a word such as gallery or probe.
func (m meta) withRole(columns []stages.Column) []stages.Column {
	at := vocab.Label.In(vocab.Names(columns))
	if at < 0 {
		return columns
	}
	columns[at].Name = "label"
	role := map[stages.Role]string{stages.Gallery: "gallery", stages.Test: "test"}[stages.ParseRole(filepath.Base(m.file))]
	if role == "" || vocab.Role.In(m.Header) >= 0 {
		return columns
	}
	return append(columns, stages.Column{Name: "role", Values: slices.Repeat([]string{role}, len(m.Rows))})
}

// addFactsOf adds what a list says of its templates.
func (p *pooler) addFactsOf(list templateList) error {
	templates := slice.Map(list.templates, places(p.placeOf).of)
	for _, c := range list.facts {
		if err := p.addFact(c, templates); err != nil {
			return err
		}
	}
	return nil
}

// addFact takes a column whose value i is about the template templates[i], or about none if that is -1.
func (p *pooler) addFact(c stages.Column, templates []int) error {
	ownNames := slices.Concat(vocab.Exactly(p.Column), vocab.Exactly(p.Media), vocab.Exactly(p.Weight), vocab.Template, vocab.Path)
	if ownNames.Has(c.Name) && c.Name != "label" {
		return nil
	}
	at := slices.Index(vocab.Names(p.facts), c.Name)
	if at < 0 {
		at, p.facts = len(p.facts), append(p.facts, stages.Column{Name: c.Name, Type: c.Type, Values: make([]string, len(p.names))})
	}
	if c.Name == "label" {
		c.Values = slice.Map(c.Values, wholeNumber)
	}
	known := p.facts[at].Values
	for i, template := range templates {
		switch value := c.Values[i]; {
		case template < 0 || value == "" || value == known[template]:
		case known[template] == "":
			known[template] = value
		case c.Name == "label" || vocab.Role.Has(c.Name) || vocab.Fold.Has(c.Name):
			return fmt.Errorf("--template %s: the template %s has both the %s %q and %q; it must have one",
				p.Column, p.names[template], c.Name, known[template], value)
		default:
			p.mixed = append(p.mixed, c.Name)
			return nil
		}
	}
	return nil
}

// settleFacts returns the templates' labels, which are nil if there are none, and their further columns.
func (p *pooler) settleFacts() (labels []string, columns []stages.Column, err error) {
	labels = p.facts[0].Values
	columns = slice.Filter(p.facts[1:], func(c stages.Column) bool { return !slices.Contains(p.mixed, c.Name) })
	if p.mixed != nil {
		p.notef("the templates do not keep the columns that differ within one: %s", strings.Join(slice.Distinct(p.mixed), ", "))
	}
	hasLabels := slices.ContainsFunc(labels, func(label string) bool { return label != "" })
	switch {
	case p.options.LabelsOptional && (!hasLabels || p.Column == "label"): // one person may have many templates
		return nil, columns, nil
	case !hasLabels:
		return nil, nil, errors.New("the templates have no labels; name their column with --label-column, or give a list of " +
			"templates and labels as --meta. Only listed pairs under --fit cosine need none")
	}
	return labels, columns, p.checkOnePersonEach(labels)
}

// checkOnePersonEach refuses a row that is in the templates of two people, as when lists name a photograph that shows both.
func (p *pooler) checkOnePersonEach(labels []string) error {
	labelOf := make([]string, len(p.Files))
	for template, members := range p.members {
		for _, m := range members {
			if other := labelOf[m.file]; other != "" && labels[template] != "" && other != labels[template] {
				return fmt.Errorf("--template %s: %s is in templates of both %s and %s, and the table has one row for it; "+
					"give each face a row of its own, with its template", p.Column, p.Files[m.file].Path, other, labels[template])
			}
			if labels[template] != "" {
				labelOf[m.file] = labels[template]
			}
		}
	}
	return nil
}
