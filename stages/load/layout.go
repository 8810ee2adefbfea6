package load

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/unicode/norm"

	"example.com/runpipe/internal/parallel"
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

// readFolders fills s from a tree whose folders, or else --label, give the labels.
func (s *Source) readFolders(ctx context.Context) error {
	top, err := walk(ctx, s.tree, s.exclude, s.options.Ignore)
	if err != nil {
		return err
	}
	root, err := s.unwrap(ctx, top, func(string) bool { return true })
	if err != nil {
		return err
	}
	if len(root.loose) == 0 && len(root.full) == 0 {
		s.collect(top, top, nil)
		return s.noImages()
	}
	if len(root.full) == 0 && s.options.Label == "" {
		lists := listFiles(root.folder)
		if _, isZip := s.tree.(archive); isZip && len(lists) == 1 {
			s.notef("the labels are from %s in the zip file", lists[0])
			if err := s.readList(ctx, lists[0]); err != nil {
				return fmt.Errorf("%w\nIts %s does not serve as a list: %w", flatError(root, nil), lists[0], err)
			}
			return nil
		}
		return flatError(root, lists)
	}
	places, err := s.place(ctx, root)
	if err != nil {
		return err
	}
	if root.folder != top {
		s.notef("all the images are in %s, so paths and labels start there", root.prefix())
	}
	s.collect(top, root.folder, places)
	return nil
}

// place finds the folders that stand for a role or a class.
func (s *Source) place(ctx context.Context, root level) (map[*folder]placement, error) {
	places := map[*folder]placement{}
	addClasses := func(l level, role stages.Role) error {
		if s.options.Label != "" {
			places[l.folder] = placement{s.options.Label, role} // any label will do until the pattern is applied
			return nil
		}
		if len(l.loose) > 0 {
			return looseError(l, root)
		}
		for _, class := range l.full {
			places[class] = placement{labelText(class.name()), role}
		}
		return nil
	}
	names := make([]string, len(root.full))
	for i, f := range root.full {
		names[i] = f.name()
	}
	roles, err := s.rolesOf(names)
	if err != nil {
		return nil, err
	}
	if roles == nil {
		s.noteNesting(root)
		return places, addClasses(root, stages.NoRole)
	}
	if len(root.loose) > 0 {
		return nil, looseError(root, root)
	}
	for _, f := range root.full {
		// An unpacked train.zip often gives train/train.
		l, err := s.unwrap(ctx, f, func(name string) bool { return sideOf(name) == sideOf(f.name()) })
		if err == nil {
			err = addClasses(l, roles[f.name()])
		}
		if err != nil {
			return nil, err
		}
	}
	return places, nil
}

// noteNesting speaks up where the classes may be one level down, as in session1/alice and session2/alice.
func (s *Source) noteNesting(root level) {
	if s.options.Label != "" || len(root.full) < 2 {
		return
	}
	if first := root.full[0]; len(first.folders) > len(root.full) {
		s.notef("the %d top folders are the classes; if those within them, such as %s, are meant, use --label '^[^/]+/([^/]+)/'",
			len(root.full), relativeTo(root.prefix(), first.folders[0].path))
	}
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
		for above := f; above != nil && place.label == ""; above = above.parent {
			place = places[above]
		}
		for _, file := range f.files {
			file.Path, file.Label, file.Role = relative(file.location), place.label, place.role
			if place.label == "" {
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

// listFiles returns the CSV files in f and in its wrappers.
func listFiles(f *folder) (lists []string) {
	for ; f != nil; f = f.parent {
		for _, file := range f.files {
			if suffix := strings.ToLower(path.Ext(file.location)); suffix == ".csv" || suffix == ".tsv" {
				lists = append(lists, file.location)
			}
		}
	}
	return lists
}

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
		return fmt.Errorf("the images in %s are not in class folders (%s).\n%s", where, l.samples(), labelExamples(relativeTo(root.prefix(), l.prefix()), l.loose))
	}
	const few = 5
	return fmt.Errorf("%s holds both folders, such as %s/, and loose images (%s), whose class is unknown.\n"+
		"Move them into a folder, leave them out with %s, or take every label from the path with --label REGEX",
		where, l.full[0].name(), l.samples(), excludeFlags(l.loose[:min(len(l.loose), few)]))
}

func flatError(root level, lists []string) error {
	message := fmt.Sprintf("all the images are in one folder (%s), which would make them one class.\n"+
		"If it is one class of several, give the folder above it. %s", root.samples(), labelExamples("", root.loose))
	if len(lists) > 0 {
		message += "\nIf a list has the labels, give that file as the dataset: " + some(lists)
	}
	return errors.New(message)
}
