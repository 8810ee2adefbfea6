package load

import (
	"context"
	"errors"
	"fmt"
	"image"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"example.com/runpipe/internal/group"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/twins"
	"example.com/runpipe/stages/load/align"
	"example.com/runpipe/stages/load/internal/words"
)

// The versions are for a cache's keys. Each rises whenever its function would give another result.
const (
	FingerprintVersion = "twins 2" // of [Options.Fingerprint]
	TwinsVersion       = "twins 5" // of [Dataset.FindCopies]
)

// Originals reads an image again as it was before any alignment, crop or resizing. It is called from many goroutines.
type Originals func(ctx context.Context, row int) (stages.Gray, error)

// Original reads one of the source's files, and returns its image before any alignment or crop.
func (s *Source) Original(file int) (stages.Gray, error) {
	data, err := s.Read(s.Files[file], new([]byte))
	if err != nil {
		return stages.Gray{}, err
	}
	g, info := Decode(data, nil)
	if info.Problem != "" {
		return g, errors.New(info.Problem)
	}
	return g, nil
}

// Fingerprint returns the few hundred bytes by which the likely copies of an original image are found.
func (o Options) Fingerprint(g stages.Gray) []byte {
	return twins.Fingerprint(g, o.cropOfOriginals(), digest)
}

// cropOfOriginals returns the part of each original image that is used, or the empty rectangle if there is no such fixed part.
func (o Options) cropOfOriginals() image.Rectangle {
	if o.Crop == nil || o.Align != align.None {
		return image.Rectangle{}
	}
	return image.Rect(o.Crop.X, o.Crop.Y, o.Crop.X+o.Crop.Width, o.Crop.Y+o.Crop.Height)
}

// PersonDigest is the number by which a [Trace] names its person.
func PersonDigest(name string) uint64 { return xxh3.HashString("name " + name) }

func (o Options) pictures(fingerprints [][]byte, people []string, read Originals) twins.Pictures {
	return twins.Pictures{Fingerprints: fingerprints, People: slice.Map(people, PersonDigest), Crop: o.cropOfOriginals(), Read: read}
}

// FindTwins makes twins of the rows whose content has one digest.
func (d *Dataset) FindTwins(digest func(row int) [16]byte) {
	d.SetTwins(group.Firsts(d.Index.Len(), digest))
}

// FindCopies also makes twins of the rows that hold one picture in other pixels: saved again, resized, flipped, made brighter,
// trimmed or turned. It takes each row's [Options.Fingerprint] under o, and reads only the likely copies again.
func (d *Dataset) FindCopies(ctx context.Context, o Options, fingerprints [][]byte, read Originals) error {
	// Identical images would only crowd the search, so the first of them stands for the rest.
	twinOf := slices.Clone(d.Index.Twins)
	rows := slice.Filter(stages.Span(0, len(twinOf)), func(row int) bool { return twinOf[row] == row })
	people := slice.Map(rows, func(row int) string { return d.Index.Classes[d.Index.Labels[row]] })
	readFirst := func(ctx context.Context, i int) (stages.Gray, error) { return read(ctx, rows[i]) }
	firsts, err := twins.Find(ctx, o.pictures(slice.Pick(fingerprints, rows), people, readFirst))
	if err != nil {
		return err
	}
	for i, first := range firsts {
		twinOf[rows[i]] = rows[first]
	}
	d.SetTwins(twinOf)
	return nil
}

// SetTwins replaces the index's Twins, and with them Duplicates and the note on twins whose labels differ.
func (d *Dataset) SetTwins(twinOf []int) {
	x := &d.Index
	x.Twins, d.Duplicates = twinOf, group.Forest(twinOf).Groups()
	named := func(row int) string { return fmt.Sprintf("%s (%s)", x.Paths[row], x.Classes[x.Labels[row]]) }
	var clashes []string
	for _, rows := range d.Duplicates {
		// Rows are in order of their labels, so the labels differ only if the first and the last do.
		if first, last := rows[0], rows[len(rows)-1]; x.Labels[first] != x.Labels[last] {
			clashes = append(clashes, named(first)+" = "+named(last))
		}
	}
	const clash = "the same picture is under two labels"
	d.Notes = slices.DeleteFunc(d.Notes, func(note string) bool { return strings.HasPrefix(note, clash) })
	if len(clashes) > 0 {
		d.notef("%s in %s: %s", clash, words.Count(len(clashes), "case"), words.Some(clashes))
	}
}
