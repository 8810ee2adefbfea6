package load

import (
	"context"
	"fmt"
	"image"
	"slices"
	"strings"

	"example.com/runpipe/internal/group"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/twins"
)

// TwinsVersion is for a cache's keys. It rises whenever [Fingerprint] or [Dataset.FindCopies] would give another result.
const TwinsVersion = "twins 2"

// Fingerprint returns the few hundred bytes by which copies of an uncropped image are found. The crop may be nil.
func Fingerprint(g stages.Gray, crop *Crop) []byte {
	var used image.Rectangle
	if crop != nil {
		used = image.Rect(crop.X, crop.Y, crop.X+crop.Width, crop.Y+crop.Height)
	}
	return twins.Fingerprint(g, used, digest)
}

// FindTwins makes twins of the rows whose content has one digest.
func (d *Dataset) FindTwins(digest func(row int) [16]byte) {
	d.SetTwins(group.Firsts(d.Index.Len(), digest))
}

// FindCopies also makes twins of the rows that hold one picture in other pixels: saved again, resized, flipped or made brighter.
// It takes the [Fingerprint] of each row.
func (d *Dataset) FindCopies(ctx context.Context, fingerprints [][]byte) error {
	// Identical images would only crowd the search, so the first of them stands for the rest.
	twinOf := slices.Clone(d.Index.Twins)
	rows := slice.Filter(stages.Span(0, len(twinOf)), func(row int) bool { return twinOf[row] == row })
	firsts, err := twins.Find(ctx, slice.Pick(fingerprints, rows))
	if err != nil {
		return err
	}
	for i, first := range firsts {
		twinOf[rows[i]] = rows[first]
	}
	for row, first := range twinOf {
		twinOf[row] = twinOf[first]
	}
	d.SetTwins(twinOf)
	return nil
}

// SetTwins replaces the index's Twins, and with them Duplicates and the note on twins whose labels differ.
func (d *Dataset) SetTwins(twinOf []int) {
	x := &d.Index
	x.Twins, d.Duplicates = twinOf, nil
	copies := map[int][]int{}
	for row, first := range twinOf {
		if first != row {
			copies[first] = append(copies[first], row)
		}
	}
	var clashes []string
	for first := range twinOf {
		if copies[first] == nil {
			continue
		}
		d.Duplicates = append(d.Duplicates, append([]int{first}, copies[first]...))
		// Rows are in order of their labels, so the labels differ only if the first and the last do.
		if last := slices.Max(copies[first]); x.Labels[first] != x.Labels[last] {
			clashes = append(clashes, fmt.Sprintf("%s (%s) = %s (%s)", x.Paths[first], x.Classes[x.Labels[first]], x.Paths[last], x.Classes[x.Labels[last]]))
		}
	}
	const clash = "the same picture is under two labels"
	d.Notes = slices.DeleteFunc(d.Notes, func(note string) bool { return strings.HasPrefix(note, clash) })
	if len(clashes) > 0 {
		d.notef("%s in %s: %s", clash, count(len(clashes), "case"), some(clashes))
	}
}
