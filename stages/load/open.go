package load

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"example.com/runpipe/stages/internal/natural"
	"example.com/runpipe/stages/load/internal/tree"
	"example.com/runpipe/stages/load/internal/words"
)

const datasetKinds = "a dataset is a folder of images, a zip or tar file, a list file or a table"

// builder is a [Source] while its files are being listed and labelled.
type builder struct {
	*Source
	exclude tree.Excluder
	named   map[string]bool // the locations that a list names
	// labelledByLists says that the rows are templates which lists have given labels, so that one without a label is not wanted.
	labelledByLists bool
}

// Open lists and labels the dataset at path: a folder, a zip or tar file, a list file, or a list file in
// an archive (faces.zip/labels.csv). It looks inside a file only where the layout depends on it.
func Open(ctx context.Context, path string, o Options) (*Source, error) {
	s, err := openFiles(ctx, path, o)
	if err == nil || !o.LabelsOptional || o.Label != "" || o.Features != "" || o.LabelColumn != "" {
		return s, err
	}
	o.Need = NoLabels
	if s, _ = openFiles(ctx, path, o); s == nil { // the first error says more
		return nil, err
	}
	if slices.ContainsFunc(s.Files, func(f File) bool { return f.Label != "" }) {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func openFiles(ctx context.Context, path string, o Options) (*Source, error) {
	s, err := newBuilder(o)
	if err != nil {
		return nil, err
	}
	var name string
	s.tree, name, err = tree.Locate(ctx, path, tree.Options{Listings: o.Listings, TempDir: o.TempDir})
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s does not exist; %s", path, datasetKinds)
	case errors.Is(err, tree.ErrNotRegular):
		return nil, fmt.Errorf("%s: %w; %s", path, err, datasetKinds)
	case err != nil:
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	s.path, s.Name = path, datasetName(path, s.tree == tree.Disk(path))
	switch {
	case name != "" && s.tree.Stat(name).IsFile() && IsImage(name, tree.Head(s.tree, name)):
		err = s.readOneImage(name)
	case name != "":
		err = s.readList(ctx, name)
	case o.Root != "":
		err = errors.New("--root is for the paths in a list file, and this is not one; drop the flag")
	default:
		err = s.readFolders(ctx)
	}
	if err == nil {
		err = o.checkColumnFlags(s.listed)
	}
	if err == nil {
		err = s.finish()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), s.Close())
	}
	return s.Source, nil
}

func newBuilder(o Options) (*builder, error) {
	if err := o.Validate(); err != nil {
		return nil, err
	}
	exclude, err := tree.NewExcluder(o.Exclude)
	return &builder{Source: &Source{options: o}, exclude: exclude}, err
}

func (s *builder) readOneImage(name string) error {
	if s.options.Need != NoLabels {
		return fmt.Errorf("it is one image; %s", datasetKinds)
	}
	s.Files, s.listed = []File{{Path: words.AsText(s.path), relative: name, location: name}}, true
	return nil
}

func (s *builder) notef(format string, args ...any) {
	s.Notes = append(s.Notes, fmt.Sprintf(format, args...))
}

// finish applies --label, sorts the files, drops the classes that are too small even if all their files are good, and adds the columns.
func (s *builder) finish() error {
	if err := s.labelByPattern(); err != nil {
		return err
	}
	slices.SortFunc(s.Files, func(a, b File) int {
		if a.Label != b.Label {
			return natural.Compare(a.Label, b.Label)
		}
		return natural.Compare(a.relative, b.relative)
	})
	kept := s.Files[:0]
	for class := range classes(s.Files) {
		if len(class) >= s.options.MinPerClass {
			kept = append(kept, class...)
			continue
		}
		class = s.imagesAmong(class)
		for _, f := range class {
			s.Skipped = append(s.Skipped, Skip{f.Path, s.tooFew(len(class))})
		}
		if len(class) > 0 {
			s.small = append(s.small, class[0].Label)
		}
	}
	s.Files = kept
	s.Notes = append(s.Notes, s.exclude.Notes()...)
	sortSkips(s.Skipped)
	metas, err := s.readMetas()
	if err != nil {
		return err
	}
	if err := s.gatherColumns(metas); err != nil {
		return err
	}
	s.takeRoles()
	return findPlacingColumns(s)
}

// isImage may look into the file. A table has no tree, and all its rows count.
func (s *builder) isImage(f File) bool { return s.tree == nil || tree.MayBeImage(s.tree, f.location) }

// imagesAmong looks into files, lists the litter as skipped, and returns the rest.
func (s *builder) imagesAmong(files []File) (images []File) {
	for _, f := range files {
		if s.isImage(f) {
			images = append(images, f)
		} else {
			s.Skipped = append(s.Skipped, Skip{f.Path, tree.NotAnImage})
		}
	}
	return images
}

func datasetName(path string, isFolder bool) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute // "." has a name too
	}
	if !isFolder {
		path = strings.TrimSuffix(strings.TrimSuffix(path, filepath.Ext(path)), ".tar")
	}
	return strings.ToValidUTF8(filepath.Base(path), "_")
}
