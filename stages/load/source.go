package load

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/natural"
)

// Source is a dataset whose files have been listed and labelled, but not read.
type Source struct {
	Name    string // for titles and folder names
	Files   []File // sorted by label and then by path; some may yet prove to be litter or bad
	Skipped []Skip
	Notes   []string

	tree    tree
	options Options
	exclude excluder
	listed  bool     // the files come from a list, not from a walk
	bad     []Skip   // files known to be bad without reading them
	small   []string // classes left out for having too few images
}

// File is a candidate image.
type File struct {
	Path  string // relative to the dataset's root, which is inside any wrapper folders
	Label string
	Role  stages.Role

	location string // its name in the tree
	row      int    // in a table
}

// Skip is a file or folder that was left out.
type Skip struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// Open lists and labels the dataset at path: a folder, a zip file, a list file, or a list file in a zip
// (faces.zip/labels.csv). It looks inside a file only where the layout depends on it.
func Open(ctx context.Context, path string, o Options) (*Source, error) {
	s, err := newSource(o)
	if err != nil {
		return nil, err
	}
	var list string
	if s.tree, list, err = locate(path); err != nil {
		return nil, err
	}
	s.Name = datasetName(path, s.tree == disk(path))
	switch {
	case list != "":
		err = s.readList(ctx, list)
	case o.Root != "":
		err = errors.New("--root is for the paths in a list file, and this is not one; drop the flag")
	default:
		err = s.readFolders(ctx)
	}
	if err == nil {
		err = s.finish()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), s.Close())
	}
	return s, nil
}

func newSource(o Options) (*Source, error) {
	if err := o.Validate(); err != nil {
		return nil, err
	}
	exclude, err := newExcluder(o.Exclude)
	return &Source{options: o, exclude: exclude}, err
}

// Close releases a zip file.
func (s *Source) Close() error { return s.tree.Close() }

// Read returns a file's bytes, which it puts in *buf. Many goroutines may call it at once.
// Its error does not name the file, and suits [Info].Problem.
func (s *Source) Read(f File, buf *[]byte) ([]byte, error) {
	data, _, err := s.ReadStamped(f, buf)
	return data, err
}

// ReadStamped is [Source.Read] for a cache. The Stamp is that of the very file that it opened,
// even if a link or a folder on the path is swapped meanwhile.
func (s *Source) ReadStamped(f File, buf *[]byte) ([]byte, Stamp, error) {
	data, stamp, err := s.tree.read(f.location, buf)
	return data, stamp, cause(err)
}

// Stamp returns the Stamp that a file has now, without reading it.
func (s *Source) Stamp(f File) Stamp { return s.tree.stamp(f.location) }

func (s *Source) notef(format string, args ...any) {
	s.Notes = append(s.Notes, fmt.Sprintf(format, args...))
}

// finish applies --label, sorts the files, and drops the classes that are too small even if all their files are good.
func (s *Source) finish() error {
	if err := s.labelByPattern(); err != nil {
		return err
	}
	slices.SortFunc(s.Files, func(a, b File) int {
		if a.Label != b.Label {
			return natural.Compare(a.Label, b.Label)
		}
		return natural.Compare(a.Path, b.Path)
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
	s.Notes = append(s.Notes, s.exclude.notes()...)
	sortSkips(s.Skipped)
	return nil
}

// isImage may look into the file. A table has no tree, and all its rows count.
func (s *Source) isImage(f File) bool { return s.tree == nil || mayBeImage(s.tree, f.location) }

// imagesAmong looks into files, lists the litter as skipped, and returns the rest.
func (s *Source) imagesAmong(files []File) (images []File) {
	for _, f := range files {
		if s.isImage(f) {
			images = append(images, f)
		} else {
			s.Skipped = append(s.Skipped, Skip{f.Path, notAnImage})
		}
	}
	return images
}

func (s *Source) tooFew(images int) string {
	return fmt.Sprintf("its class has %s, and --min-per-class is %d", count(images, "image"), s.options.MinPerClass)
}

func sortSkips(skips []Skip) {
	slices.SortStableFunc(skips, func(a, b Skip) int { return natural.Compare(a.Path, b.Path) })
}

// classes yields each run of files that share a label.
func classes(files []File) iter.Seq[[]File] {
	return func(yield func([]File) bool) {
		for lo, hi := 0, 0; lo < len(files); lo = hi {
			for hi < len(files) && files[hi].Label == files[lo].Label {
				hi++
			}
			if !yield(files[lo:hi]) {
				return
			}
		}
	}
}
