package load

import "fmt"

// FromTable builds the index of a feature table whose rows have these paths and labels. Files maps each row of
// the index to its row of the table. No two rows are twins until the caller runs [Dataset.FindTwins].
func FromTable(paths, labels []string, o Options) (*Dataset, error) {
	s, err := newSource(o)
	if err != nil {
		return nil, err
	}
	if len(labels) != len(paths) {
		return nil, fmt.Errorf("got %d labels for %d paths", len(labels), len(paths))
	}
	rows := make(map[string]int, len(paths))
	for row, path := range paths {
		if first, ok := rows[path]; ok {
			return nil, fmt.Errorf("rows %d and %d (counted from 0) both have the path %q; a table holds each image once, and one fold", first, row, path)
		}
		rows[path] = row
		switch reason := s.exclude.listedReason(path); {
		case reason != "":
			s.Skipped = append(s.Skipped, Skip{path, reason})
		case labels[row] == "" && o.Label == "":
			s.bad = append(s.bad, Skip{path, "the row has no label"})
		default:
			s.Files = append(s.Files, File{Path: path, Label: labelText(labels[row]), row: row})
		}
	}
	if err := s.finish(); err != nil {
		return nil, err
	}
	var good Info
	d, err := s.index(func(int) *Info { return &good })
	for i, file := range d.Files {
		d.Files[i] = s.Files[file].row
	}
	return d, err
}
