package load

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/runpipe/stages/load/internal/layout"
	"example.com/runpipe/stages/load/internal/tree"
	"example.com/runpipe/stages/load/internal/words"
)

// readFolders fills s from a tree whose folders, or else --label, give the labels. Where they do not, lists in the tree may.
func (s *builder) readFolders(ctx context.Context) error {
	top, err := tree.Walk(ctx, s.tree, s.exclude, s.options.Ignore)
	if err != nil {
		return err
	}
	root, err := layout.Unwrap(ctx, s.tree, top)
	if err != nil {
		return err
	}
	if len(root.Loose) == 0 && len(root.Full) == 0 {
		s.collect(top, top, nil)
		return noImages(slices.Concat(s.bad, s.Skipped))
	}
	if s.options.Need == AnyClasses && s.options.Label == "" && len(root.Full) == 0 && root.Folder != top && listFor(s.tree, root) == "" {
		root = layout.Level{Folder: root.Parent, Full: []*tree.Folder{root.Folder}} // the last wrapper is the one class
	}
	reader := layout.Reader{Tree: s.tree, Path: s.path, ByPattern: s.options.Label != ""}
	places, err := reader.Place(ctx, root)
	if err != nil && ctx.Err() == nil {
		fresh := *s.Source
		found, listErr := s.readOwnLists(ctx, top, root)
		switch {
		case found && listErr == nil:
			return nil
		case s.options.Need == NoLabels:
			*s.Source, reader.Notes = fresh, nil
			places, err = reader.PlaceLoosely(ctx, root), nil
		case found:
			err = fmt.Errorf("%w\n%w", err, listErr)
		}
	}
	if err != nil {
		return err
	}
	s.Notes = reader.Notes
	if root.Folder != top && s.options.Need != NoLabels {
		s.notef("all the images are in %s, so paths and labels start there", root.Prefix())
	}
	if tree.HasLegacyNames(s.tree) {
		s.notef("%s", tree.LegacyNames)
	}
	s.collect(top, root.Folder, places)
	return nil
}

// collect moves all that the walk found into s, with paths relative to root. Files that have no place are litter.
func (s *builder) collect(top, root *tree.Folder, places map[*tree.Folder]layout.Placement) {
	prefix := root.Prefix()
	relative := func(location string) string { return words.AsText(tree.RelativeTo(prefix, location)) }
	total := 0
	top.Visit(func(f *tree.Folder) { total += len(f.Files) })
	s.Files = make([]File, 0, total)
	top.Visit(func(f *tree.Folder) {
		var place layout.Placement
		placed := false
		for above := f; above != nil && !placed; above = above.Parent {
			place, placed = places[above]
		}
		for _, location := range f.Files {
			path := relative(location)
			if placed {
				s.Files = append(s.Files, File{Path: path, Label: place.Label, Role: place.Role, relative: path, location: location})
			} else {
				s.Skipped = append(s.Skipped, Skip{path, tree.NotAnImage})
			}
		}
		for _, skip := range f.Skipped {
			s.Skipped = append(s.Skipped, Skip{relative(skip.Path), skip.Reason})
		}
		for _, bad := range f.Bad {
			s.bad = append(s.bad, Skip{relative(bad.Path), bad.Reason})
		}
	})
}

// noImages is the error for a tree of which nothing is left.
func noImages(leftOut []Skip) error {
	if len(leftOut) == 0 {
		return errors.New("it holds no files; expected a folder of images for each class")
	}
	return fmt.Errorf("it holds no images; expected a folder of PGM, PNG, JPEG, GIF, BMP, TIFF or WebP files for each class. Left out:%s",
		describe(leftOut))
}
