package load

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load/align"
	"example.com/runpipe/stages/load/internal/tree"
	"example.com/runpipe/stages/load/internal/words"
)

// Dataset is the good images of a [Source], and an account of all its other files.
type Dataset struct {
	Index stages.Index
	Files []int       // for each row, its place in Source.Files, or its row of a table
	Size  stages.Size // after the crop and before any resizing; the commonest, if they differ
	// White is the sample that means white in the 16-bit files, if their values have fewer bits, and otherwise 0.
	// Pixels are to be read through [Whiten].
	White      int
	Templates  [][]Share    // for each row, the rows of the table that it sums; nil unless they were pooled
	Faces      []align.Face // for each row; nil unless the images were aligned
	Skipped    []Skip       // in natural order
	Bad        []Skip       // those of the Skipped that could not be used
	Sizes      []Count      // after the crop; the commonest first
	Formats    []Count
	Duplicates [][]int  // the groups of rows with identical pixels
	Notes      []string // the Source's too
}

// Assemble builds the dataset from infos[i], what decoding showed of s.Files[i]. Unless the images are to be
// resized, they must all have one size. With an error about the files it returns the Dataset too, for inspection.
func (s *Source) Assemble(infos []Info, resized bool) (*Dataset, error) {
	if len(infos) != len(s.Files) {
		return nil, fmt.Errorf("got %d infos for %d files", len(infos), len(s.Files))
	}
	d, err := s.index(func(i int) *Info { return &infos[i] })
	d.settleWhite(infos)
	if s.options.Align != align.None {
		d.listFaces(infos)
	}
	d.FindTwins(func(row int) [16]byte { return infos[d.Files[row]].Digest })
	return d, errors.Join(err, d.takeCensus(infos, resized))
}

// index picks the usable files of the classes that are large enough.
func (s *Source) index(info func(file int) *Info) (*Dataset, error) {
	d := &Dataset{Skipped: slices.Clone(s.Skipped), Notes: slices.Clone(s.Notes), Files: make([]int, 0, len(s.Files))}
	bad, small := slices.Clone(s.bad), slices.Clone(s.small)
	x := &d.Index
	x.Paths, x.Labels = make([]string, 0, len(s.Files)), make([]int, 0, len(s.Files))
	next := 0
	var lost []int // the files that are bad, or whose class the bad ones leave too small
	for class := range classes(s.Files) {
		start := len(d.Files)
		for _, f := range class {
			switch info := info(next); {
			case info.Litter:
				d.Skipped = append(d.Skipped, Skip{f.Path, tree.NotAnImage})
			case s.flaws[f.row] != "" || info.Problem != "":
				bad, lost = append(bad, Skip{f.Path, cmp.Or(s.flaws[f.row], info.Problem)}), append(lost, next)
			default:
				d.Files = append(d.Files, next)
			}
			next++
		}
		switch good := d.Files[start:]; {
		case len(good) == 0:
		case len(good) < s.options.MinPerClass:
			for _, file := range good {
				d.Skipped = append(d.Skipped, Skip{s.Files[file].Path, s.tooFew(len(good))})
			}
			if len(lost) > 0 && s.Files[lost[len(lost)-1]].Label == class[0].Label {
				lost = append(lost, good...)
			}
			d.Files, small = d.Files[:start], append(small, class[0].Label)
		default:
			for _, file := range good {
				x.Paths, x.Labels = append(x.Paths, s.Files[file].Path), append(x.Labels, len(x.Classes))
			}
			x.Classes = append(x.Classes, class[0].Label)
		}
	}
	s.addFacts(x, d.Files)
	if lost != nil {
		x.WithBad = s.withBad(x, d.Files, lost)
	}

	sortSkips(bad)
	d.Bad = bad
	d.Skipped = append(d.Skipped, bad...)
	sortSkips(d.Skipped)
	if len(small) > 0 {
		d.notef("left out %s with fewer than %d images (--min-per-class): %s",
			words.Count(len(small), "class"), s.options.MinPerClass, words.Some(small))
	}
	switch {
	case len(bad) > 0 && x.Len() == 0:
		return d, fmt.Errorf("no images are left after %s:%s", words.Count(len(bad), "bad file"), describe(bad))
	case len(bad) > 0 && !s.options.SkipBad:
		return d, fmt.Errorf("%s:%s\nMend or remove them, or go on without them with --skip-bad",
			words.Count(len(bad), "bad file"), describe(bad))
	case len(bad) > 0:
		d.notef("left out %s (--skip-bad):%s", words.Count(len(bad), "bad file"), describe(bad))
	}
	return d, s.checkClasses(x.Classes, len(small))
}

