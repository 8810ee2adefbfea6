package stages

import (
	"cmp"
	"slices"

	"example.com/runpipe/internal/cell"
	"example.com/runpipe/internal/slice"
)

// Index lists a dataset's images, sorted by class and then by path, both in natural order.
// A row of the index is the same row of the dataset's [Images] and [Features].
type Index struct {
	Classes []string
	Paths   []string // as a list or a table writes them, or else relative to the dataset's root, with forward slashes
	Labels  []int    // into Classes; never decreasing, unless they were inferred from pairs, with which nothing is learned
	Roles   []Role   // nil unless the dataset has train and test folders, or a column of roles
	// Relative is the paths from the deepest folder that holds all of a list's images, with forward
	// slashes. It is nil if Paths are so already. Use [Index.RelativePaths].
	Relative []string
	// Twins gives, for each row, the first row that holds the same picture: itself, unless it is a copy.
	// It may be nil if no row is a copy.
	Twins []int
	// Groups gives, for each row, the first row of its group, such as a video clip. A group
	// never lies on both sides of a fold. It is nil if the images are not grouped.
	Groups []int
	// Columns is what else is known about the images, such as a session or a camera.
	Columns []Column
	// Folders gives, for each row, the subfolder of its person that holds it, such as a clip's, or "" if it
	// lies in none. It is nil unless some person's images are spread over several folders of their own.
	Folders []string
	// FileOrder is a table's paths in the order of its own rows, with those that were left out.
	// Published splits number the rows so. It is nil unless the dataset is a table of numbers.
	FileOrder []string
	// AbsentPairs holds two paths for each listed pair that lacks an image. See [Pair.Absent].
	AbsentPairs []string
	// Empty lists, in order, the test templates that have no usable row. They match nobody.
	Empty []int
	// WithBad is the same index with the bad files as further rows at its end, and with anybody who has only such files as a further class.
	// Those rows have no features, and serve only to be counted as failures. It is nil if there are none. Use [Index.Whole].
	WithBad *Index
}

// Column is one fact about every image, as text. It has a value for each row of the [Index].
type Column struct {
	Name   string
	Values []string
	// Type is what the text stands for. Output tables give a column of numbers as numbers. The zero Type is text.
	Type cell.Type
}

// Pick returns the column with only the given rows, in their order.
func (c Column) Pick(rows []int) Column { return Column{c.Name, slice.Pick(c.Values, rows), c.Type} }

// Len returns the number of images.
func (x *Index) Len() int { return len(x.Paths) }

// Whole returns the index with its bad files, which is x itself if it has none.
func (x *Index) Whole() *Index { return cmp.Or(x.WithBad, x) }

// PairPaths returns all the paths that a pair may name.
func (x *Index) PairPaths() []string { return slices.Concat(x.Paths, x.AbsentPairs) }

// PathsOf returns the places of a pair's two images in [Index.PairPaths].
func (x *Index) PathsOf(pair Pair) [2]int32 {
	if pair.Absent == 0 {
		return [2]int32{int32(pair.A), int32(pair.B)}
	}
	end := int32(x.Len()) + 2*pair.Absent
	return [2]int32{end - 2, end - 1}
}

// RelativePaths returns the paths that patterns are matched with, and folders are taken from.
func (x *Index) RelativePaths() []string {
	if x.Relative != nil {
		return x.Relative
	}
	return x.Paths
}

// Column returns the values of the named column, or nil if there is no such column.
func (x *Index) Column(name string) []string {
	if i := slices.IndexFunc(x.Columns, func(c Column) bool { return c.Name == name }); i >= 0 {
		return x.Columns[i].Values
	}
	return nil
}
