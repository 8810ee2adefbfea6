// Package vocab says what the headings and the cells of a user's file mean. Lists, tables, split files and
// files of pairs all ask it, so that a word means the same in each. The words for roles are [stages.ParseRole]'s.
package vocab

import (
	"slices"
	"strings"
	"unicode"
)

// Headings is the names that one kind of column goes by, the clearest first. They are in lower case,
// without spaces or punctuation, so that "filename" stands for "File Name" too.
type Headings []string

// The kinds of column.
var (
	Path = Headings{
		"path", "filepath", "imagepath", "imgpath", "relativepath", "fullpath", "paths", "file", "filename", "filenames", "imagefile",
		"imagename", "files", "image", "img", "photo", "picture", "imgname", "fname", "imageid", "imgid", "fileid",
	}
	// SureLabel heads the labels whatever other columns there are.
	SureLabel = Headings{"label", "labels", "gnd"}
	Label     = slices.Concat(SureLabel, Headings{
		"class", "classes", "classname", "classid", "person", "personid", "personname", "subject", "subjectid",
		"identity", "category", "target", "targets", "y",
	})
	// Vague may head the labels, and as well an image's own name or number.
	Vague    = Headings{"name", "id"}
	Role     = Headings{"role", "split", "set", "subset", "partition"}
	Fold     = Headings{"fold", "folds", "kfold", "testfold", "foldid"}
	Template = Headings{"template", "templateid"}
	// Verdict says of a pair whether it shows one person.
	Verdict = Headings{"same", "issame", "sameperson", "match", "ismatch", "genuine", "label", "target", "decision"}
)

// Has reports whether a heading is a spelling of one of h.
func (h Headings) Has(heading string) bool { return slices.Contains(h, bare(heading)) }

// In returns the column of a header that has the earliest of h, or -1.
func (h Headings) In(header []string) int {
	column, rank := -1, len(h)
	for i, heading := range header {
		if at := slices.Index(h[:rank], bare(heading)); at >= 0 {
			column, rank = i, at
		}
	}
	return column
}

// PairImages returns the columns of a header that hold the two images of each pair, such as path1 and path2. One that it lacks is -1.
func PairImages(header []string) (first, second int) {
	find := func(suffixes ...string) int {
		var names Headings
		for _, stem := range slices.Concat(Path, Template, Headings{"face"}) {
			for _, suffix := range suffixes {
				names = append(names, stem+suffix)
			}
		}
		return names.In(header)
	}
	return find("1", "a", "x"), find("2", "b", "y")
}

// Exactly returns the one heading that a name is, such as face_x.
func Exactly(name string) Headings { return Headings{bare(name)} }

// bare drops what varies between spellings of a heading. Dots and slashes stay, so that no path becomes one.
func bare(heading string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '_' || r == '-' || r == '#' || r == ':' || r == '*' {
			return -1
		}
		return unicode.ToLower(r)
	}, heading)
}

// Member returns a column's name without that of the struct which it is in.
func Member(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }

var clearHeadings = slices.Concat(Path, SureLabel, Headings{"f0"})

// IsHeader reports whether a line of text has a heading that is hardly ever a value. The line "1.png,photo" has none.
func IsHeader(cells []string) bool {
	return !LooksLikePath(cells[0]) && (slices.ContainsFunc(cells, clearHeadings.Has) || len(cells) == 1 && Label.Has(cells[0]))
}

// LooksLikePath reports whether a cell ends as a file's name does, in a dot and a word.
func LooksLikePath(cell string) bool {
	dot := strings.LastIndexByte(cell, '.')
	suffix := cell[dot+1:]
	return dot > 0 && strings.ContainsFunc(suffix, unicode.IsLetter) && !strings.Contains(suffix, " ")
}
