package load

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load/internal/listfile"
	"example.com/runpipe/stages/load/internal/vocab"
	"example.com/runpipe/stages/load/internal/words"
)

// furtherColumns returns a list's columns besides the paths and the labels, with a value for each row.
// Where the list has no headings, they are called column3 and so on.
func furtherColumns(list *listfile.List, headings []string, labels int) []stages.Column {
	var columns []stages.Column
	for at := range list.Width() {
		name := listfile.Row{Cells: headings}.Cell(at)
		if at != list.Paths && at != labels && (name != "" || list.Header == nil) { // pandas gives its row numbers no heading
			columns = append(columns, list.Column(at, cmp.Or(name, fmt.Sprint("column", at+1))))
		}
	}
	return vocab.Further(columns)
}

// gatherColumns puts the columns of a list or a table, which follow its rows, in the order of s.Files.
// Then it adds those of the given files of --meta, and of --tag.
func (s *builder) gatherColumns(metas []meta) error {
	for i, c := range s.Columns {
		s.Columns[i].Values = slice.Map(s.Files, func(f File) string { return c.Values[f.row] })
	}
	for _, m := range metas {
		if err := s.joinMeta(m.List); err != nil {
			return fmt.Errorf("--meta %s: %w", m.file, err)
		}
	}
	tags, err := parseTags(s.options.Tags)
	if err != nil {
		return err
	}
	for _, t := range tags {
		if err := s.addTag(t); err != nil {
			return fmt.Errorf("--tag %s: %w", words.Quote(t.text), err)
		}
	}
	return nil
}

// addColumn adds a column that has a value for each of s.Files. One that only repeats an earlier column changes nothing.
func (s *builder) addColumn(c stages.Column) error {
	at := slices.Index(vocab.Names(s.Columns), c.Name)
	if at < 0 {
		s.Columns = append(s.Columns, c)
		return nil
	}
	for i, value := range s.Columns[at].Values {
		if value != c.Values[i] {
			return fmt.Errorf("there is a column %s already, in which %s has %q and not %q; rename one of them",
				c.Name, s.Files[i].Path, value, c.Values[i])
		}
	}
	return nil
}

// A meta is a file of --meta.
type meta struct {
	*listfile.List
	file string
}

// knownHeaders names the columns of the lists that InsightFace gives with IJB-B and IJB-C, by how their files' names end.
var knownHeaders = map[string][]string{
	"face_tid_mid.txt":    {"path", "template", "media"},
	"name_5pts_score.txt": {0: "path", 11: "score"}, // between them are five landmarks
}

func (s *builder) paths() []string { return slice.Map(s.Files, func(f File) string { return f.Path }) }

func (s *builder) readMetas() (metas []meta, err error) {
	for _, file := range s.options.Meta {
		list, err := readListAbout(file, s.paths())
		if err != nil {
			return nil, fmt.Errorf("--meta %s: %w", file, err)
		}
		for ending, header := range knownHeaders {
			if list.Header == nil && strings.HasSuffix(file, ending) && list.Width() == len(header) {
				list.Header = header
			}
		}
		metas = append(metas, meta{list, file})
	}
	return metas, nil
}

// joinMeta adds the columns of a list or a table that has a row for each image. It may have rows for other images too.
func (s *builder) joinMeta(list *listfile.List) error {
	if list.Header == nil {
		return fmt.Errorf("none of its columns is called path (line %d: %s); its first row must name the columns, as in path,session",
			list.Rows[0].Number, strings.Join(list.Rows[0].Cells, ", "))
	}
	columns := furtherColumns(list, list.Header, vocab.SureLabel.In(list.Header))
	if len(columns) == 0 {
		return fmt.Errorf("it has no column besides %s", strings.Join(list.Header, " and "))
	}
	rowOf := slices.Repeat([]int{-1}, len(s.Files))
	for row, at := range MatchPaths(s.paths(), list.Cells(list.Paths)) {
		line := list.Rows[row].Number
		switch {
		case at < 0:
		case len(list.Rows[row].Cells) > len(list.Header):
			return fmt.Errorf("line %d has more cells than the header; put quotes round a value that holds the separator", line)
		case rowOf[at] >= 0 && slices.ContainsFunc(columns, func(c stages.Column) bool { return c.Values[row] != c.Values[rowOf[at]] }):
			return fmt.Errorf("lines %d and %d give %s different values; keep one", list.Rows[rowOf[at]].Number, line, s.Files[at].Path)
		default:
			rowOf[at] = row
		}
	}
	if missing := s.imagesWhere(func(file int) bool { return rowOf[file] < 0 }); len(missing) > 0 {
		return fmt.Errorf("it has no row for %s: %s. Its first path is %s. Add their rows, or leave them out with --exclude",
			words.Count(len(missing), "image"), words.Some(missing), list.Rows[0].Cell(list.Paths))
	}
	for _, c := range columns {
		c.Values = slice.Map(rowOf, listfile.Row{Cells: c.Values}.Cell)
		if err := s.addColumn(c); err != nil {
			return err
		}
	}
	return nil
}

// imagesWhere returns the paths of the files that pass the test, apart from any litter and flawed rows.
func (s *builder) imagesWhere(test func(file int) bool) (paths []string) {
	for i, f := range s.Files {
		if test(i) && s.flaws[f.row] == "" && s.isImage(f) {
			paths = append(paths, f.Path)
		}
	}
	return paths
}

// tag is a column that a pattern finds in the paths.
type tag struct {
	text, name string
	pattern    *regexp.Regexp
}

func parseTags(texts []string) ([]tag, error) {
	tags := make([]tag, len(texts))
	for i, text := range texts {
		name, expression, _ := strings.Cut(words.Normal(text), "=")
		pattern, err := regexp.Compile(expression)
		name = strings.TrimSpace(name)
		switch {
		case name == "" || expression == "" || strings.ContainsAny(name, `()[]^\`):
			return nil, fmt.Errorf(`--tag %s is not NAME=REGEX, as in --tag 'session=_s(\d+)_'`, words.Quote(text))
		case name == "path" || name == "label":
			return nil, fmt.Errorf("--tag %s: every image has a %s already; choose another name", words.Quote(text), name)
		case err != nil:
			return nil, fmt.Errorf("--tag %s: %w", words.Quote(text), err)
		case pattern.NumSubexp() == 0:
			return nil, fmt.Errorf("--tag %s has no group; put parentheses round the part that is the value", words.Quote(text))
		}
		tags[i] = tag{text, name, pattern}
	}
	return tags, nil
}

func (s *builder) addTag(t tag) error {
	values := slice.Map(s.Files, matcher(s.Files, t.pattern))
	if missing := s.imagesWhere(func(file int) bool { return values[file] == "" }); len(missing) > 0 {
		return fmt.Errorf("it finds no value in the path of %s: %s. Change the pattern, or leave them out with --exclude",
			words.Count(len(missing), "image"), words.Some(missing))
	}
	return s.addColumn(stages.Column{Name: t.name, Values: values})
}
