package layout

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/natural"
	"example.com/runpipe/stages/load/internal/tree"
	"example.com/runpipe/stages/load/internal/words"
)

const topFoldersAreClasses = "--label '^([^/]+)/'"

// samples names a few of the loose images. Only the first are known, so it gives no count.
func (l Level) samples() string {
	return "such as " + strings.Join(slice.First(l.Loose, 3), ", ")
}

func looseError(l, root Level) error {
	where := "the top folder"
	if l.Folder != root.Folder {
		where = tree.RelativeTo(root.Prefix(), l.Prefix())
	}
	if len(l.Full) == 0 {
		return fmt.Errorf("the images in %s are not in class folders (%s).\n%s%s",
			where, l.samples(), LabelExamples(where, l.Loose), listAdvice(l))
	}
	const few = 5
	return fmt.Errorf("%s holds both folders, such as %s/, and loose images (%s), whose class is unknown.\n"+
		"Move them into a folder, leave them out with %s, or take every label from the path with --label REGEX",
		where, l.Full[0].Name(), l.samples(), tree.ExcludeFlags(slice.First(l.Loose, few)))
}

func flatError(root Level) error {
	return fmt.Errorf("all the images are in one folder (%s), which would make them one class.\n"+
		"If it is one class of several, give the folder above it. %s%s", root.samples(), LabelExamples("", root.Loose), listAdvice(root))
}

// listAdvice points to the list files in a flat folder and above it.
func listAdvice(l Level) string {
	if lists := l.Lists(nil); len(lists) > 0 {
		return "\nIf a list has the labels, give that file as the dataset: " + words.Some(lists)
	}
	return ""
}

// unlabelledError is for a flat folder of pictures to try, beside folders that do have labels.
func (r *Reader) unlabelledError(l, root Level) error {
	top, _, _ := strings.Cut(tree.RelativeTo(root.Prefix(), l.Prefix()), "/")
	flag, pictures := "--exclude "+words.Quote(tree.Literal(top)+"/"), r.Path
	if _, onDisk := r.Tree.(tree.Disk); onDisk {
		pictures = filepath.Join(r.Path, root.Path, top)
	}
	return fmt.Errorf("the images in %s/ are not in class folders (%s), so they have no labels to be scored against.\n"+
		"Evaluate on the other images with %s. "+
		"To name the people in these, use `runpipe train` with that flag, then `runpipe predict MODEL %s`.\n"+
		"If their names do hold their labels, give --label a pattern that fits every image's path",
		top, l.samples(), flag, words.Quote(pictures))
}

// checkTopFolders refuses a layout whose top folders are probably not its classes, since the figures would then mean nothing.
func (r *Reader) checkTopFolders(ctx context.Context, root Level) error {
	if r.ByPattern || len(root.Full) < 2 {
		return nil
	}
	tests := slice.Filter(root.Full, func(f *tree.Folder) bool {
		return stages.ParseRole(strings.ToLower(strings.Join(natural.Words(f.Name()), ""))) == stages.Test // and so not John_Test
	})
	if len(tests) == 1 && len(root.Full) > 2 {
		l, err := Unwrap(ctx, r.Tree, tests[0])
		if err != nil {
			return err
		}
		if len(l.Full) == 0 {
			return fmt.Errorf("%w. If %s is a class, use %s", r.unlabelledError(l, root), tests[0].Name(), topFoldersAreClasses)
		}
		return fmt.Errorf("beside the class folders, %s/ holds class folders too, so it is unclear which are classes.\n"+
			"Leave it out with %s, move the others into a folder called train, or make every top folder a class with %s",
			tests[0].Name(), tree.ExcludeFlags([]string{tests[0].Name()}), topFoldersAreClasses)
	}
	if !mostAreNamed(root.Full, subgroupName) {
		if err := r.checkNesting(ctx, root); err != nil {
			return err
		}
	}
	if err := r.checkSubgroups(root, root); err != nil {
		return err
	}
	return checkFlatVersions(root)
}