// addFacts gives an index, which has the paths and labels of some files, all else that is known of them.
func (s *Source) addFacts(x *stages.Index, files []int) {
	if slices.ContainsFunc(files, func(file int) bool { return s.Files[file].Role != stages.NoRole }) {
		x.Roles = slice.Map(files, func(file int) stages.Role { return s.Files[file].Role })
	}
	x.Twins = stages.Span(0, x.Len())
	if slices.ContainsFunc(files, func(file int) bool { return s.Files[file].relative != s.Files[file].Path }) {
		x.Relative = slice.Map(files, func(file int) string { return s.Files[file].relative })
	}
	x.Folders = subfolders(slice.Map(files, func(file int) *File { return &s.Files[file] }))
	for _, c := range s.Columns {
		x.Columns = append(x.Columns, c.Pick(files))
	}
}

// withBad returns the index of the good files, which is x, followed by the lost ones.
func (s *Source) withBad(x *stages.Index, good, lost []int) *stages.Index {
	whole, classOf := &stages.Index{Classes: slices.Clip(x.Classes), Paths: slices.Clip(x.Paths), Labels: slices.Clip(x.Labels)}, places{}
	for class, label := range x.Classes {
		classOf[label] = class
	}
	for _, f := range slice.Pick(s.Files, lost) {
		if classOf.of(f.Label) < 0 {
			classOf[f.Label], whole.Classes = len(whole.Classes), append(whole.Classes, f.Label)
		}
		whole.Paths, whole.Labels = append(whole.Paths, f.Path), append(whole.Labels, classOf[f.Label])
	}
	s.addFacts(whole, slices.Concat(good, lost))
	return whole
}

func (s *Source) checkClasses(classes []string, small int) error {
	if len(classes) >= 2 || len(classes) == 1 && s.options.Need != TwoClasses {
		return nil
	}
	found := "there are no images"
	if len(classes) == 1 {
		found = fmt.Sprintf("there is only one class, %q", classes[0])
	}
	fix := "give each class a folder or a label of its own"
	switch {
	case small > 0:
		found += fmt.Sprintf(", after leaving out %s with fewer than %d images", words.Count(small, "class"), s.options.MinPerClass)
		fix = "lower --min-per-class, or check that each class's images share a label"
	case s.options.Label != "":
		fix = "check that the first group of --label " + words.Quote(s.options.Label) + " is the part that tells them apart"
	case len(s.options.Exclude) > 0:
		fix = "check --exclude"
	}
	return fmt.Errorf("%s; at least two classes are needed: %s", found, fix)
}

func (d *Dataset) notef(format string, args ...any) {
	d.Notes = append(d.Notes, fmt.Sprintf(format, args...))
}

// Kind returns the reason without its numbers, such as a row's, so that files with one fault have one kind.
func (s Skip) Kind() string { return strings.Join(strings.FieldsFunc(s.Reason, unicode.IsDigit), "") }

// describe lists files with their reasons, a line each. In a long list, each new kind of reason still gets its line.
func describe(skips []Skip) string {
	const always, most = 10, 30
	var text strings.Builder
	seen, shown := map[string]bool{}, 0
	for _, skip := range skips {
		if shown < always || shown < most && !seen[skip.Kind()] {
			fmt.Fprintf(&text, "\n  %s: %s", skip.Path, skip.Reason)
			seen[skip.Kind()] = true
			shown++
		}
	}
	if shown < len(skips) {
		fmt.Fprintf(&text, "\n  and %d more", len(skips)-shown)
	}
	return text.String()
}
