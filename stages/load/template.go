package load

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"example.com/runpipe/internal/cell"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load/internal/vocab"
	"example.com/runpipe/stages/load/internal/words"
)

// Template names the columns by which a table's rows are pooled, as InsightFace does it for IJB-B and IJB-C:
// each row is multiplied by its weight, the rows of each medium are averaged, and the media are added up.
type Template struct {
	Column string // each of its values is a template
	Media  string // without it, each row is a medium of its own
	Weight string // without it, each weight is 1
}

// ParseTemplate reads COLUMN:media=COLUMN:weight=COLUMN, of which both keys are optional. The empty text pools nothing.
func ParseTemplate(text string) (Template, error) {
	fields := strings.Split(text, ":")
	t := Template{Column: fields[0]}
	ok := text == "" || t.Column != "" && !strings.Contains(t.Column, "=")
	for _, field := range fields[1:] {
		key, column, _ := strings.Cut(field, "=")
		switch {
		case key == "media" && column != "" && t.Media == "":
			t.Media = column
		case key == "weight" && column != "" && t.Weight == "":
			t.Weight = column
		default:
			ok = false
		}
	}
	if !ok {
		return t, fmt.Errorf("--template %s is not COLUMN:media=COLUMN:weight=COLUMN, of which both keys are optional", words.Quote(text))
	}
	return t, nil
}

// Share is a row of a table, with its factor in the sum of a template.
type Share struct {
	Row    int
	Factor float64
	Medium string // it is empty if the row is a medium of its own
}

// A member is a row of the table in one template. A row may be in several.
type member struct {
	file           int // its place in the builder's Files
	medium, weight string
}

// pooler turns a builder whose files are a table's rows into the rows of its templates.
type pooler struct {
	*builder
	Template
	names   []string
	placeOf map[string]int
	members [][]member      // by template
	facts   []stages.Column // by template; the first is the labels
	mixed   []string        // the facts that differ within some template
}

// fromTemplates is [FromRows] for rows that are pooled. Each of the dataset's Files is the first row of its template, or -1.
func fromTemplates(rows Rows, o Options) (*Dataset, error) {
	s, err := newBuilder(o)
	if err != nil {
		return nil, err
	}
	// A row needs no label of its own, and a flawed one must still say which template it is in.
	s.options.Need = NoLabels
	if err := s.takeRows(Rows{Paths: rows.Paths, Labels: rows.Labels, Columns: rows.Columns}); err != nil {
		return nil, err
	}
	p := &pooler{builder: s, Template: o.Template, placeOf: map[string]int{}}
	if err := p.gather(); err != nil {
		return nil, err
	}
	pooled, shares, err := p.pool(rows)
	if err != nil {
		return nil, err
	}
	s.options = o
	s.labelledByLists = len(o.Meta) > 0 && rows.Labels == nil && pooled.Labels != nil
	s.options.Label, s.options.Meta, s.options.Tags = "", nil, nil // they were about the table's own rows
	if err := s.takeRows(pooled); err != nil {
		return nil, err
	}
	if err := s.finish(); err != nil {
		return nil, err
	}
	d, err := s.indexRows(pooled)
	d.Templates = slice.Pick(shares, d.Files)
	for row, shares := range d.Templates {
		d.Files[row] = -1
		if len(shares) == 0 {
			d.Index.Empty = append(d.Index.Empty, row)
		} else {
			d.Files[row] = shares[0].Row
		}
	}
	if empty := d.Index.Empty; empty != nil {
		d.notef("Counted as matching nobody, for want of a usable row (--skip-bad): %s, %s.",
			words.Count(len(empty), "test template"), words.Some(slice.Pick(d.Index.Paths, empty)))
	}
	return d, err
}

// gather finds the templates, their members, and all that the table and the files of --meta say of them.
func (p *pooler) gather() error {
	if err := p.labelByPattern(); err != nil {
		return err
	}
	metas, err := p.readMetas()
	if err != nil {
		return err
	}
	lists, plain := p.sortMetas(metas)
	if err := p.gatherColumns(plain); err != nil {
		return err
	}
	labels := slice.Map(p.Files, func(f File) string { return f.Label })
	p.Columns = slices.Insert(p.Columns, 0, stages.Column{Name: "label", Values: labels})
	if err := p.findMembers(lists); err != nil {
		return err
	}
	for _, list := range lists {
		if columnCalled("role", list.facts) == nil {
			continue
		}
		for _, name := range list.templates { // a protocol must be whole, even if the table has no row of some template
			if name != "" {
				p.place(name)
			}
		}
	}
	var files, templates []int
	for template, members := range p.members {
		for _, m := range members {
			files, templates = append(files, m.file), append(templates, template)
		}
	}
	if idle := len(p.Files) - len(slice.Distinct(files)); idle > 0 {
		p.notef("left out %s in no template", words.Count(idle, "row"))
	}
	for _, c := range p.Columns {
		if err := p.addFact(c.Pick(files), templates); err != nil {
			return err
		}
	}
	for _, list := range lists {
		if err := p.addFactsOf(list); err != nil {
			return fmt.Errorf("--meta %s: %w", list.file, err)
		}
	}
	return nil
}

