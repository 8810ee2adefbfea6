package table

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"example.com/runpipe/internal/filekind"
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
	switch kind := filekind.OfFile(path); {
	case isFolder(path):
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
		if err == nil && c.features.pictures {
			form = OfPictures
		} else if err == nil && p.layouts[p.fields[c.features.columns[0]].Name].Width > 0 {
			form = OfPixels
		}
		return err
	})
	return form
}

var imageFile = pattern(`(?i)\.(jpe?g|png|p[gbpn]m|bmp|gif|tiff?|webp)\b`)

// isFeatureCSV tells a table of features from a list of images, whose further columns may be numbers too.
func isFeatureCSV(path string, o ReadOptions) (isTable bool) {
	const longSeries = 16 // more numbered columns than a list has for other purposes, unless they are landmarks
	_ = withPart(path, o, func(p *part) error {
		names := p.names()
		members := countSeries(names, where(p.fields, func(f arrow.Field) bool { return isNumber(f.Type) }))
		if isTable = o.Features != "" || slices.Contains(names, "f0") && slices.Contains(names, "f1") || members["f"] > 1 || members["f"] == 1 && slices.Contains(names, "f0"); isTable {
			return nil
		}
		// A file without a header has a row in its place, whose numbers could pass for the names 0, 1...
		header := "," + strings.Join(names, ",") + ","
		if imageFile.MatchString(header) || members[""] > 0 && (members[""] < 2 || !strings.Contains(header, ",0,1,") && !strings.Contains(header, ",1,2,3,")) {
			return nil
		}
		files := where(p.fields, func(f arrow.Field) bool {
			return !isList(f.Type) && slices.Contains(append([]string{"image", "img", "photo", "picture", "imageid"}, pathNames...), plainName(f.Name))
		})
		best, _, err := likeliestFeatures(context.Background(), p, where(names, func(name string) bool { return name != "" }))
		if _, isDoubt := errors.AsType[doubt](err); err != nil && !isDoubt || best.claim < unnamed {
			return nil
		}
		if isTable = len(files) == 0 || best.claim == declared && (best.width > 3 || isList(p.fields[best.columns[0]].Type)); isTable {
			return nil
		}
		return p.peek(context.Background(), files[:1], func(band []arrow.Array) {
			first := filepath.FromSlash(textAt(band[0], 0))
			if !filepath.IsAbs(first) {
				first = filepath.Join(filepath.Dir(path), first)
			}
			_, err := os.Stat(first)
			isTable = err != nil && !o.HasRoot && (best.width > longSeries || best.claim == declared)
		})
	})
	return isTable
}
