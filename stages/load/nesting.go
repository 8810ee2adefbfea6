package load

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
)

// Two versions of a dataset, original/alice and cropped/alice, have the shape of two people with clips,
// alice/clip1 and bob/clip1. Read as people, they give a figure near 100% that means nothing. Numbers and names
// tell them apart: a dataset has more people than versions, and people and clips are called in certain ways.

// fewTops is the most top folders that are sooner versions than people, whatever their subfolders are called.
const fewTops = 3

var (
	personName  = lazyPattern(`^(p|person|subject|subj|id|user|synthetic)[-_ ]?\d+$`)
	versionName = lazyPattern(`(^|[^a-z])(orig|originals?|raw|(un)?(cropped|aligned|processed)|crops?|resized|preprocessed|normali[sz]ed|augmented|` +
		`gr[ae]yscale|rgb|thumbnails|copy|backup|png|jpe?g|pgm|v\d+|\d+x\d+)([^a-z]|$)`)
	labelledName = lazyPattern(`^(.+?)([-_ (]+\d+\)?|\..+)$|^(\pL+)\d+$`)
	clipName     = lazyPattern(`^(\d|[a-z]|[ct]\d+|v\d+|\d{4}[-_.]?\d\d[-_.]?\d\d.*)$|clip|video|session|track|scene|sequence|` +
		`(^|[^a-z])(vid|movie|shot|seq|take|sess|visit|day|cam|camera|pose|view|light|lighting|` +
		`left|right|front|frontal|profile|indoor|outdoor|neutral|happy|smile|glasses)[a-z]?([^a-z]|$)`)
)

// lazyPattern compiles an expression, for any letter case, when it is first used.
func lazyPattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?i)" + expression) })
}

func mostAreNamed(folders []*folder, like func() *regexp.Regexp) bool {
	return 2*len(slice.Filter(folders, func(f *folder) bool { return like().MatchString(f.name()) })) > len(folders)
}

// checkNesting refuses a layout in which a top folder is a whole dataset.
func (s *Source) checkNesting(ctx context.Context, root level) error {
	tops := len(root.full)
	for _, top := range root.full {
		inner := top.innermost() // a look at the names alone, since this runs for every class
		if len(inner.folders) < 2 || tops > fewTops && len(inner.folders) <= fewTops*tops {
			continue
		}
		l, err := s.levelOf(ctx, inner)
		if err != nil {
			return err
		}
		isSplit := slices.ContainsFunc(l.full, func(f *folder) bool { return stages.ParseRole(f.name()) == stages.Train && len(f.folders) > 1 })
		isUnpacked := inner != top && inner.name() == top.name() // an archive that was unpacked into a folder of its name
		switch {
		case len(l.full) < 2 || len(l.full) <= tops && !isSplit && !isUnpacked && !s.isGarbled(top):
		case mostAreNamed(l.full, clipName) || mostAreNamed(root.full, personName):
		case tops <= fewTops || sharesNames(l, top, root):
			return s.versionsError(l, top, root)
		default:
			s.notef("the %d top folders are the classes; if those within them, such as %s, are meant, use %s",
				tops, relativeTo(root.prefix(), l.full[0].path), secondFoldersAreClasses)
			return nil
		}
	}
	return nil
}

// checkFlatVersions refuses top folders that hold the same files and no class folders, such as original/ann_1.jpg and cropped/ann_1.png.
// People's folders share their files' names too, but those only count the shots or name the poses, as 1.pgm and smile.pgm do.
func checkFlatVersions(root level) error {
	isVersion := func(f *folder) bool { return versionName().MatchString(f.name()) }
	if len(root.full) > fewTops && !mostAreNamed(root.full, versionName) || mostAreNamed(root.full, personName) {
		return nil
	}
	first, copies := root.full[0], map[string]int{}
	for _, top := range root.full {
		for _, name := range flatNames(top) {
			copies[name]++
		}
	}
	names := flatNames(first)
	shared := slice.Filter(names, func(name string) bool { return copies[name] > 1 })
	if 2*len(shared) <= len(names) || !slices.ContainsFunc(root.full, isVersion) && !mayHoldLabels(shared) {
		return nil
	}
	tops := slice.Map(root.full, (*folder).name)
	return fmt.Errorf("the top folders (%s) look like versions of one dataset, not like people: they hold files of the same names, such as %s.\n"+
		"Use %s/ alone with %s and take the labels from the names with --label REGEX, or make every top folder a class with %s",
		some(tops), some(shared), first.name(), excludeFlags(tops[1:]), topFoldersAreClasses)
}

// flatNames returns the names, without an image's suffix, of the files that lie in f or in its wrapper folders.
func flatNames(f *folder) []string {
	return slice.Map(f.innermost().files, func(file File) string { return stem(path.Base(file.location)) })
}

// mayHoldLabels reports whether most files' names are a label and then a number or a word, with two labels or more, as
// ann_1, bob (2) and subject01.happy are. Names such as IMG_0001, clip1_007 and smile are not.
func mayHoldLabels(names []string) bool {
	labels, labelled := map[string]bool{}, 0
	for _, name := range names {
		if match := labelledName().FindStringSubmatch(name); match != nil && !clipName().MatchString(match[1]+match[3]) {
			labels[match[1]+match[3]], labelled = true, labelled+1
		}
	}
	return len(labels) > 1 && 2*labelled > len(names)
}

const secondFoldersAreClasses = "--label '^[^/]+/([^/]+)/'"

// isGarbled reports whether a folder's name may have been read in the wrong code page, and so may well mean train or test.
func (s *Source) isGarbled(f *folder) bool {
	a, isArchive := s.tree.(*archive)
	return isArchive && a.legacyNames && strings.ContainsFunc(f.name(), func(r rune) bool { return r > unicode.MaxASCII })
}

// sharesNames reports whether most of the subfolders of l, which lies in top, have namesakes in other top folders.
func sharesNames(l level, top *folder, root level) bool {
	elsewhere := map[string]bool{}
	for _, other := range root.full {
		if other != top {
			other.visit(func(f *folder) { elsewhere[f.name()] = true })
		}
	}
	return 2*len(slice.Filter(l.full, func(f *folder) bool { return elsewhere[f.name()] })) > len(l.full)
}

func (s *Source) versionsError(l level, top *folder, root level) error {
	others := slice.Filter(root.full, func(f *folder) bool { return f != top })
	text := fmt.Sprintf("the top folders (%s) look like versions or parts of one dataset, not like people: %s/ holds %d folders of its own, such as %s.\n",
		some(slice.Map(root.full, (*folder).name)), top.name(), len(l.full), relativeTo(root.prefix(), l.full[0].path))
	if s.isGarbled(top) {
		text += "They may be train and test folders: " + legacyNames + ".\n"
	}
	text += "Use that one alone with " + excludeFlags(slice.Map(others, (*folder).name))
	if l.folder == top && !isRole(l.full[0].name()) && sharesNames(l, top, root) {
		text += ", pool them all with " + secondFoldersAreClasses
	}
	return fmt.Errorf("%s, or make every top folder a class with %s", text, topFoldersAreClasses)
}
