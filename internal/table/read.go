package table

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"example.com/runpipe/internal/group"
	"example.com/runpipe/internal/slice"
)

// ReadOptions says how to read a user's table.
type ReadOptions struct {
	// Features and LabelColumn name those columns. Where one is empty, the columns' names and types decide.
	Features, LabelColumn string
	// NeedsLabels makes it an error if no column is clearly the labels.
	NeedsLabels bool
	// HasRoot says that the user has named a folder of images, so that a doubtful CSV file is a list of them.
	HasRoot bool
	// Memory is the bytes of features or pictures to hold; the rest are read from disk on demand. 0 is no limit.
	Memory int64
	// Scratch is the folder for what neither fits in memory nor can be read where it lies.
	Scratch string
	// Admit, if set, may refuse a table as soon as its size shows. It is told about how many rows there
	// are in all, and the bytes that their further columns will take.
	Admit func(rows int, bytes int64) error
}

// Contents is a user's table, in the order of its own rows. It has either Rows or Pictures.
// No two of its Paths are equal, and none is empty. The caller closes it.
type Contents struct {
	Path string // that it was read from
	// Paths, Labels and Roles are nil where there is no such column. A null is "".
	Paths, Labels, Roles []string
	Columns              []TextColumn // the further ones
	Rows                 *Rows
	Layout               Layout
	Pictures             *Pictures
	Metadata             map[string]string
	// Notes say which columns were taken for what, where that is not plain.
	Notes []string

	keeper    *keeper
	textBytes int64 // in the Columns
}

// HeldBytes returns the memory that the Rows and the Columns take.
func (c *Contents) HeldBytes() int64 { return c.Rows.heldBytes() + c.textBytes }

// Close releases the files from which rows or pictures are read.
func (c *Contents) Close() { c.keeper.close() }

