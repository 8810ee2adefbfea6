package load

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"example.com/runpipe/internal/filekind"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load/internal/layout"
	"example.com/runpipe/stages/load/internal/listfile"
	"example.com/runpipe/stages/load/internal/tree"
	"example.com/runpipe/stages/load/internal/words"
)

// isMetadata reports whether a list has the name that Hugging Face's image folders give it.
func isMetadata(list string) bool { return strings.HasPrefix(path.Base(list), "metadata.") }

// listFor returns the list that labels all of root's images, or "". In an archive, where
// nobody keeps stray files, that is any list that is the only one.
func listFor(t tree.Tree, root layout.Level) string {
	lists := root.Lists(nil)
	if _, isArchive := t.(*tree.Archive); !isArchive || len(lists) > 1 {
		lists = slice.Filter(lists, isMetadata)
	}
	if len(lists) != 1 {
		return ""
	}
	return lists[0]
}

// listsOfSides returns a list for each of root's train and test folders, or nil unless each has one.
func listsOfSides(ctx context.Context, t tree.Tree, root layout.Level) (lists []string) {
	for _, side := range root.Full {
		l, err := layout.Unwrap(ctx, t, side)
		found := l.Lists(root.Folder)
		if len(found) > 1 {
			found = slice.Filter(found, isMetadata)
		}
		if err != nil || len(found) != 1 || stages.ParseRole(side.Name()) == stages.NoRole {
			return nil
		}
		lists = append(lists, found[0])
	}
	return lists
}

// readOwnLists fills s from the lists that a tree holds for its own images, and reports whether it holds any.
func (s *builder) readOwnLists(ctx context.Context, top *tree.Folder, root layout.Level) (found bool, err error) {
	names := listsOfSides(ctx, s.tree, root)
	if names != nil {
		err = s.readSideLists(ctx, names, root.Folder)
	} else if name := listFor(s.tree, root); name != "" {
		names, err = []string{name}, s.readList(ctx, name)
	} else {
		return false, nil
	}
	if err != nil {
		//nolint:staticcheck // it starts a line of a longer message
		return true, fmt.Errorf("The labels cannot be taken from %s: %w", strings.Join(names, " and "), err)
	}
	s.notef("the labels are from %s", strings.Join(names, " and "))
	s.skipUnlisted(top, root.Folder)
	return true, nil
}

// readSideLists reads the lists of the train and test folders as one, whose paths start from root.
func (s *builder) readSideLists(ctx context.Context, names []string, root *tree.Folder) error {
	all := &listfile.List{Header: []string{"path", "label"}}
	for _, name := range names {
		list, err := s.readListOfImages(name)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		labels, err := s.labelColumn(list)
		if err != nil {
			side, _, _ := strings.Cut(tree.RelativeTo(root.Prefix(), name), "/")
			return fmt.Errorf("%s: %w. If these images have no labels, leave them out with --exclude %s",
				name, err, words.Quote(tree.Literal(side)+"/"))
		}
		from := slices.Repeat([]int{-1}, len(all.Header)) // for each column of all, the column of this list
		from[0], from[1] = list.Paths, labels
		for column, heading := range list.Header {
			if at := slices.Index(all.Header[2:], heading); at >= 0 {
				from[2+at] = column
			} else if column != list.Paths && column != labels {
				all.Header, from = append(all.Header, heading), append(from, column)
			}
		}
		dir, _ := path.Split(tree.RelativeTo(root.Prefix(), name))
		for _, row := range list.Rows {
			row.Cells = slice.Map(from, row.Cell)
			if row.Cells[0] != "" && !isAbsolute(slashed(row.Cells[0])) {
				row.Cells[0] = dir + row.Cells[0]
			}
			all.Rows = append(all.Rows, row)
		}
	}
	return s.readRows(ctx, all, path.Join(root.Path, "the lists"))
}

// skipUnlisted accounts for the images in a tree that its own lists do not name.
func (s *builder) skipUnlisted(top, root *tree.Folder) {
	unlisted := 0
	top.Visit(func(f *tree.Folder) {
		for _, file := range f.Files {
			if filekind.NamedImage(file) && !s.named[file] {
				s.Skipped = append(s.Skipped, Skip{words.Normal(tree.RelativeTo(root.Prefix(), file)), "not in the list"})
				unlisted++
			}
		}
	})
	if unlisted > 0 {
		s.notef("left out %s that no list names", words.Count(unlisted, "image"))
	}
}
