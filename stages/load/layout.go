package load

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/unicode/norm"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
)

// level is the part of a folder that tells the layout.
type level struct {
	*folder
	loose []string  // the names of the first images directly in it
	full  []*folder // the subfolders that hold images
}

func (s *Source) levelOf(ctx context.Context, f *folder) (level, error) {
	const enough = 50
	l := level{folder: f}
	for _, file := range f.files {
		if len(l.loose) == enough || ctx.Err() != nil {
			break
		}
		if mayBeImage(s.tree, file.location) {
			l.loose = append(l.loose, path.Base(file.location))
		}
	}
	holds := make([]bool, len(f.folders))
	err := parallel.For(ctx, len(holds), func(i int) error {
		holds[i] = f.folders[i].holdsImage(s.tree)
		return nil
	})
	for i, sub := range f.folders {
		if holds[i] {
			l.full = append(l.full, sub)
		}
	}
	return l, err
}

// unwrap goes down from f for as long as all the images are in one subfolder that isWrapper accepts.
func (s *Source) unwrap(ctx context.Context, f *folder, isWrapper func(name string) bool) (level, error) {
	for {
		l, err := s.levelOf(ctx, f)
		if err != nil || len(l.loose) > 0 || len(l.full) != 1 || !isWrapper(l.full[0].name()) {
			return l, err
		}
		f = l.full[0]
	}
}

// placement is the label and role of the files in a folder and below it.
type placement struct {
	label string
	role  stages.Role
}

// readFolders fills s from a tree whose folders, or else --label, give the labels. Where they do not, lists in the tree may.
func (s *Source) readFolders(ctx context.Context) error {
	top, err := walk(ctx, s.tree, s.exclude, s.options.Ignore)
	if err != nil {
		return err
	}
	root, err := s.unwrap(ctx, top, anyName)
	if err != nil {
		return err
	}
	if len(root.loose) == 0 && len(root.full) == 0 {
		s.collect(top, top, nil)
		return s.noImages()
	}
	if s.options.Need == AnyClasses && s.options.Label == "" && len(root.full) == 0 && root.folder != top && s.listFor(root) == "" {
		root = level{folder: root.parent, full: []*folder{root.folder}} // the last wrapper is the one class
	}
	places, err := s.place(ctx, root)
	if err != nil && ctx.Err() == nil {
		s.Notes = nil
		if found, listErr := s.readOwnLists(ctx, top, root); found && listErr == nil {
			return nil
		} else if s.options.Need == NoLabels {
			*s = Source{Name: s.Name, path: s.path, tree: s.tree, options: s.options, exclude: s.exclude}
			places, err = s.placeLoosely(ctx, root), nil
		} else if found {
			err = fmt.Errorf("%w\n%w", err, listErr)
		}
	}
	if err != nil {
		return err
	}
	if root.folder != top && s.options.Need != NoLabels {
		s.notef("all the images are in %s, so paths and labels start there", root.prefix())
	}
	if a, ok := s.tree.(*archive); ok && a.legacyNames {
		s.notef("%s", legacyNames)
	}
	s.collect(top, root.folder, places)
	return nil
}

// placeLoosely takes every image, for a caller that needs no labels. If only some loose images at the top
// keep the folders from being classes, those images have no label and the rest keep theirs.
func (s *Source) placeLoosely(ctx context.Context, root level) map[*folder]placement {
	places := map[*folder]placement{root.folder: {}}
	if len(root.loose) > 0 && len(root.full) > 0 {
		root.loose = nil
		if classes, err := s.place(ctx, root); err == nil {
			maps.Copy(places, classes)
		}
	}
	return places
}

func anyName(string) bool { return true }

// place finds the folders that stand for a role or a class.
func (s *Source) place(ctx context.Context, root level) (map[*folder]placement, error) {
	if len(root.full) == 0 && s.options.Label == "" {
		return nil, flatError(root)
	}
	places, isLabelled := map[*folder]placement{}, false
	addClasses := func(l level, role stages.Role) error {
		switch {
		case s.options.Label != "":
			places[l.folder] = placement{role: role} // the pattern gives the labels later
			return nil
		case len(l.loose) > 0 && len(l.full) == 0 && isLabelled:
			return s.unlabelledError(l, root)
		case len(l.loose) > 0:
			return looseError(l, root)
		}
		for _, class := range l.full {
			places[class] = placement{labelText(class.name()), role}
		}
		isLabelled = true
		return nil
	}
	roles, err := s.rolesOf(slice.Map(root.full, (*folder).name))
	if err != nil {
		return nil, err
	}
	if roles == nil {
		return places, cmp.Or(addClasses(root, stages.NoRole), s.checkTopFolders(ctx, root))
	}
	if len(root.loose) > 0 {
		return nil, looseError(root, root)
	}
	// The training folders come first, so that advice about the others can rely on them.
	isTraining := func(f *folder) bool { return roles[f.name()] == stages.Train || roles[f.name()] == stages.Gallery }
	for _, f := range slices.Concat(slice.Filter(root.full, isTraining), slices.DeleteFunc(slices.Clone(root.full), isTraining)) {
		// An unpacked train.zip often gives train/train.
		l, err := s.unwrap(ctx, f, func(name string) bool { return stages.ParseRole(name) == stages.ParseRole(f.name()) })
		if err == nil {
			err = addClasses(l, roles[f.name()])
		}
		if err != nil {
			return nil, err
		}
	}
	return places, nil
}

// collect moves all that the walk found into s, with paths relative to root. Files that have no place are litter.
func (s *Source) collect(top, root *folder, places map[*folder]placement) {
	prefix := root.prefix()
	relative := func(location string) string { return asText(relativeTo(prefix, location), charmap.ISO8859_1) }
	total := 0
	top.visit(func(f *folder) { total += len(f.files) })
	s.Files = make([]File, 0, total)
	top.visit(func(f *folder) {
		var place placement
		placed := false
		for above := f; above != nil && !placed; above = above.parent {
			place, placed = places[above]
		}
		for _, file := range f.files {
			file.Path, file.Label, file.Role = relative(file.location), place.label, place.role
			if file.relative = file.Path; !placed {
				s.Skipped = append(s.Skipped, Skip{file.Path, notAnImage})
			} else {
				s.Files = append(s.Files, file)
			}
		}
		for _, skip := range f.skipped {
			s.Skipped = append(s.Skipped, Skip{relative(skip.Path), skip.Reason})
		}
		for _, bad := range f.bad {
			s.bad = append(s.bad, Skip{relative(bad.Path), bad.Reason})
		}
		f.files = nil
	})
}

// relativeTo returns the path to location from the folder that prefix, which is empty or ends in a slash, names.
func relativeTo(prefix, location string) string {
	up := 0
	for ; !strings.HasPrefix(location, prefix); up++ {
		prefix, _ = path.Split(prefix[:len(prefix)-1])
	}
	return strings.Repeat("../", up) + location[len(prefix):]
}

// labelText gives a name one spelling, whichever system wrote its accents.
func labelText(name string) string { return norm.NFC.String(asText(name, charmap.ISO8859_1)) }
