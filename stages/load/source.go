package load

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"path/filepath"
	"slices"

	"golang.org/x/text/encoding/charmap"

	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/natural"
)

// Source is a dataset whose files have been listed and labelled, but not read.
type Source struct {
	Name  string // for titles and folder names
	Files []File // sorted by label and then by path; some may yet prove to be litter or bad
	// Columns is what else is known of the images. Each has a value for each of Files.
	Columns []stages.Column
	Skipped []Skip
	Notes   []string

	path     string         // as it was given to Open
	tree     tree           // nil for a table
	placing  [][]string     // the values of the columns that place each face
	pictures *pictureColumn // nil unless the images are in a table
	options  Options
	exclude  excluder
	listed   bool            // the files come from a list, not from a walk
	named    map[string]bool // the locations that a list names
	bad      []Skip          // files known to be bad without reading them
	small    []string        // classes left out for having too few images
}

// File is a candidate image.
type File struct {
	Path  string // as a list or a table writes it, or else relative to the dataset's root
	Label string
	Role  stages.Role

	relative string // its path from the dataset's root, which is the deepest folder that holds all the images
	location string // its name in the tree
	row      int    // in a list or a table
}

// Skip is a file or folder that was left out.
type Skip struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// Open lists and labels the dataset at path: a folder, a zip or tar file, a list file, or a list file in
// an archive (faces.zip/labels.csv). It looks inside a file only where the layout depends on it.
func Open(ctx context.Context, path string, o Options) (*Source, error) {
	s, err := newSource(o)
	if err != nil {
		return nil, err
	}
	var name string
	if s.tree, name, err = locate(ctx, path, o); err != nil {
		return nil, openError(path, err)
	}
	s.path, s.Name = path, datasetName(path, s.tree == disk(path))
	switch {
	case name != "" && s.tree.stat(name).isFile() && IsImage(name, head(s.tree, name)):
		err = s.readOneImage(name)
	case name != "":
		err = s.readList(ctx, name)
	case o.Root != "":
		err = errors.New("--root is for the paths in a list file, and this is not one; drop the flag")
	default:
		err = s.readFolders(ctx)
	}
	if err == nil {
		err = s.checkColumnFlags()
	}
	if err == nil {
		err = s.finish()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), s.Close())
	}
	return s, nil
}

// checkColumnFlags refuses a flag that nothing has used. Without a need of labels, it may be meant for another dataset of the same command.
func (s *Source) checkColumnFlags() error {
	switch o := s.options; {
	case o.Need == NoLabels:
	case o.Features != "":
		return errors.New("--features names a column of a table, and this is not one; drop the flag")
	case o.LabelColumn != "" && !s.listed:
		return errors.New("--label-column names a column of a list or a table, and this is neither; drop the flag, or give the list as the dataset")
	}
	return nil
}

func (s *Source) readOneImage(name string) error {
	if s.options.Need != NoLabels {
		return fmt.Errorf("it is one image; %s", datasetKinds)
	}
	s.Files, s.listed = []File{{Path: asText(s.path, charmap.ISO8859_1), relative: name, location: name}}, true
	return nil
}

func newSource(o Options) (*Source, error) {
	if err := o.Validate(); err != nil {
		return nil, err
	}
	exclude, err := newExcluder(o.Exclude)
	return &Source{options: o, exclude: exclude}, err
}

// Close releases an archive or a table.
func (s *Source) Close() error {
	if s.pictures != nil {
		return s.pictures.Close()
	}
	return s.tree.Close()
}

// Where returns the path by which a user knows a file outside its dataset: the one in a list
// or a table, or else the one that leads to the file from where the dataset was named.
func (s *Source) Where(f File) string {
	if s.listed {
		return f.Path
	}
	return filepath.Join(s.path, filepath.FromSlash(f.location))
}

// Listed reports whether the files were named by a list, a table or the caller, and not found in folders.
func (s *Source) Listed() bool { return s.listed }

// GivenOrder returns the places of the Files in the order of the rows of their list or table. A folder's keep their order.
func (s *Source) GivenOrder() []int {
	places := stages.Span(0, len(s.Files))
	slices.SortStableFunc(places, func(a, b int) int { return s.Files[a].row - s.Files[b].row })
	return places
}

// Read returns a file's bytes, which it puts in *buf. Many goroutines may call it at once.
// Its error does not name the file, and suits [Info].Problem.
func (s *Source) Read(f File, buf *[]byte) ([]byte, error) {
	data, _, err := s.ReadStamped(f, buf)
	return data, err
}

// ReadStamped is [Source.Read] for a cache. The Stamp is that of the very file that it opened,
// even if a link or a folder on the path is swapped meanwhile.
func (s *Source) ReadStamped(f File, buf *[]byte) ([]byte, Stamp, error) {
	if s.pictures != nil {
		data, err := s.pictures.Read(f.row, buf)
		return data, s.Stamp(f), err
	}
	data, stamp, err := s.tree.read(f.location, buf)
	return data, stamp, cause(err)
}

// Stamp returns the Stamp that a file has now, without reading it.
func (s *Source) Stamp(f File) Stamp {
	if s.pictures != nil {
		return s.pictures.stamp(f.row)
	}
	return s.tree.stamp(f.location)
}

func (s *Source) notef(format string, args ...any) {
	s.Notes = append(s.Notes, fmt.Sprintf(format, args...))
}

// finish applies --label, sorts the files, drops the classes that are too small even if all their files are good, and adds the columns.
func (s *Source) finish() error {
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
	s.Notes = append(s.Notes, s.exclude.notes()...)
	sortSkips(s.Skipped)
	if err := s.gatherColumns(); err != nil {
		return err
	}
	return s.findPlacingColumns()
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