// Read reads a table: an Arrow, Parquet, CSV, NumPy or MATLAB file, or a folder of such parts.
// Its errors name the file, and count rows from 0, as pandas does.
func Read(ctx context.Context, path string, o ReadOptions) (*Contents, error) {
	files := partsOf(path)
	if files == nil {
		files = []partFile{{path: path}}
	}
	r := &reader{Contents: Contents{Path: path, keeper: newKeeper(o)}, options: o, parts: len(files), fileBytes: sizeOf(files)}
	r.rows.keeper = r.keeper
	if o.Memory > 0 && r.fileBytes > o.Memory { // it streams anyway, so the work has a better use for the memory
		r.keeper.allowance.Store(o.Memory / 8)
	}
	for _, f := range files {
		err := withPart(f.path, o, func(p *part) error {
			for _, name := range slices.Sorted(maps.Keys(f.columns)) {
				p.addConstant(name, f.columns[name])
			}
			return r.add(ctx, p)
		})
		if err != nil && (len(files) == 1 || !errors.Is(err, errNoRows)) {
			r.Close()
			return nil, fmt.Errorf("%s: %w", f.path, err)
		}
	}
	if err := r.finish(); err != nil {
		r.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return &r.Contents, nil
}

// reader joins a table's parts. The first one decides what the columns are for.
type reader struct {
	Contents
	options ReadOptions
	parts   int
	// fileBytes is the size of all the parts, and openedBytes of those that have been opened.
	fileBytes, openedBytes int64

	names []string    // of the columns that are read: the features', and then one for each of texts
	texts []*[]string // where those that are read as text go
	rows  rowsBuilder
	count int
}

func (r *reader) start(ctx context.Context, p *part) error {
	c, err := chooseColumns(ctx, p, r.options)
	if err != nil {
		return err
	}
	names := p.names()
	r.names, r.Metadata, r.Notes = slice.Pick(names, c.features.columns), p.metadata, append(p.notes, c.notes...)
	if r.Layout = p.layouts[r.names[0]]; c.features.pictures {
		r.Pictures = &Pictures{keeper: r.keeper}
	}
	readInto := func(texts *[]string, column int) {
		if column >= 0 {
			r.names, r.texts = append(r.names, names[column]), append(r.texts, texts)
		}
	}
	readInto(&r.Paths, c.path)
	readInto(&r.Labels, c.label)
	readInto(&r.Roles, c.role)
	r.Columns = make([]TextColumn, len(c.further))
	for i, column := range c.further {
		r.Columns[i].Name = names[column]
		readInto(&r.Columns[i].Values, column)
	}
	if r.parts == 1 { // with many, too many files would stay open
		r.keeper.original, err = p.reopen()
	}
	return err
}

// find returns where p has the columns that were chosen from the first part.
func (r *reader) find(p *part) ([]int, error) {
	const fix = "the tables in a folder are read as one, so give a single file if they are not"
	places := map[string][]int{}
	for i, field := range p.fields {
		places[field.Name] = append(places[field.Name], i)
	}
	columns := make([]int, len(r.names))
	for i, name := range r.names {
		if len(places[name]) == 0 {
			return nil, fmt.Errorf("it has no column %q, as the first part has; %s", name, fix)
		}
		columns[i], places[name] = places[name][0], places[name][1:]
	}
	if p.metadata[LearnedKey] != r.Metadata[LearnedKey] || p.layouts[r.names[0]] != r.Layout {
		return nil, errors.New("it was not made as the first part was; " + fix)
	}
	return columns, nil
}

func (r *reader) add(ctx context.Context, p *part) error {
	if r.names == nil {
		if err := r.start(ctx, p); err != nil {
			return err
		}
	}
	columns, err := r.find(p)
	if err != nil {
		return err
	}
	start, firstText := r.count, len(columns)-len(r.texts)
	spellers := slice.Map(columns[firstText:], p.speller)
	r.openedBytes += int64(len(p.data))
	if err := r.admit(start + p.rows); err != nil {
		return err
	}
	return p.scan(ctx, columns, func(band []arrow.Array) (err error) {
		rows, features := band[0].Len(), band[:firstText]
		if err := checkSize(int64(r.count+rows), 0); err != nil {
			return err
		}
		if r.Pictures != nil {
			err = r.Pictures.add(p.path, features[0])
		} else {
			err = r.rows.add(ctx, p, r.count-start, r.names, features)
		}
		if err != nil {
			return err
		}
		for i, text := range r.texts {
			cells := spellers[i](band[firstText+i], rows)
			if *text = append(*text, cells...); i >= len(r.texts)-len(r.Columns) {
				r.textBytes += textBytes(cells)
			}
		}
		r.count += rows
		return cmp.Or(r.admit(start+p.rows), ctx.Err())
	})
}

// admit takes the parts that are still to come, and their texts, to be like those so far, which have so many rows.
func (r *reader) admit(rows int) error {
	if r.options.Admit == nil {
		return nil
	}
	expected := float64(rows) * float64(r.fileBytes) / float64(r.openedBytes)
	return r.options.Admit(int(expected), int64(expected*float64(r.textBytes)/float64(max(r.count, 1))))
}

// textBytes returns the memory of a column's cells, with the two lists of them in other orders that an index makes.
func textBytes(cells []string) (bytes int64) {
	const stringBytes = 16
	for _, cell := range cells {
		bytes += int64(len(cell)) + 3*stringBytes
	}
	return bytes
}

func (r *reader) finish() error {
	if r.count == 0 {
		return errNoRows
	}
	if r.Pictures == nil {
		r.Rows = &r.rows.Rows
	}
	r.keeper.closeOriginalIfUnused()
	if row := slices.Index(r.Paths, ""); row >= 0 {
		return cellError(row, "path", "the value is null or empty; drop the row or fill it in")
	}
	if first, second := findRepeat(r.Paths); second >= 0 {
		return fmt.Errorf("rows %d and %d both have the path %q; a table holds each image once, "+
			"since a repeat could be both trained on and tested: do not stack folds", first, second, r.Paths[first])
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

// FileNames returns the Paths or, failing those, a column such as file_name or Hugging Face's image.path that tells all
// the rows apart. Names that each class uses again get their label as a folder. If there is no such column, it returns nil.
func (c *Contents) FileNames() []string {
	if c.Paths != nil {
		return c.Paths
	}
	for _, column := range c.Columns {
		names := column.Values
		if !slices.Contains(pathNames, plainName(column.Name)) || slices.Contains(names, "") {
			continue
		}
		if _, repeat := findRepeat(names); repeat >= 0 && c.Labels != nil {
			names = slices.Clone(names)
			for row, label := range c.Labels {
				names[row] = strings.TrimPrefix(label+"/"+names[row], "/")
			}
		}
		if _, repeat := findRepeat(names); repeat < 0 {
			return names
		}
	}
	return nil
}
