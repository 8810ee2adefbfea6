// Package tables decides what the columns of a user's table are for: which are the features or the pictures, and
// which the paths, the labels and the roles. A table is an Arrow, Parquet, CSV, NumPy or MATLAB file, or a folder of them.
//
// Headings and cells mean what they mean in a list of images. Package load makes an index of the rows.
package tables

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/runpipe/internal/cell"
	"example.com/runpipe/internal/group"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/table"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load/internal/vocab"
)

// Options says how to read a table.
type Options struct {
	// Features and LabelColumn name those columns. Where one is empty, the columns' names and types decide.
	Features, LabelColumn string
	// NeedsLabels makes it an error if no column is clearly the labels.
	NeedsLabels bool
	// Pooling names the columns by which the rows will be pooled, which are no features. A path may then repeat, in several templates.
	Pooling []string
	// HasRoot says that the user has named a folder of images, so that a doubtful CSV file is a list of them.
	HasRoot bool
	// Memory is the bytes of features or pictures to hold. The rest are read from disk, through the folder Scratch if need be.
	// 0 is no limit.
	Memory  int64
	Scratch string
	// Admit, if set, may refuse a table as soon as its size shows, given its rows and the bytes of its further columns.
	Admit func(rows int, bytes int64) error
}

func (o Options) forReader() table.ReadOptions {
	isLabel := func(name string) bool {
		return name == o.LabelColumn || o.LabelColumn == "" && vocab.Label.Has(vocab.Member(name))
	}
	variables := table.Variables{Features: o.Features, IsLabel: isLabel, IsFeatures: featureName.MatchString, NeedsLabels: o.NeedsLabels}
	return table.ReadOptions{IsHeader: vocab.IsHeader, Variables: variables, Memory: o.Memory, Scratch: o.Scratch, Admit: o.Admit}
}

// Table is a user's table, in the order of its own rows. The caller closes it.
type Table struct {
	*table.Contents
	Path string // that it was read from
	// Paths and Labels are nil where there is no such column. No path is empty, and none repeats without [Options].Pooling.
	Paths, Labels []string
	Columns       []stages.Column // the further ones
	// Roles is the cells of that one of the Columns which tells training from testing, or nil.
	Roles []string
}

// Read reads the table at path. Its errors name the file, and count rows from 0, as pandas does.
func Read(ctx context.Context, path string, o Options) (*Table, error) {
	files := partsOf(path)
	if files == nil {
		files = []table.File{{Path: path}}
	}
	var c *choice
	contents, err := table.Read(ctx, files, o.forReader(), func(h *table.Head) (_ table.Choice, err error) {
		if c, err = choose(ctx, h, o); err != nil {
			return table.Choice{}, err
		}
		named := slice.Filter([]int{c.path, c.label}, func(column int) bool { return column >= 0 })
		return table.Choice{Features: c.features.columns, Texts: named, Further: c.further}, nil
	})
	if err != nil {
		return nil, err
	}
	t := &Table{Contents: contents, Path: path}
	if err := t.sortColumns(c, o); err != nil {
		t.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return t, nil
}

// sortColumns gives each of the columns that were read as text its part.
func (t *Table) sortColumns(c *choice, o Options) error {
	t.Columns = slice.Map(t.Texts, func(c table.TextColumn) stages.Column { return stages.Column(c) })
	t.Texts, t.Notes = nil, append(t.Notes, c.notes...)
	take := func(column int) []string {
		values := t.Columns[column].Values
		t.Columns = slices.Delete(t.Columns, column, column+1)
		return values
	}
	if c.path >= 0 {
		t.Paths = take(0)
	}
	if c.label >= 0 {
		t.Labels = take(0)
	} else if column, err := vocab.LikelyLabels(t.Columns, c.bare && o.Pooling == nil); err == nil {
		if !c.bare {
			t.Notes = append(t.Notes, "the labels are in the column "+t.Columns[column].Name)
		}
		t.Labels = take(column)
	} else if o.NeedsLabels {
		return fmt.Errorf("%w. Beside the images, as --project table:path=%s, a table needs no labels", err, t.Path)
	}
	t.Roles = t.findRoles()
	if c.path < 0 {
		t.Paths = t.namesIn(func(c stages.Column) []string {
			if cell.Fit(c.Type, c.Values) != cell.Text {
				return nil // an image's number is no path
			}
			return c.Values
		})
		return nil
	}
	for row, path := range t.Paths {
		if path == "" {
			t.Paths[row], t.Flaws[row] = fmt.Sprint("row ", row), "the row has no path"
		}
	}
	if first, second := findRepeat(t.Paths); second >= 0 && o.Pooling == nil {
		return fmt.Errorf("rows %d and %d both have the path %q; a table holds each image once, "+
			"since a repeat could be both trained on and tested: do not stack folds", first, second, t.Paths[first])
	}
	return nil
}

// findRoles returns the first column of roles. In an export only the one called role says what the features were learned from.
func (t *Table) findRoles() []string {
	headings := vocab.Role
	if t.Metadata[table.LearnedKey] != "" {
		headings = headings[:1]
	}
	for _, heading := range headings {
		if at := vocab.Exactly(heading).In(vocab.Names(t.Columns)); at >= 0 {
			if roles := vocab.RoleWords(heading, t.Columns[at].Values); slices.ContainsFunc(slice.Distinct(roles), vocab.IsRole) {
				return roles
			}
		}
	}
	return nil
}

// findRepeat returns the first row that repeats an earlier one's path, and that earlier one. Without a repeat, both are -1.
func findRepeat(paths []string) (first, second int) {
	for row, first := range group.Firsts(len(paths), func(row int) string { return paths[row] }) {
		if first != row {
			return first, row
		}
	}
	return -1, -1
}

// namesIn returns the first names that tell all the rows apart, among those that of makes of each column headed as paths are.
func (t *Table) namesIn(of func(stages.Column) []string) []string {
	headings := slice.Map(t.Columns, func(c stages.Column) string { return vocab.Member(c.Name) })
	for at := vocab.Path.In(headings); at >= 0; at = vocab.Path.In(headings) {
		names := of(t.Columns[at])
		if _, repeat := findRepeat(names); names != nil && repeat < 0 && !slices.Contains(t.Columns[at].Values, "") {
			return names
		}
		headings[at] = ""
	}
	return nil
}

// FileNames returns the Paths or, failing those, names that each class uses again, such as Hugging Face's, with their
// label as a folder. If no column tells all the rows apart, it returns nil.
func (t *Table) FileNames() []string {
	if t.Paths != nil {
		return t.Paths
	}
	return t.namesIn(func(c stages.Column) []string {
		names := slices.Clone(c.Values)
		if _, repeat := findRepeat(names); repeat >= 0 {
			for row, label := range t.Labels {
				names[row] = strings.TrimPrefix(label+"/"+names[row], "/")
			}
		}
		return names
	})
}

// FlagZeros adds the rows of zeros to the Flaws. Many tools write one where they find no face, and since it is nearer to most rows
// than their own person's are, a single one can spoil a whole result. In a few columns, or in runpipe's own export, zeros
// are as good a value as any, and are only returned.
func (t *Table) FlagZeros() (kept []int) {
	const fewestForAnEmbedding = 8
	zeros := t.Rows.Zeros()
	if _, width := t.Rows.Shape(); width < fewestForAnEmbedding || t.Metadata[table.LearnedKey] != "" {
		return zeros
	}
	for _, row := range zeros {
		t.Flaws[row] = fmt.Sprintf("row %d is all zeros, which is how many tools say that they found no face", row)
	}
	return nil
}
