package model

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/table"
	"example.com/runpipe/pipeline/internal/dataset"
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
	// OnProgress, if set, is told how many of the files or rows have been dealt with.
	OnProgress func(done, total int)
	// OnNote, if set, is told what a user should know about the datasets.
	OnNote func(string)
}

// batch is some of an [Input], read and made ready for the model's prep.
type batch struct {
	paths, labels []string // a label is empty where it is not known
	noFace        []bool   // whether the face finder could only guess; nil for a table
	rows          *stages.Features
	refused       []load.Skip
}

// tableAllowance is the bytes of an input table that are held in memory. The rest is read as it is needed.
const tableAllowance = 64 << 20

// batchSize is the most images that are worked on at once. It bounds the memory, however large the input is.
func (m *Model) batchSize() int {
	const valuesPerBatch, least, most = 4 << 20, 8, 1 << 16
	return min(max(valuesPerBatch/max(m.Size.Pixels()/4, m.Columns, m.Classifier.Columns()), least), most)
}

// file is an image file with the dataset that lists it.
type file struct {
	source  *load.Source
	place   int           // in the source's Files
	options *load.Options // that the source was opened with
}

// eachBatch reads the input in order, and calls do with one batch at a time.
func (m *Model) eachBatch(ctx context.Context, in Input, need load.Need, do func(*batch) error) error {
	in.Load.Need, in.Load.KeepDuplicates, in.Load.Crop, in.Load.Align = need, true, m.Crop, m.Align
	// Each item is a list of image files, which may come from several paths, or else a table.
	type item struct {
		files []file
		table *dataset.Dataset
	}
	var items []item
	var unusable []load.Skip
	total := 0
	for _, path := range in.Paths {
		if form := dataset.FormOf(path, in.Load); form == table.OfFeatures || form == table.OfPixels {
			d, err := m.openTable(ctx, path, in.Load)
			if err != nil {
				return err
			}
			defer d.Close()
			items, total = append(items, item{table: d}), total+d.Index.Len()
			in.note(d.Notes)
			continue
		}
		if m.Columns > 0 {
			return fmt.Errorf("%s is not a table of features, and the model was trained on one; give it rows of %d numbers made in the same way", path, m.Columns)
		}
		source, options, err := in.openSource(ctx, path)
		if info, statErr := os.Stat(path); err != nil && statErr == nil && info.Mode().IsRegular() && len(in.Paths) > 1 && !load.IsImage(path, nil) {
			unusable = append(unusable, load.Skip{Path: path, Reason: strings.TrimPrefix(err.Error(), path+": ")}) // a shell's * matches any file
			continue
		} else if err != nil {
			return err
		}
		defer source.Close()
		if len(items) == 0 || items[len(items)-1].table != nil {
			items = append(items, item{})
		}
		for place := range source.Files {
			items[len(items)-1].files = append(items[len(items)-1].files, file{source, place, options})
		}
		total += len(source.Files)
		in.note(source.Notes)
	}
	done := 0
	finish := func(b *batch, n int, err error) error {
		if b.refused, unusable = append(unusable, b.refused...), nil; err == nil {
			err = do(b)
		}
		if done += n; in.OnProgress != nil {
			in.OnProgress(done, total)
		}
		return err
	}
	if err := finish(new(batch), 0, nil); err != nil {
		return err
	}
	for _, item := range items {
		for files := range slices.Chunk(item.files, m.batchSize()) {
			b, err := m.readFiles(ctx, files)
			if err := finish(b, len(files), err); err != nil {
				return err
			}
		}
		if item.table == nil {
			continue
		}
		order := stages.Span(0, item.table.Index.Len())
		slices.SortFunc(order, func(a, b int) int { return item.table.Files[a] - item.table.Files[b] }) // the table's own
		for rows := range slices.Chunk(order, m.batchSize()) {
			b, err := m.readRows(ctx, item.table, rows)
			if err := finish(b, len(rows), err); err != nil {
				return err
			}
		}
	}
	return nil
}

// openSource lists a dataset of images. If the model placed its faces by columns that this dataset lacks, the face finder places them.
func (in Input) openSource(ctx context.Context, path string) (*load.Source, *load.Options, error) {
	source, err := dataset.OpenSource(ctx, path, in.Load, tableAllowance)
	if columns := in.Load.Align.Columns(); err != nil && columns != nil {
		in.Load.Align = align.Auto
		if source, err = dataset.OpenSource(ctx, path, in.Load, tableAllowance); err == nil {
			in.note([]string{fmt.Sprintf("%s lacks the columns %s, so the face finder places its faces.", path, strings.Join(columns, ", "))})
		}
	}
	return source, &in.Load, err
}

