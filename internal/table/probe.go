package table

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"example.com/runpipe/internal/filekind"
	"example.com/runpipe/internal/slice"
)

// Form is what a table's rows are.
type Form int

// The forms. A table that cannot be read counts as OfFeatures, so that [Read] gets to say why.
const (
	NotATable  Form = iota // a folder, an archive or a list of images, or something else again
	OfFeatures             // numbers, which may yet be pixels if the user gives their shape
	OfPixels               // a 3-D array, whose shape is known
	OfPictures             // encoded image files
)

// HoldsNumbers reports whether the rows are numbers, and not image files.
func (f Form) HoldsNumbers() bool { return f == OfFeatures || f == OfPixels }

// Probe tells whether path is a table, and of what. It reads little more than the names of the columns.
func Probe(path string, o ReadOptions) Form {
	isWhole := !isFolder(path)
	switch kind := filekind.OfFile(path); {
	case !isWhole:
		files := partsOf(path)
		if files == nil {
			return NotATable
		}
		path = files[0].path
	case kind.IsTable(), slices.Contains(binaryExtensions, extensionOf(path)):
	case kind != filekind.Other || !isFeatureCSV(path, o):
		return NotATable
	}
	form := OfFeatures
	o.NeedsLabels = false
	_ = withPart(path, o, func(p *part) error {
		c, err := chooseColumns(context.Background(), p, o)
		switch {
		case errors.Is(err, errNoFeatures), err == nil && o.Features == "" && c.features.claim == geometry:
			if isWhole && !p.bare && (p.namesFiles() || o.HasRoot) {
				form = NotATable
			}
		case err != nil:
		case c.features.pictures:
			form = OfPictures
		case p.layouts[p.fields[c.features.columns[0]].Name].Width > 0:
			form = OfPixels
		}
		return err
	})
	return form
}

// fileColumns returns the columns that a list of images could have its paths in.
func (p *part) fileColumns() []int {
	names := append([]string{"image", "img", "photo", "picture", "imageid"}, pathNames...)
	return slice.Where(p.fields, func(f arrow.Field) bool { return isPlain(f.Type) && slices.Contains(names, plainName(f.Name)) })
}

// namesFiles reports whether the first row has the path of a file that exists.
func (p *part) namesFiles() (exists bool) {
	if columns := p.fileColumns(); columns != nil {
		_ = p.peek(context.Background(), columns[:1], func(band []arrow.Array) { // the table's reader reports any error
			first := filepath.FromSlash(textAt(band[0], 0))
			if !filepath.IsAbs(first) {
				first = filepath.Join(filepath.Dir(p.path), first)
			}
			info, err := os.Stat(first)
			exists = err == nil && !info.IsDir()
		})
	}
	return exists
}

var imageFile = pattern(`(?i)\.(jpe?g|png|p[gbpn]m|bmp|gif|tiff?|webp)\b`)

func isFeatureCSV(path string, o ReadOptions) (isTable bool) {
	_ = withPart(path, o, func(p *part) error { // what cannot be opened is left to the reader of lists
		isTable = o.Features != "" || p.holdsFeatures(o)
		return nil
	})
	return isTable
}

// holdsFeatures tells a CSV table of features from a list of images, whose further columns may be numbers too.
func (p *part) holdsFeatures(o ReadOptions) bool {
	const longSeries = 16 // more numbered columns than a list has for other purposes, unless they are landmarks
	names := p.names()
	numeric := countSeries(names, slice.Where(p.fields, func(f arrow.Field) bool { return isNumber(f.Type) }))
	switch {
	case slices.Contains(names, "f0") && (slices.Contains(names, "f1") || numeric["f"] > 0), numeric["f"] > 1:
		return true
	case slices.ContainsFunc(names, imageFile.MatchString), numeric[""] == 1 && !p.headerless: // a list's first row, or pandas's names for its columns
		return false
	case p.headerless:
		return len(names) > longSeries || len(names) > 3 && !slices.ContainsFunc(names, func(name string) bool { return math.IsNaN(parseNumber(name)) })
	}
	best, _, err := likeliestFeatures(context.Background(), p, slice.Where(names, func(name string) bool { return name != "" }))
	if _, isDoubt := errors.AsType[doubt](err); err != nil && !isDoubt {
		return false
	}
	switch {
	case best.claim < unnamed: // then nothing else may be there that could name an image
		return best.claim == loose && best.width > 1 && len(slice.Where(names, func(name string) bool { return name != "" && !isLabelName(name) })) == best.width &&
			arrow.IsFloating(p.fields[best.columns[0]].Type.ID())
	case p.fileColumns() == nil, best.claim == declared && (best.width > 3 || isList(p.fields[best.columns[0]].Type)):
		return true
	}
	return !o.HasRoot && !p.namesFiles() && (best.width > longSeries || best.claim == declared)
}
