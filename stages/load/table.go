package load

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"example.com/runpipe/internal/group"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load/internal/tree"
	"example.com/runpipe/stages/load/internal/vocab"
)

// Rows is what a table says of each of its rows, besides their features or pictures.
type Rows struct {
	Name    string
	Paths   []string
	Labels  []string        // nil if the table has none
	Columns []stages.Column // one of which may give the roles
	// Flaws says, by row, why some rows cannot be used. They are bad files, which [Options].SkipBad leaves out.
	Flaws map[int]string
}

// Pictures is a table's column of encoded pictures.
type Pictures interface {
	// Read returns a row's bytes, which it may put in *buf. Many goroutines call it at once, with rows in any order.
	Read(row int, buf *[]byte) ([]byte, error)
	// File returns the path of the file that holds the row.
	File(row int) string
	io.Closer
}

// pictureColumn is [Pictures] with the Stamps that their files had when they were opened.
type pictureColumn struct {
	Pictures
	stamps map[string]Stamp
}

func (p *pictureColumn) stamp(row int) Stamp { return p.stamps[p.File(row)].OfPart(uint64(row) << 32) }

// OpenRows is [Open] for a table of pictures. The Source closes them, and so does an error.
func OpenRows(rows Rows, pictures Pictures, o Options) (*Source, error) {
	s, err := sourceOfRows(rows, o)
	if err != nil {
		return nil, errors.Join(err, pictures.Close())
	}
	s.pictures = &pictureColumn{pictures, map[string]Stamp{}}
	for _, f := range s.Files {
		if file := pictures.File(f.row); s.pictures.stamps[file] == (Stamp{}) {
			s.pictures.stamps[file] = tree.Disk(".").Stamp(file)
		}
	}
	return s, nil
}

// FromRows builds the index of a table of features. [Dataset].Files maps each row of the index to
// its row of the table. No two rows are twins until the caller runs [Dataset.FindTwins].
func FromRows(rows Rows, o Options) (*Dataset, error) {
	if o.Template.Column != "" {
		return fromTemplates(rows, o)
	}
	s, err := sourceOfRows(rows, o)
	if err != nil {
		return nil, err
	}
	return s.indexRows(rows)
}

func (s *Source) indexRows(rows Rows) (*Dataset, error) {
	good := new(Info)
	d, err := s.index(func(int) *Info { return good })
	d.Index.FileOrder = rows.Paths
	d.Files = slice.Map(d.Files, func(file int) int { return s.Files[file].row })
	return d, err
}

func sourceOfRows(rows Rows, o Options) (*Source, error) {
	s, err := newBuilder(o)
	if err != nil {
		return nil, err
	}
	firsts := group.Firsts(len(rows.Paths), func(row int) string { return rows.Paths[row] })
	for row, first := range firsts {
		if first != row {
			return nil, fmt.Errorf("rows %d and %d (counted from 0) both have the path %q; a table holds each image once, and one fold",
				first, row, rows.Paths[row])
		}
	}
	if err := s.takeRows(rows); err != nil {
		return nil, err
	}
	return s.Source, s.finish()
}

// takeRows makes a file of each row that has a label, or needs none.
func (s *builder) takeRows(rows Rows) error {
	s.Name, s.listed, s.Columns, s.flaws = rows.Name, true, vocab.Further(rows.Columns), rows.Flaws
	if rows.Labels == nil {
		rows.Labels = make([]string, len(rows.Paths))
		if s.options.LabelsOptional && s.options.Label == "" {
			s.options.Need = NoLabels
		}
	}
	for _, c := range append(slices.Clip(s.Columns), stages.Column{Name: "label", Values: rows.Labels}) {
		if len(c.Values) != len(rows.Paths) {
			return fmt.Errorf("the column %s has %d values for %d paths", c.Name, len(c.Values), len(rows.Paths))
		}
	}
	s.Files = make([]File, 0, len(rows.Paths))
	for row, path := range rows.Paths {
		label := vocab.Value(rows.Labels[row])
		switch reason := s.exclude.ListedReason(path); {
		case reason != "":
			s.Skipped = append(s.Skipped, Skip{path, reason})
		case label == "" && s.labelledByLists:
			s.Skipped = append(s.Skipped, Skip{path, "no list of --meta gives this template a label"})
		case label == "" && s.options.Label == "" && s.options.Need != NoLabels:
			s.bad = append(s.bad, Skip{path, cmp.Or(rows.Flaws[row], "the row has no label")})
		default:
			s.Files = append(s.Files, File{Path: path, Label: label, relative: slashed(path), row: row})
		}
	}
	return nil
}
