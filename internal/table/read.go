package table

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"example.com/runpipe/internal/slice"
)

// ReadOptions says how to read a user's table. This package knows no word's meaning, so it asks the caller's functions.
type ReadOptions struct {
	// IsHeader reports whether a line of text has a heading that the caller knows.
	IsHeader func(cells []string) bool
	// Variables is needed for a MATLAB file.
	Variables Variables
	// Memory is the bytes of features or pictures to hold; the rest are read from disk on demand. 0 is no limit.
	Memory int64
	// Scratch is the folder for what neither fits in memory nor can be read where it lies.
	Scratch string
	// Admit, if set, may refuse a table as soon as its size shows. It is told about how many rows there
	// are in all, and the bytes that their further columns will take.
	Admit func(rows int, bytes int64) error
}

// File is one of a table's files.
type File struct {
	Path      string
	Constants map[string]string // columns that it lacks, with the value that they have in all its rows
}

// Choice is the columns to read, by their places in a [Head].
type Choice struct {
	// Features is one column of lists or of pictures, or several of numbers.
	Features []int
	// Texts and Further are read as text. Only the Further ones count towards the memory that the table holds.
	Texts, Further []int
}

// Contents is the chosen columns of a table, in the order of its own rows. It has either Rows or Pictures. The caller closes it.
type Contents struct {
	Texts    []TextColumn // the Choice's Texts, and then its Further ones
	Rows     *Rows
	Layout   Layout
	Pictures *Pictures
	Metadata map[string]string
	Notes    []string
	// Flaws says, by row, why some rows have no usable features. Those rows are not to be read.
	Flaws map[int]string

	keeper    *keeper
	textBytes int64 // in the further columns
}

// HeldBytes returns the memory that the Rows and the further columns take.
func (c *Contents) HeldBytes() int64 { return c.Rows.heldBytes() + c.textBytes }

// Close releases the files from which rows or pictures are read.
func (c *Contents) Close() { c.keeper.close() }

// Read reads Arrow, Parquet, CSV, NumPy or MATLAB files as one table. Choose picks the columns from the head of the first.
// Its errors name the file, and count rows from 0, as pandas does.
func Read(ctx context.Context, files []File, o ReadOptions, choose func(*Head) (Choice, error)) (*Contents, error) {
	r := &reader{Contents: Contents{keeper: newKeeper(o)}, options: o, choose: choose, parts: len(files)}
	r.Flaws = map[int]string{}
	r.rows.keeper, r.rows.flaws = r.keeper, r.Flaws
	for _, f := range files {
		if info, err := os.Stat(f.Path); err == nil { // the reading reports any error
			r.fileBytes += info.Size()
		}
	}
	if o.Memory > 0 && r.fileBytes > o.Memory { // Most rows will be read from disk anyway, so the memory is left for the work.
		r.keeper.allowance.Store(o.Memory / 8)
	}
	for i, f := range files {
		err := withPart(f.Path, o, func(p *part) error {
			for _, name := range slices.Sorted(maps.Keys(f.Constants)) {
				p.addConstant(name, f.Constants[name])
			}
			return r.add(ctx, p)
		})
		if errors.Is(err, errNoRows) {
			err = nil
		}
		if err == nil && i == len(files)-1 && r.count == 0 {
			err = errNoRows
		}
		if err != nil {
			r.Close()
			return nil, fmt.Errorf("%s: %w", f.Path, err)
		}
	}
	if r.Pictures == nil {
		r.Rows = &r.rows.Rows
	}
	r.keeper.closeOriginalIfUnused()
	return &r.Contents, nil
}

// reader joins a table's parts.
type reader struct {
	Contents
	options ReadOptions
	choose  func(*Head) (Choice, error)
	parts   int
	// fileBytes is the size of all the parts, and openedBytes of those that have been opened.
	fileBytes, openedBytes int64

	names        []string // of the columns that are read: the features', and then one for each of the Texts
	firstFurther int      // among the Texts
	rows         rowsBuilder
	count        int
}

func (r *reader) start(p *part) error {
	c, err := r.choose(p.head())
	if err != nil {
		return err
	}
	r.names = slice.Pick(p.names(), slices.Concat(c.Features, c.Texts, c.Further))
	r.Texts, r.firstFurther = slice.Map(slices.Concat(c.Texts, c.Further), p.emptyColumn), len(c.Texts)
	r.Metadata, r.Notes, r.Layout = p.metadata, p.notes, p.layouts[r.names[0]]
	if isBinary(p.fields[c.Features[0]].Type) {
		r.Pictures = &Pictures{keeper: r.keeper}
	}
	if r.parts == 1 { // with many, too many files would stay open
		r.keeper.original, err = p.reopen()
	}
	return err
}

// find returns where p has the columns that were chosen from the first part. A further column that it lacks is empty.
func (r *reader) find(p *part) ([]int, error) {
	const fix = "the tables in a folder are read as one, so give a single file if they are not"
	for _, further := range r.Texts[r.firstFurther:] {
		p.addConstant(further.Name, "")
	}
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
	if err := checkSize(int64(r.count+p.rows), 0); err != nil {
		return err
	}
	if r.names == nil {
		if err := r.start(p); err != nil {
			return err
		}
	}
	columns, err := r.find(p)
	if err != nil {
		return err
	}
	start, firstText := r.count, len(columns)-len(r.Texts)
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
		for i, spell := range spellers {
			cells := spell(band[firstText+i], rows)
			r.Texts[i].Values = append(r.Texts[i].Values, cells...)
			if i >= r.firstFurther {
				r.textBytes += textBytes(cells)
			}
		}
		r.count += rows
		if err := r.admit(start + p.rows); err != nil {
			return err
		}
		return ctx.Err()
	})
}

// admit asks the caller about the whole table's size. It estimates that from the parts opened so far, which have so many rows.
func (r *reader) admit(rows int) error {
	if r.options.Admit == nil {
		return nil
	}
	expected := float64(rows) * float64(r.fileBytes) / float64(r.openedBytes)
	return r.options.Admit(int(expected), int64(expected*float64(r.textBytes)/float64(max(r.count, 1))))
}

// textBytes returns the memory of a column's cells. It counts three headers for each, since an index lists them twice more.
func textBytes(cells []string) (bytes int64) {
	const stringBytes = 16
	for _, cell := range cells {
		bytes += int64(len(cell)) + 3*stringBytes
	}
	return bytes
}
