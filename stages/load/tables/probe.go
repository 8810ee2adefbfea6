package tables

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/runpipe/internal/cell"
	"example.com/runpipe/internal/filekind"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/table"
	"example.com/runpipe/stages/load/internal/vocab"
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
func Probe(path string, o Options) Form {
	isWhole := !isFolder(path)
	switch kind := filekind.OfFile(path); {
	case !isWhole:
		files := partsOf(path)
		if files == nil {
			return NotATable
		}
		path = files[0].Path
	case kind.IsTable(), table.NamedBinary(path):
	case kind != filekind.Other || !isFeatureCSV(path, o):
		return NotATable
	}
	form := OfFeatures
	o.NeedsLabels = false
	_ = table.Inspect(path, o.forReader(), func(h *table.Head) error {
		c, err := choose(context.Background(), h, o)
		switch {
		case errors.Is(err, errNoFeatures), err == nil && o.Features == "" && c.features.claim == geometry:
			if isWhole && !h.Bare && (namesFiles(h) || o.HasRoot) {
				form = NotATable
			}
		case err != nil:
		case c.features.pictures:
			form = OfPictures
		case h.Fields[c.features.columns[0]].Layout.Width > 0:
			form = OfPixels
		}
		return err
	})
	return form
}

// fileColumn returns the column in which a list of images would have its paths, or -1.
func fileColumn(h *table.Head) int {
	return vocab.Path.In(slice.Map(h.Fields, func(f table.Field) string {
		if !f.Kind.IsPlain() {
			return ""
		}
		return vocab.Member(f.Name)
	}))
}

// namesFiles reports whether the first row has the path of a file that exists.
func namesFiles(h *table.Head) bool {
	column := fileColumn(h)
	if column < 0 {
		return false
	}
	samples, err := h.Sample(context.Background(), []int{column})
	if err != nil { // the table's reader reports it
		return false
	}
	first := filepath.FromSlash(samples[0].First)
	if !filepath.IsAbs(first) {
		first = filepath.Join(filepath.Dir(h.Path), first)
	}
	info, err := os.Stat(first)
	return err == nil && !info.IsDir()
}

func isFeatureCSV(path string, o Options) (isTable bool) {
	_ = table.Inspect(path, o.forReader(), func(h *table.Head) error { // what cannot be opened is left to the reader of lists
		isTable = o.Features != "" || holdsFeatures(h, o)
		return nil
	})
	return isTable
}

// holdsFeatures tells a CSV table of features from a list of images, whose further columns may be numbers too.
func holdsFeatures(h *table.Head, o Options) bool {
	const longSeries = 16 // more numbered columns than a list has for other purposes, unless they are landmarks
	names := slice.Map(h.Names, strings.ToLower)
	numeric := table.CountSeries(names, slice.Where(h.Fields, func(f table.Field) bool { return f.Kind.IsNumber() }))
	namesImage := func(name string) bool { return slices.ContainsFunc(strings.Fields(name), filekind.NamedImage) }
	switch {
	case slices.Contains(names, "f0") && (slices.Contains(names, "f1") || numeric["f"] > 0), numeric["f"] > 1:
		return true
	case slices.ContainsFunc(names, namesImage), numeric[""] == 1 && !h.Headerless: // a list's first row, or pandas's names for its columns
		return false
	case h.Headerless:
		hasText := slices.ContainsFunc(names, func(name string) bool { return math.IsNaN(cell.Number(name)) })
		return len(names) > longSeries || len(names) > 3 && !hasText
	}
	best, _, err := likeliestFeatures(context.Background(), h, slice.Where(names, func(name string) bool { return name != "" }))
	if _, isDoubt := errors.AsType[doubt](err); err != nil && !isDoubt {
		return false
	}
	switch kind := h.Fields[best.columns[0]].Kind; {
	case best.claim < unnamed: // then nothing else may be there that could name an image
		unexplained := slice.Where(names, func(name string) bool {
			return name != "" && !vocab.Label.Has(name) && !vocab.Role.Has(name) && !vocab.Fold.Has(name)
		})
		return best.claim == loose && best.width > 1 && len(unexplained) == best.width && kind == table.OfFractions
	case fileColumn(h) < 0, best.claim == declared && (best.width > 3 || kind == table.OfLists):
		return true
	}
	return !o.HasRoot && !namesFiles(h) && (best.width > longSeries || best.claim == declared)
}
