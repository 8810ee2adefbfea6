package dataset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"example.com/runpipe/internal/prose"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load"
	"example.com/runpipe/stages/load/tables"
)

// tableVersion goes into the cache keys. Raise it when the same table would give other rows.
const tableVersion = "table 4"

// FormOf tells whether path is a table, and what its rows are.
func FormOf(path string, o load.Options) tables.Form {
	return tables.Probe(path, tables.Options{Features: o.Features, LabelColumn: o.LabelColumn, HasRoot: o.Root != ""})
}

// joinOptions says how to read a table that is used beside the dataset.
func (o Options) joinOptions() tables.Options {
	r := tables.Options{Memory: cmp.Or(o.TableAllowance, o.Allowance), Admit: o.Admit}
	if o.Store != nil {
		r.Scratch = o.Store.TempDir()
	}
	return r
}

// readOptions says how to read a table as the dataset.
func (o Options) readOptions() tables.Options {
	r := o.joinOptions()
	r.Features, r.LabelColumn = o.Load.Features, o.Load.LabelColumn
	r.NeedsLabels = o.Load.Label == "" && o.Load.Need != load.NoLabels && !o.Load.LabelsOptional
	if t := o.Load.Template; t.Column != "" {
		r.NeedsLabels, r.Pooling = false, []string{t.Column, t.Media, t.Weight} // a list may give the templates' labels
	}
	return r
}

// describeRows returns all that a table says of its rows. Without paths, a row is called by its number.
func describeRows(path string, t *tables.Table, paths []string, count int) load.Rows {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute // "." has a name too
	}
	name := strings.ToValidUTF8(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), "_")
	rows := load.Rows{Name: name, Paths: paths, Labels: t.Labels, Columns: t.Columns, Flaws: t.Flaws}
	rows.Paths = slices.Grow(rows.Paths, count-len(paths))
	for row := len(paths); row < count; row++ {
		rows.Paths = append(rows.Paths, strconv.Itoa(row))
	}
	return rows
}

// openTable reads a user's table of numbers as the dataset. Reading it is no slower than reading a cached copy would be.
func openTable(ctx context.Context, path string, o Options) (*Dataset, error) {
	if o.Load.Root != "" {
		return nil, errors.New("--root is for the paths in a list of images, and " + path + " is a table of features; drop the flag")
	}
	t, err := tables.Read(ctx, path, o.readOptions())
	if err != nil {
		return nil, err
	}
	count, _ := t.Rows.Shape()
	size := cmp.Or(o.Shape, stages.Size{Width: t.Layout.Width, Height: t.Layout.Height})
	described := describeRows(path, t, t.Paths, count)
	if size == (stages.Size{}) { // a black picture is a picture still
		t.Notes = append(t.Notes, zerosNote(described.Paths, t.FlagZeros())...)
	}
	d := &Dataset{Name: described.Name, tables: []*tables.Table{t}}
	var unusable error
	if d.Dataset, unusable = load.FromRows(described, o.Load); d.Dataset == nil {
		d.Close()
		return nil, unusable
	}
	d.Notes = append(d.Notes, t.Notes...)
	d.noteLearning(path, t, d.Files)
	if o.Load.Template.Column != "" {
		if err := d.poolTemplates(ctx, t, o); err != nil {
			d.Close()
			return nil, err
		}
		return d, unusable
	}
	rows := t.Rows.Pick(d.Files)
	d.table, d.TableBytes = stages.FromFiniteReader(rows), t.HeldBytes()
	d.findTwinRows(rows.Digest, o)
	d.Size = size
	if size != (stages.Size{}) {
		images, err := asImages(ctx, rows, t.Layout, d.Size, o.Allowance)
		if err != nil {
			d.Close()
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		d.table = stages.FromImages(images)
	}
	settings := fmt.Sprint(tableVersion, " of ", d.Size, d.HasImages() && t.Layout.ColumnMajor)
	d.Key = indexKey(&d.Index, settings, func(row int) store.Digest { return rows.Digest(row) })
	return d, unusable
}

// zerosNote names the rows of zeros that stay in use, if there are any.
func zerosNote(paths []string, rows []int) []string {
	if len(rows) == 0 {
		return nil
	}
	return []string{"the features of " + prose.FewOf(paths, rows, 3) + " are all zeros; " +
		"if that means no face, leave such rows out with --exclude"}
}

// TwinColumn is the column in which an export names, for each image, the first that is the same picture.
const TwinColumn = "twin_of"

// findTwinRows makes twins of equal rows or, in an export, of the rows whose images were twins.
func (d *Dataset) findTwinRows(digest func(row int) [16]byte, o Options) {
	firsts := d.Index.Column(TwinColumn)
	d.Index.Columns = slices.DeleteFunc(d.Index.Columns, func(c stages.Column) bool { return c.Name == TwinColumn })
	if firsts == nil || o.Load.KeepDuplicates {
		d.FindTwins(digest)
		return
	}
	named := map[[16]byte]string{} // by the rows' digest, so that equal rows are twins whatever the column says
	d.FindTwins(func(row int) [16]byte {
		if named[digest(row)] == "" {
			named[digest(row)] = cmp.Or(firsts[row], d.Index.Paths[row])
		}
		return store.Sum([]byte(named[digest(row)]))
	})
}

// TablePaths returns the files and folders of the tables in use.
func (d *Dataset) TablePaths() []string {
	return slice.Map(d.tables, func(t *tables.Table) string { return t.Path })
}

// OpenSource lists a dataset of image files, which may be the cells of a table. It needs no Store.
func OpenSource(ctx context.Context, path string, o Options) (*load.Source, error) {
	if o.Load.Template.Column != "" {
		return nil, errors.New("--template pools the rows of a table of features, and " + path + " is not one; " +
			"make one with `runpipe export`")
	}
	if FormOf(path, o.Load) != tables.OfPictures {
		if o.Load.Features != "" {
			return nil, errors.New("--features names a column of a table, and " + path + " is not one; drop the flag")
		}
		return load.Open(ctx, path, o.withCache(path))
	}
	options := o.readOptions()
	options.Memory = o.Allowance / 2 // the decoded pixels need room too
	t, err := tables.Read(ctx, path, options)
	if err != nil {
		return nil, err
	}
	source, err := load.OpenRows(describeRows(path, t, t.FileNames(), t.Pictures.Len()), t.Pictures, o.withCache(path))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	source.Notes = append(source.Notes, t.Notes...)
	return source, nil
}
