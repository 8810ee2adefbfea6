package load

import (
	"context"
	"fmt"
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
	personName = lazyPattern(`^(p|person|subject|subj|id|user|synthetic)[-_ ]?\d+$`)
	clipName   = lazyPattern(`^(\d|[a-z]|[ct]\d+|v\d+|\d{4}[-_.]?\d\d[-_.]?\d\d.*)$|clip|video|session|track|scene|sequence|` +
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
		inner := top
		for len(inner.folders) == 1 { // a look at the names alone, since this runs for every class
			inner = inner.folders[0]
		}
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
