package load

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load/align"
	"example.com/runpipe/stages/load/internal/vocab"
	"example.com/runpipe/stages/load/internal/words"
)

// This file is what [Options].Align adds to the loading of a dataset.

// findPlacingColumns finds the columns that place each face, and refuses a source that lacks one.
func findPlacingColumns(s *builder) error {
	names, needed := vocab.Names(s.Columns), s.options.Align.Columns()
	for _, name := range needed {
		at := vocab.Exactly(name).In(names)
		if at < 0 {
			return fmt.Errorf("--align %s needs the columns %s, and there is no %s (the columns are: %s); "+
				"add them to the list or with --meta FILE, or use --align auto",
				s.options.Align, strings.Join(needed, ", "), name, cmp.Or(strings.Join(names, ", "), "none"))
		}
		s.placing = append(s.placing, s.Columns[at].Values)
	}
	return nil
}

// Placement returns what [Options.Decode] needs to place the face in s.Files[file]: its values
// in the columns of [align.Mode.Columns].
func (s *Source) Placement(file int) (values []string) {
	for _, column := range s.placing {
		values = append(values, column[file])
	}
	return values
}

// cutFace returns the aligned face in a photograph, and where it was. It looks for the face unless that is known.
func (o Options) cutFace(photograph stages.Gray, known *align.Face, placement []string) (stages.Gray, *align.Face, error) {
	photograph = Resize(photograph, stages.Size{}) // so that a picture gives one result at whatever depth it was saved
	if known != nil {
		return known.Cut(photograph), known, nil
	}
	face, err := o.Align.Place(photograph, placement, o.AlignVersion)
	if err != nil {
		return stages.Gray{}, nil, err
	}
	return face.Cut(photograph), &face, nil
}

// listFaces fills in d.Faces, adds them to the index as columns, and counts those that are not clear or not alone.
// A column that the dataset has already, as an earlier export does, is replaced.
func (d *Dataset) listFaces(infos []Info) {
	d.Faces = slice.Map(d.Files, func(file int) align.Face { return *infos[file].Face })
	for _, c := range align.Describe(d.Faces) {
		for _, x := range slices.Compact([]*stages.Index{&d.Index, d.Index.Whole()}) {
			c.Values = append(slices.Clip(c.Values), make([]string, x.Len()-len(c.Values))...) // a bad file has no value
			others := slices.DeleteFunc(x.Columns, func(old stages.Column) bool { return old.Name == c.Name })
			x.Columns = append(others, c)
		}
	}
	if unclear := slice.Pick(d.Index.Paths, d.unclearRows()); len(unclear) > 0 {
		d.notef("no clear face in %d of %s; the best guess at each is kept: %s",
			len(unclear), words.Count(len(d.Faces), "image"), words.Some(unclear))
	}
	if crowded := slice.Where(d.Faces, func(face align.Face) bool { return face.Count() > 1 }); len(crowded) > 0 {
		d.notef("several faces in %d of %s, so the one that was taken may be someone else's (see the column face_count): %s",
			len(crowded), words.Count(len(d.Faces), "image"), words.Some(slice.Pick(d.Index.Paths, crowded)))
	}
}

// Unclear returns how many of the images were aligned on a guess, because they show no clear face.
func (d *Dataset) Unclear() int { return len(d.unclearRows()) }

func (d *Dataset) unclearRows() []int {
	return slice.Where(d.Faces, func(face align.Face) bool { return !face.Clear() })
}