func (in Input) note(notes []string) {
	for _, text := range notes {
		if in.OnNote != nil {
			in.OnNote(text)
		}
	}
}

// openTable opens a table whose rows are what the model takes: features of the same width, or the pixels of images.
func (m *Model) openTable(ctx context.Context, path string, o load.Options) (*dataset.Dataset, error) {
	options := dataset.Options{Load: o, Allowance: tableAllowance}
	if options.Load.Crop = nil; m.Columns == 0 {
		if m.Crop != nil || m.Align != align.None || m.Original == (stages.Size{}) {
			return nil, fmt.Errorf("%s is a table of numbers, and the model takes image files", path)
		}
		options.Shape = m.Original
	}
	d, err := dataset.Open(ctx, path, options)
	if err == nil && m.Columns > 0 && (d.HasImages() || d.Columns(d.Size) != m.Columns) {
		err = fmt.Errorf("the rows of %s have %d numbers, and the model takes %d; give it rows made as its training rows were", path, d.Columns(d.Size), m.Columns)
	} else if err != nil && m.Columns == 0 {
		err = fmt.Errorf("the model takes images of %v, and %w", m.Original, err)
	}
	if err != nil && d != nil {
		d.Close()
	}
	return d, err
}

func (m *Model) readRows(ctx context.Context, d *dataset.Dataset, rows []int) (*batch, error) {
	b := new(batch)
	for _, row := range rows {
		b.paths, b.labels = append(b.paths, d.Index.Paths[row]), append(b.labels, d.Index.Classes[d.Index.Labels[row]])
	}
	x, err := d.Features(ctx, m.Size)
	if err != nil {
		return b, err
	}
	held, err := NewGallery(ctx, x, rows, nil)
	if b.rows = stages.FromMatrix(held.Rows); x.Images() != nil {
		b.rows = stages.FromImages(held.Images)
	}
	return b, err
}

var errNotAnImage = errors.New("it is not an image")

func (m *Model) readFiles(ctx context.Context, files []file) (*batch, error) {
	images, faces, problems := make(stages.ImageList, len(files)), make([]*align.Face, len(files)), make([]error, len(files))
	err := parallel.ForWith(ctx, len(files), func() *[]byte { return new([]byte) }, func(buf *[]byte, i int) error {
		images[i], faces[i], problems[i] = m.readFile(files[i], buf)
		return nil
	})
	b, usable := new(batch), images[:0]
	for i, f := range files {
		listed := f.source.Files[f.place]
		if path := f.source.Where(listed); problems[i] == nil {
			usable, b.paths, b.labels = append(usable, images[i]), append(b.paths, path), append(b.labels, listed.Label)
			b.noFace = append(b.noFace, faces[i] != nil && !faces[i].Clear())
		} else if !errors.Is(problems[i], errNotAnImage) {
			b.refused = append(b.refused, load.Skip{Path: path, Reason: problems[i].Error()})
		}
	}
	b.rows = stages.FromImages(usable)
	return b, err
}

// readFile treats a file as the training images were treated, up to their prep.
func (m *Model) readFile(f file, buf *[]byte) (image stages.Gray, face *align.Face, err error) {
	listed := f.source.Files[f.place]
	data, err := f.source.Read(listed, buf)
	if err != nil {
		return image, nil, err
	}
	if !load.IsImage(listed.Path, data) {
		return image, nil, errNotAnImage
	}
	image, info := f.options.Decode(data, f.source.Placement(f.place)...)
	switch fixedWindow := m.Crop != nil && m.Align == align.None; {
	case fixedWindow && m.Original != stages.Size{} && info.Original != stages.Size{} && info.Original != m.Original:
		return image, nil, fmt.Errorf("it is %v, and the model crops %v from images of %v; frame it as they were", info.Original, m.Crop, m.Original)
	case info.Problem != "":
		return image, nil, errors.New(info.Problem)
	case !m.Resize && image.Size != m.Size:
		return image, nil, fmt.Errorf("it is %v, and the model was trained on %v without resizing; resize it, or train with --size %[2]v", image.Size, m.Size)
	}
	image = load.Whiten(load.Resize(image, m.Size), m.White)
	image.Pix = slices.Clone(image.Pix) // they may lie in buf
	return image, info.Face, nil
}
