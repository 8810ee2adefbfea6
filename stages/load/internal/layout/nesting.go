package layout

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"example.com/runpipe/internal/filekind"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load/internal/tree"
	"example.com/runpipe/stages/load/internal/words"
)

// Two versions of a dataset, original/alice and cropped/alice, have the shape of two people with clips,
// alice/clip1 and bob/clip1. Read as people, they give a figure near 100% that means nothing. Numbers and names
// tell them apart: a dataset has more people than versions, and people and clips are called in certain ways.

// fewTops is the most top folders that are sooner versions than people, whatever their subfolders are called.
const fewTops = 3

// checkNesting refuses a layout in which a top folder is a whole dataset.
func (r *Reader) checkNesting(ctx context.Context, root Level) error {
	tops := len(root.Full)
	for _, top := range root.Full {
		inner := top.Innermost() // a look at the names alone, since this runs for every class
		if len(inner.Folders) < 2 || tops > fewTops && len(inner.Folders) <= fewTops*tops {
			continue
		}
		l, err := levelOf(ctx, r.Tree, inner)
		if err != nil {
			return err
		}
		isSplit := slices.ContainsFunc(l.Full, func(f *tree.Folder) bool {
			return stages.ParseRole(f.Name()) == stages.Train && len(f.Folders) > 1
		})
		isUnpacked := inner != top && inner.Name() == top.Name() // an archive that was unpacked into a folder of its name
		switch {
		case len(l.Full) < 2 || len(l.Full) <= tops && !isSplit && !isUnpacked && !r.isGarbled(top):
		case mostAreNamed(l.Full, clipName) || mostAreNamed(root.Full, personName):
		case tops <= fewTops || sharesNames(l, top, root):
			return r.versionsError(l, top, root)
		default:
			r.noteDeeperClasses(root, l.Full[0], root)
			return nil
		}
	}
	return nil
}

// checkFlatVersions refuses top folders that hold the same files and no class folders, such as original/ann_1.jpg and
// cropped/ann_1.png. People's folders share their files' names too, but those only count the shots or name the poses,
// as 1.pgm and smile.pgm do.
func checkFlatVersions(root Level) error {
	isVersion := func(f *tree.Folder) bool { return versionName.MatchString(f.Name()) }
	if len(root.Full) > fewTops && !mostAreNamed(root.Full, versionName) || mostAreNamed(root.Full, personName) {
		return nil
	}
	first, copies := root.Full[0], map[string]int{}
	for _, top := range root.Full {
		for _, name := range flatNames(top) {
			copies[name]++
		}
	}
	names := flatNames(first)
	shared := slice.Filter(names, func(name string) bool { return copies[name] > 1 })
	if 2*len(shared) <= len(names) || !slices.ContainsFunc(root.Full, isVersion) && !mayHoldLabels(shared) {
		return nil
	}
	tops := slice.Map(root.Full, (*tree.Folder).Name)
	return fmt.Errorf("the top folders (%s) look like versions of one dataset, not like people: "+
		"they hold files of the same names, such as %s.\n"+
		"Use %s/ alone with %s and take the labels from the names with --label REGEX, or make every top folder a class with %s",
		words.Some(tops), words.Some(shared), first.Name(), tree.ExcludeFlags(tops[1:]), topFoldersAreClasses)
}

// flatNames returns the names, without an image's suffix, of the files that lie in f or in its wrapper folders.
func flatNames(f *tree.Folder) []string {
	return slice.Map(f.Innermost().Files, func(file string) string { return filekind.ImageStem(path.Base(file)) })
}

// mayHoldLabels reports whether most files' names are a label and then a number or a word, with two labels or more, as
// ann_1, bob (2) and subject01.happy are. Names such as IMG_0001, clip1_007 and smile are not.
func mayHoldLabels(names []string) bool {
	labels, labelled := map[string]bool{}, 0
	for _, name := range names {
		if match := labelledName().FindStringSubmatch(name); match != nil && !clipName.MatchString(match[1]+match[3]) {
			labels[match[1]+match[3]] = true
			labelled++
		}
	}
	return len(labels) > 1 && 2*labelled > len(names)
}

// isGarbled reports whether a folder's name is in an unknown encoding, and so may well mean train or test.
func (r *Reader) isGarbled(f *tree.Folder) bool {
	isForeign := func(r rune) bool { return r > unicode.MaxASCII }
	return !utf8.ValidString(f.Name()) || tree.HasLegacyNames(r.Tree) && strings.ContainsFunc(f.Name(), isForeign)
}

// sharesNames reports whether most of the subfolders of l, which lies in top, have namesakes in other top folders.
func sharesNames(l Level, top *tree.Folder, root Level) bool {
	elsewhere := map[string]bool{}
	for _, other := range root.Full {
		if other != top {
			other.Visit(func(f *tree.Folder) { elsewhere[f.Name()] = true })
		}
	}
	return 2*len(slice.Filter(l.Full, func(f *tree.Folder) bool { return elsewhere[f.Name()] })) > len(l.Full)
}

func (r *Reader) versionsError(l Level, top *tree.Folder, root Level) error {
	others := slice.Filter(root.Full, func(f *tree.Folder) bool { return f != top })
	text := fmt.Sprintf("the top folders (%s) look like versions or parts of one dataset, not like people: "+
		"%s/ holds %d folders of its own, such as %s.\n",
		words.Some(slice.Map(root.Full, root.PathTo)), root.PathTo(top), len(l.Full), root.PathTo(l.Full[0]))
	if r.isGarbled(top) {
		remedy := "their names are not UTF-8, so rename them"
		if tree.HasLegacyNames(r.Tree) {
			remedy = tree.LegacyNames
		}
		text += "They may be train and test folders: " + remedy + ".\n"
	}
	text += "Use that one alone with " + tree.ExcludeFlags(slice.Map(others, root.PathTo))
	if stages.ParseRole(l.Full[0].Name()) == stages.NoRole && r.foldersWithin(root.Full) != nil {
		text += ", pool them all with " + labelFlag(root.PathTo(l.Full[0]))
	}
	return fmt.Errorf("%s, or make every top folder a class with %s", text, topFoldersAreClasses)
}
