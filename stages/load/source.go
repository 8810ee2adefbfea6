package load

import (
	"fmt"
	"io"
	"iter"
	"path/filepath"
	"slices"

	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/imagefile"
	"example.com/runpipe/stages/internal/natural"
	"example.com/runpipe/stages/load/internal/tree"
	"example.com/runpipe/stages/load/internal/words"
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
	tree     tree.Tree      // nil for a table
	placing  [][]string     // the values of the columns that place each face
	pictures *pictureColumn // nil unless the images are in a table
	options  Options
	listed   bool           // the files come from a list, not from a walk
	bad      []Skip         // files known to be bad without reading them
	flaws    map[int]string // why some rows of a list or a table are bad files, though they are among Files
	small    []string       // classes left out for having too few images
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

// Stamp changes whenever a file's content may have. Its fields are the file's Device, Inode and Size, and the times at which it was
// Modified and Changed. The zero Stamp, which files have on systems without change times, says nothing: such a file must always be read.
type Stamp = tree.Stamp

// Skip is a file or folder that was left out.
type Skip struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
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
	data, stamp, err := s.tree.Read(f.location, buf)
	return data, stamp, words.Cause(err)
}

// StatedSize returns the size that a file's header gives, without reading the rest. It is a hint, and zero if there is none.
func (s *Source) StatedSize(f File) stages.Size {
	if s.pictures != nil {
		data, _ := s.Read(f, new([]byte))
		return imagefile.StatedSize(data)
	}
	content, length, err := s.tree.Open(f.location)
	if err != nil {
		return stages.Size{}
	}
	defer content.Close()
	start := make([]byte, min(max(length, 0), imagefile.HeaderBytes))
	n, _ := io.ReadFull(content, start)
	return imagefile.StatedSize(start[:n])
}

// Stamp returns the Stamp that a file has now, without reading it.
func (s *Source) Stamp(f File) Stamp {
	if s.pictures != nil {
		return s.pictures.stamp(f.row)
	}
	return s.tree.Stamp(f.location)
}

func (s *Source) tooFew(images int) string {
	return fmt.Sprintf("its class has %s, and --min-per-class is %d", words.Count(images, "image"), s.options.MinPerClass)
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
