package model

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/pipeline/internal/dataset"
	"example.com/runpipe/pipeline/internal/memory"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load"
	"example.com/runpipe/stages/load/align"
)

// Input names the images, or the rows of tables, that a model is to be used on.
type Input struct {
	// Paths are single images, or datasets of any kind.
	Paths []string
	// Load says how to list a dataset. The model itself decides how an image is cropped and resized.
	Load load.Options
	// Memory is the bytes to stay within. If it is 0, there is no limit.
	Memory int64
	// OnProgress, if set, is told how many of the files or rows have been dealt with.
	OnProgress func(done, total int)
	// OnNote, if set, is told what a user should know about the datasets.
	OnNote func(string)

	needsLabels, needsFaces bool
	candidates              int // that each answer has
}

// partOfMemory returns the bytes for a use that would like so many, and may take 1/parts of the memory.
func (in Input) partOfMemory(wanted, parts int64) int64 {
	if in.Memory == 0 {
		return wanted
	}
	return min(wanted, in.Memory/parts)
}

// datasetOptions says how to open one of the datasets. The rows of a table beyond the allowance are read as they are needed.
func (in Input) datasetOptions() dataset.Options {
	// A row's path, label and place are held for as long as its dataset is open.
	const processBytes, rowBytes = 48 << 20, 300
	o := dataset.Options{Load: in.Load, Allowance: in.partOfMemory(64<<20, 16)}
	if in.Memory > 0 {
		o.Admit = func(rows int, bytes int64) error {
			return memory.Budget(in.Memory).Admit(processBytes+int64(rows)*rowBytes+bytes, "give the rows in several commands")
		}
	}
	return o
}

// listing is an [Input] whose datasets are open, but not yet read.
type listing struct {
	Input
	model *Model

	sections []section
	files    []file
	sources  []*load.Source
	total    int // of the files and rows
	refused  []load.Skip

	hasColumns bool // whether any dataset is a list or a table
}

// section is either a table, or image files. These may come from several paths, so that single images share a batch.
type section struct {
	table *dataset.Dataset
	order []int // the table's rows, or places among the listing's files, as the user gave them
}

// file is an image file with the dataset that lists it.
type file struct {
	source  *load.Source
	place   int           // in the source's Files
	options *load.Options // that the source was opened with
}

// open opens each of the input's datasets and images.
func (l *listing) open(ctx context.Context) error {
	for _, path := range l.Paths {
		add := l.addFiles
		if dataset.FormOf(path, l.Load).HoldsNumbers() {
			add = l.addTable
		}
		if err := add(ctx, path); err != nil {
			return err
		}
	}
	if l.Load.LabelColumn != "" && !l.hasColumns {
		return errors.New("--label-column names a column of a list or a table, and none is given; " +
			"drop the flag, or give the list as the dataset")
	}
	return nil
}

func (l *listing) addTable(ctx context.Context, path string) error {
	options := l.datasetOptions()
	options.Load.SkipBad = true // a row that cannot be used is refused by name, as an image is
	d, err := l.model.openTable(ctx, path, options)
	if err != nil {
		return err
	}
	rows := stages.Span(0, d.Index.Len())
	slices.SortFunc(rows, func(a, b int) int { return d.Files[a] - d.Files[b] })
	l.sections = append(l.sections, section{d, rows})
	l.total += len(rows)
	l.hasColumns = true
	l.refused = append(l.refused, d.Bad...)
	l.note(slice.Filter(d.Notes, func(note string) bool { return !strings.Contains(note, "--skip-bad") })...)
	return nil
}

func (l *listing) addFiles(ctx context.Context, path string) error {
	if l.model.Columns > 0 {
		return fmt.Errorf("%s is not a table of features, and the model was trained on one; "+
			"give it rows of %d numbers made in the same way", path, l.model.Columns)
	}
	source, options, err := l.openSource(ctx, path)
	if err != nil && len(l.Paths) > 1 && isOtherFile(path) { // a shell's * matches any file
		l.refused = append(l.refused, load.Skip{Path: path, Reason: strings.TrimPrefix(err.Error(), path+": ")})
		return nil
	}
	if err != nil {
		return err
	}
	if len(l.sections) == 0 || l.sections[len(l.sections)-1].table != nil {
		l.sections = append(l.sections, section{})
	}
	last := &l.sections[len(l.sections)-1]
	for _, place := range source.GivenOrder() {
		last.order = append(last.order, len(l.files))
		l.files = append(l.files, file{source, place, options})
	}
	l.sources = append(l.sources, source)
	l.total += len(source.Files)
	l.hasColumns = l.hasColumns || source.Listed() && !load.IsImage(path, nil)
	l.note(source.Notes...)
	return nil
}

// isOtherFile reports whether path is a regular file whose name is not an image's.
func isOtherFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && !load.IsImage(path, nil)
}

func (l *listing) close() {
	for _, source := range l.sources {
		source.Close()
	}
	for _, s := range l.sections {
		if s.table != nil {
			s.table.Close()
		}
	}
}

// openSource lists a dataset of images. If the model placed its faces by columns that this dataset lacks, the face finder places them.
func (in Input) openSource(ctx context.Context, path string) (*load.Source, *load.Options, error) {
	source, err := dataset.OpenSource(ctx, path, in.datasetOptions())
	if columns := in.Load.Align.Columns(); err != nil && columns != nil {
		in.Load.Align = align.Auto
		if source, err = dataset.OpenSource(ctx, path, in.datasetOptions()); err == nil {
			in.note(fmt.Sprintf("%s lacks the columns %s, so the face finder places its faces.", path, strings.Join(columns, ", ")))
		}
	}
	return source, &in.Load, err
}

func (in Input) progress(done, total int) {
	if in.OnProgress != nil {
		in.OnProgress(done, total)
	}
}

func (in Input) note(notes ...string) {
	for _, text := range notes {
		if in.OnNote != nil {
			in.OnNote(text)
		}
	}
}

// openTable opens a table whose rows are what the model takes: features of the same width, or the pixels of images.
func (m *Model) openTable(ctx context.Context, path string, options dataset.Options) (*dataset.Dataset, error) {
	options.Load.Crop = nil
	if m.Columns == 0 {
		if m.Crop != nil || m.Align != align.None || m.Original == (stages.Size{}) {
			return nil, fmt.Errorf("%s is a table of numbers, and the model takes image files", path)
		}
		options.Shape = m.Original
	}
	d, err := dataset.Open(ctx, path, options)
	if err == nil && m.Columns > 0 && (d.HasImages() || d.Columns(d.Size) != m.Columns) {
		err = fmt.Errorf("the rows of %s have %d numbers, and the model takes %d; give it rows made as its training rows were",
			path, d.Columns(d.Size), m.Columns)
	} else if err != nil && m.Columns == 0 {
		err = fmt.Errorf("the model takes images of %v, and %w", m.Original, err)
	}
	if err != nil && d != nil {
		d.Close()
	}
	return d, err
}
