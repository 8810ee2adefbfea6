package dataset

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"example.com/runpipe/internal/raw"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/internal/table"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load"
	"example.com/runpipe/stages/score"
)

// IsTable reports whether path names a feature table, and not images.
func IsTable(path string) bool {
	extensions := []string{".arrow", ".feather", ".ipc", ".parquet", ".npy"} // the last two only to be told how to convert them
	info, err := os.Stat(path)
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(path))) && (err != nil || !info.IsDir())
}

// openTable reads a user's feature table as the dataset. Reading it is no slower than reading a cached copy would be.
func openTable(path string, o Options) (*Dataset, error) {
	t, err := table.ReadFeatures(path)
	if err != nil {
		return nil, err
	}
	if t.Labels == nil {
		return nil, fmt.Errorf("%s has no column named label; add one, or use it beside the images with --project table:path=%[1]s", path)
	}
	if t.Paths == nil {
		for row := range t.Labels {
			t.Paths = append(t.Paths, strconv.Itoa(row))
		}
	}
	d := &Dataset{Name: strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))}
	if d.Dataset, err = load.FromTable(t.Paths, t.Labels, o.Load); d.Dataset == nil {
		return nil, err
	}
	d.Notes = append(d.Notes, t.Notes...)
	d.noteLearning(path, t, d.Files)
	values, digests := pickRows(t.Values, d.Files)
	d.Key = indexKey(&d.Index, Version+", table of "+o.Shape.String(), func(row int) store.Digest { return digests[row] })
	d.table, d.Size = stages.FromMatrix(values), o.Shape
	d.FindTwins(func(row int) [16]byte { return digests[row] })
	if hasRoles(t) {
		for _, row := range d.Files {
			d.Index.Roles = append(d.Index.Roles, score.ParseRole(t.Roles[row]))
		}
	}
	if o.Shape != (stages.Size{}) {
		images, err := asImages(values, o.Shape)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		d.table = stages.FromImages(images)
	}
	return d, err
}

// pickRows returns the listed rows of m, with the digest of each.
func pickRows(m stages.Matrix, rows []int) (stages.Matrix, []store.Digest) {
	picked, digests := stages.NewMatrix(len(rows), m.Cols), make([]store.Digest, len(rows))
	for i, row := range rows {
		copy(picked.Row(i), m.Row(row))
		digests[i] = store.Sum(raw.Bytes(picked.Row(i)))
	}
	return picked, digests
}

// asImages turns rows of pixel values into images. White is the first of 1, 255 and 65535 that
// no value passes. Values that are 8-bit in origin come back exactly, and others to 16 bits.
func asImages(values stages.Matrix, shape stages.Size) (stages.ImageList, error) {
	if shape.Pixels() != values.Cols {
		return nil, fmt.Errorf("its rows have %d values, and --shape %v needs %d; give the width and height whose product is %[1]d", values.Cols, shape, shape.Pixels())
	}
	white := 1.0
	for _, v := range values.Data {
		switch {
		case v < 0 || v > math.MaxUint16:
			return nil, fmt.Errorf("it holds the value %g, which is not a grey level; scale the rows to [0, 1], or leave out --shape", v)
		case v > math.MaxUint8:
			white = math.MaxUint16
		case v > 1:
			white = max(white, math.MaxUint8)
		}
	}
	images := make(stages.ImageList, values.Rows)
	for row := range images {
		image := stages.NewGray(shape, math.MaxUint16)
		for i, v := range values.Row(row) {
			image.SetSample(i, int(math.Round(v/white*math.MaxUint16)))
		}
		images[row] = load.Resize(image, shape)
	}
	return images, nil
}

// resizedImages resizes images as they are read.
type resizedImages struct {
	stages.Images
	size stages.Size
}

func (r resizedImages) Size() stages.Size { return r.size }

func (r resizedImages) Read(i int, buf *[]byte) (stages.Gray, error) {
	image, err := r.Images.Read(i, buf)
	if err != nil {
		return image, err
	}
	return load.Resize(image, r.size), nil
}

// Join reads a user's feature table and puts its rows in the dataset's order, matching them by
// path. The table's paths may start with further folders. The key stands for the joined values.
func (d *Dataset) Join(path string) (*stages.Features, store.Key, error) {
	t, err := table.ReadFeatures(path)
	if err != nil {
		return nil, store.Key{}, err
	}
	rows, err := matchPaths(d.Index.Paths, t.Paths)
	if err != nil {
		return nil, store.Key{}, fmt.Errorf("%s %w", path, err)
	}
	d.Notes = append(d.Notes, t.Notes...)
	d.noteLearning(path, t, rows)
	values, digests := pickRows(t.Values, rows)
	return stages.FromMatrix(values), indexKey(&d.Index, "joined table", func(row int) store.Digest { return digests[row] }), nil
}

// matchPaths returns, for each image, the listed path that is the same, or else the only one that ends in it.
func matchPaths(images, listed []string) ([]int, error) {
	rowOf := make(map[string]int, len(images))
	for row, path := range images {
		rowOf[path] = row
	}
	matches := make([][]int, len(images))
	for i, path := range listed {
		if _, exact := rowOf[path]; !exact {
			path = strings.ReplaceAll(path, `\`, "/")
		}
		for more := true; more; _, path, more = strings.Cut(path, "/") {
			if row, ok := rowOf[path]; ok {
				matches[row] = append(matches[row], i)
				break
			}
		}
	}
	rows := make([]int, len(images))
	var missing []string
	for row, found := range matches {
		switch exact := slices.IndexFunc(found, func(i int) bool { return listed[i] == images[row] }); {
		case len(found) == 0:
			missing = append(missing, images[row])
		case len(found) > 1 && exact < 0:
			return nil, fmt.Errorf("has two rows for %s (%s and %s); keep one", images[row], listed[found[0]], listed[found[1]])
		default:
			rows[row] = found[max(exact, 0)]
		}
	}
	if len(missing) > 0 {
		return nil, fmt.Errorf("has no row for %d of the %d images (first: %s); give it a path column with each image's path inside the dataset, or leave those images out with --exclude",
			len(missing), len(images), missing[0])
	}
	return rows, nil
}
