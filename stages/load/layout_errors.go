package load

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/natural"
)

const (
	topFoldersAreClasses = "--label '^([^/]+)/'"
	legacyNames          = "the zip file's names are not UTF-8, and were read in code page 437; " +
		"if they look wrong, unpack it with their encoding (unzip -O GBK, for example) and give the folder"
)

func (s *Source) noImages() error {
	left := slices.Concat(s.bad, s.Skipped)
	if len(left) == 0 {
		return errors.New("it holds no files; expected a folder of images for each class")
	}
	return fmt.Errorf("it holds no images; expected a folder of PGM, PNG, JPEG, GIF, BMP, TIFF or WebP files for each class. Left out:%s", describe(left))
}

// samples names a few of the loose images. Only the first are known, so it gives no count.
func (l level) samples() string {
	return "such as " + strings.Join(l.loose[:min(len(l.loose), 3)], ", ")
}

func looseError(l, root level) error {
	where := "the top folder"
	if l.folder != root.folder {
		where = relativeTo(root.prefix(), l.prefix())
	}
	if len(l.full) == 0 {
		return fmt.Errorf("the images in %s are not in class folders (%s).\n%s%s", where, l.samples(), labelExamples(where, l.loose), listAdvice(l))
	}
	const few = 5
	return fmt.Errorf("%s holds both folders, such as %s/, and loose images (%s), whose class is unknown.\n"+
		"Move them into a folder, leave them out with %s, or take every label from the path with --label REGEX",
		where, l.full[0].name(), l.samples(), excludeFlags(l.loose[:min(len(l.loose), few)]))
}

func flatError(root level) error {
	return fmt.Errorf("all the images are in one folder (%s), which would make them one class.\n"+
		"If it is one class of several, give the folder above it. %s%s", root.samples(), labelExamples("", root.loose), listAdvice(root))
}

// listAdvice points to the list files in a flat folder and above it.
func listAdvice(l level) string {
	if lists := listFiles(l.folder, nil); len(lists) > 0 {
		return "\nIf a list has the labels, give that file as the dataset: " + some(lists)
	}
	return ""
}

// unlabelledError is for a flat folder of pictures to try, beside folders that do have labels.
func (s *Source) unlabelledError(l, root level) error {
	top, _, _ := strings.Cut(relativeTo(root.prefix(), l.prefix()), "/")
	flag, pictures := "--exclude "+quote(literal(top)+"/"), s.path
	if _, onDisk := s.tree.(disk); onDisk {
		pictures = filepath.Join(s.path, root.path, top)
	}
	return fmt.Errorf("the images in %s/ are not in class folders (%s), so they have no labels to be scored against.\n"+
		"Evaluate on the other images with %s. To name the people in these, use `runpipe train` with that flag, then `runpipe predict MODEL %s`.\n"+
		"If their names do hold their labels, give --label a pattern that fits every image's path", top, l.samples(), flag, quote(pictures))
}

// checkTopFolders refuses a layout whose top folders are probably not its classes, since the figures would then mean nothing.
func (s *Source) checkTopFolders(ctx context.Context, root level) error {
	if s.options.Label != "" || len(root.full) < 2 {
		return nil
	}
	tests := keep(root.full, func(f *folder) bool {
		return stages.ParseRole(strings.ToLower(strings.Join(natural.Words(f.name()), ""))) == stages.Test // and so not John_Test
	})
	if len(tests) == 1 && len(root.full) > 2 {
		l, err := s.unwrap(ctx, tests[0], anyName)
		if err != nil {
			return err
		}
		if len(l.full) == 0 {
			return fmt.Errorf("%w. If %s is a class, use %s", s.unlabelledError(l, root), tests[0].name(), topFoldersAreClasses)
		}
		return fmt.Errorf("beside the class folders, %s/ holds class folders too, so it is unclear which are classes.\n"+
			"Leave it out with %s, move the others into a folder called train, or make every top folder a class with %s",
			tests[0].name(), excludeFlags([]string{tests[0].name()}), topFoldersAreClasses)
	}
	return s.checkNesting(ctx, root)
}

// checkNesting looks for a top folder that is a whole dataset, as when a download holds original/alice and cropped/alice.
// A person with several clips has the same shape, so beside the number of subfolders it takes a second sign to stop a run.
func (s *Source) checkNesting(ctx context.Context, root level) error {
	const fewTops = 3
	tops := len(root.full)
	a, _ := s.tree.(*archive)
	for _, top := range root.full {
		inner := top
		for len(inner.folders) == 1 { // a look at the names alone, since this runs for every class
			inner = inner.folders[0]
		}
		unreadable := a != nil && a.legacyNames && strings.ContainsFunc(top.name(), func(r rune) bool { return r > unicode.MaxASCII })
		if len(inner.folders) < 2 || tops > fewTops && len(inner.folders) <= fewTops*tops {
			continue
		}
		l, err := s.levelOf(ctx, inner)
		if err != nil {
			return err
		}
		names := mapped(l.full, (*folder).name)
		if len(names) < 2 || len(names) <= tops && !unreadable || namedAsClips(names) {
			continue
		}
		example := relativeTo(root.prefix(), l.full[0].path)
		echoes := func(other *folder) bool { return other != top && other.echoes(names) }
		doubled := inner != top && inner.name() == top.name() // as an unpacked archive gives
		if !unreadable && !doubled && !slices.ContainsFunc(root.full, echoes) {
			s.notef("the %d top folders are the classes; if those within them, such as %s, are meant, use --label '^[^/]+/([^/]+)/'", tops, example)
			return nil
		}
		others := mapped(keep(root.full, func(f *folder) bool { return f != top }), (*folder).name)
		err = fmt.Errorf("the top folders (%s) look like versions or parts of one dataset, not like people: %s/ holds %d folders of its own, such as %s.\n"+
			"Use that one alone with %s, take the labels from the folder of each image with --label '([^/]+)/[^/]+$', or make every top folder a class with %s",
			some(mapped(root.full, (*folder).name)), top.name(), len(names), example, excludeFlags(others), topFoldersAreClasses)
		if unreadable {
			err = fmt.Errorf("%w.\nThey may be train and test folders: %s", err, legacyNames)
		}
		return err
	}
	return nil
}

// clipName matches what the subfolders of one person are usually called: clip3, session_2, c01, a date, a single digit or letter, a pose.
var clipName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(\d|[a-z]|[cv]\d+|\d{4}[-_.]?\d\d[-_.]?\d\d.*)$|` +
		`(^|[^a-z])(clip|vid|video|movie|track|shot|scene|seq|sequence|take|sess|session|visit|day|cam|camera|pose|view|light|lighting|` +
		`left|right|front|frontal|profile|indoor|outdoor|neutral|happy|smile|glasses)s?([^a-z]|$)`)
})

func namedAsClips(names []string) bool {
	return 2*len(keep(names, clipName().MatchString)) > len(names)
}

// echoes reports whether at least half of the first names are those of folders in f, or begin the names of its files.
func (f *folder) echoes(names []string) bool {
	const sample = 20
	names = mapped(names[:min(len(names), sample)], folded)
	seen := map[string]bool{}
	f.visit(func(sub *folder) {
		for _, name := range names {
			seen[name] = seen[name] || folded(sub.name()) == name ||
				slices.ContainsFunc(sub.files, func(file File) bool { return strings.HasPrefix(folded(path.Base(file.location)), name) })
		}
	})
	return 2*len(keep(names, func(name string) bool { return seen[name] })) >= len(names)
}
