package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/natural"
)

const topFoldersAreClasses = "--label '^([^/]+)/'"

func (s *Source) noImages() error {
	left := slices.Concat(s.bad, s.Skipped)
	if len(left) == 0 {
		return errors.New("it holds no files; expected a folder of images for each class")
	}
	return fmt.Errorf("it holds no images; expected a folder of PGM, PNG, JPEG, GIF, BMP, TIFF or WebP files for each class. Left out:%s", describe(left))
}

// samples names a few of the loose images. Only the first are known, so it gives no count.
func (l level) samples() string {
	return "such as " + strings.Join(slice.First(l.loose, 3), ", ")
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
		where, l.full[0].name(), l.samples(), excludeFlags(slice.First(l.loose, few)))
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
	tests := slice.Filter(root.full, func(f *folder) bool {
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
	return cmp.Or(s.checkNesting(ctx, root), checkFlatVersions(root))
}