// findMembers takes the templates from the table or, if it lacks their column, from the lists that have it.
func (p *pooler) findMembers(lists []templateList) error {
	if columnCalled(p.Column, p.Columns) != nil {
		return p.addMembers(stages.Span(0, len(p.Files)), nil)
	}
	for _, list := range lists {
		if columnCalled(p.Column, list.columns) == nil || list.Paths < 0 {
			continue
		}
		files := MatchPaths(p.paths(), list.Cells(list.Paths))
		if err := p.addMembers(files, list.columns); err != nil {
			return err
		}
		if lacking := slice.Where(files, func(file int) bool { return file < 0 }); len(lacking) > 0 {
			p.notef("the table lacks %d of the %d images in %s (first: %s); its paths look like %s",
				len(lacking), len(files), list.file, list.Rows[lacking[0]].Cell(list.Paths), p.Files[0].Path)
		}
	}
	if p.names == nil {
		return p.noSuchColumn(p.Column, lists...)
	}
	return nil
}

// addMembers puts each of some files, unless it is -1, into a template. Own has a value for each, and comes before the table's columns.
func (p *pooler) addMembers(files []int, own []stages.Column) error {
	var cells [3]func(i int) string
	for at, name := range []string{p.Column, p.Media, p.Weight} {
		switch listed, inTable := columnCalled(name, own), columnCalled(name, p.Columns); {
		case name == "":
			cells[at] = func(int) string { return "" }
		case listed != nil:
			cells[at] = func(i int) string { return listed[i] }
		case inTable != nil:
			cells[at] = func(i int) string { return inTable[files[i]] }
		default:
			return p.noSuchColumn(name, templateList{columns: own})
		}
	}
	for i, file := range files {
		if file < 0 || cells[0](i) == "" {
			continue
		}
		template := p.place(wholeNumber(cells[0](i)))
		p.members[template] = append(p.members[template], member{file, cells[1](i), cells[2](i)})
	}
	return nil
}

// place returns a template's place, and adds it if it is new.
func (p *pooler) place(name string) int {
	template, seen := p.placeOf[name]
	if !seen {
		template = len(p.names)
		p.placeOf[name], p.names, p.members = template, append(p.names, name), append(p.members, nil)
	}
	return template
}

// wholeNumber spells 7.0 as 7, since pandas writes the numbers of templates and people so in a column that ever had a gap.
func wholeNumber(text string) string {
	if whole, found := strings.CutSuffix(text, ".0"); found && cell.Number(whole) >= 0 {
		return whole
	}
	return text
}

func columnCalled(name string, columns []stages.Column) []string {
	if at := vocab.Exactly(name).In(vocab.Names(columns)); at >= 0 {
		return columns[at].Values
	}
	return nil
}

func (p *pooler) noSuchColumn(name string, lists ...templateList) error {
	known := vocab.Names(p.Columns)
	for _, list := range lists {
		known = append(known, vocab.Names(list.columns)...)
	}
	return fmt.Errorf("--template: none of the table's rows, whose paths look like %s, has a value of %s. The columns are %s; "+
		"add others with --meta FILE or --tag NAME=REGEX", words.Some(p.paths()), name, strings.Join(slice.Distinct(known), ", "))
}

// pool returns a row for each template, and the table's rows that it sums. Those that cannot be used are bad files.
func (p *pooler) pool(rows Rows) (pooled Rows, shares [][]Share, err error) {
	pooled = Rows{Name: rows.Name, Paths: p.names, Flaws: map[int]string{}}
	if pooled.Labels, pooled.Columns, err = p.settleFacts(); err != nil {
		return pooled, nil, err
	}
	shares, mayBeEmpty := make([][]Share, len(p.names)), p.mayBeEmpty(pooled.Columns)
	for template, members := range p.members {
		sizes := map[string]float64{}
		for _, m := range members {
			weight, f := 1.0, p.Files[m.file]
			if p.Weight != "" {
				weight = cell.Number(m.weight)
			}
			switch {
			case rows.Flaws[f.row] != "":
				p.bad = append(p.bad, Skip{f.Path, rows.Flaws[f.row]})
			case !(weight >= 0 && weight <= math.MaxFloat32):
				p.bad = append(p.bad, Skip{f.Path, fmt.Sprintf("its weight is %q, and not a number from 0 up", m.weight)})
			default:
				shares[template] = append(shares[template], Share{f.row, weight, m.medium})
				sizes[m.medium]++
			}
		}
		for i, share := range shares[template] {
			if share.Medium != "" {
				shares[template][i].Factor /= sizes[share.Medium]
			}
		}
		if slices.ContainsFunc(shares[template], func(s Share) bool { return s.Factor > 0 }) {
			continue
		}
		shares[template] = nil
		if !mayBeEmpty(template) {
			pooled.Flaws[template] = "the template has no usable row with a weight above 0"
		}
	}
	p.bad = slice.Distinct(p.bad)
	p.notef("--template pools the table's %s into %s", words.Count(len(p.Files), "row"), words.Count(len(p.names), "template"))
	return pooled, shares, nil
}

// mayBeEmpty returns a test of whether a template stays without any row. A probe does, since to drop it would flatter the method.
func (p *pooler) mayBeEmpty(columns []stages.Column) func(template int) bool {
	var roles []stages.Role
	if at := vocab.Role.In(vocab.Names(columns)); at >= 0 && p.options.KeepEmptyProbes {
		roles = slice.Map(columns[at].Values, stages.ParseRole)
	}
	isSplit := slices.Contains(roles, stages.Gallery) || slices.Contains(roles, stages.Train)
	return func(template int) bool { return isSplit && roles[template] == stages.Test }
}
