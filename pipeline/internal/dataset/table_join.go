package dataset

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/runpipe/internal/store"
	"example.com/runpipe/internal/table"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load"
)

// Join reads a user's feature table and puts its rows in the dataset's order, matching them by
// path. The key stands for the joined values.
func (d *Dataset) Join(path string) (*stages.Features, store.Key, error) {
	t, listed, err := d.readJoined(context.TODO(), path)
	if err != nil {
		return nil, store.Key{}, err
	}
	if first := slices.Index(listed, -1); first >= 0 {
		return nil, store.Key{}, missingRows(path, d.Index.Paths[first])
	}
	d.noteLearning(path, t, listed)
	rows := t.Rows.Pick(listed)
	return stages.FromReader(rows), indexKey(&d.Index, "joined "+tableVersion, func(row int) store.Digest { return rows.Digest(row) }), nil
}

func missingRows(path, first string) error {
	return fmt.Errorf("%s has no row for %s; give it a path column with each image's path inside the dataset, or leave such images out with --exclude", path, first)
}

// readJoined reads a table of features, which stays open as long as d, and returns its row for each image, or -1.
func (d *Dataset) readJoined(ctx context.Context, path string) (*table.Contents, []int, error) {
	o := d.joining
	if o.Memory > 0 {
		o.Memory = max(o.Memory-d.held, 1)
	}
	t, err := table.Read(ctx, path, o)
	if err != nil {
		return nil, nil, err
	}
	if d.tables = append(d.tables, t); t.Rows == nil {
		return nil, nil, errors.New(path + " holds pictures, not features; give it as the dataset")
	}
	d.held, d.Notes = d.held+t.Rows.HeldBytes(), append(d.Notes, t.Notes...)
	rows, err := matchRows(d.Index.Paths, t.FileNames())
	if err != nil {
		return nil, nil, fmt.Errorf("%s %w", path, err)
	}
	return t, rows, nil
}

// matchRows returns, for each image, the place of its path among the listed ones, or -1.
// Beyond what [load.MatchPaths] forgives, each listed path may start with folders of its own.
func matchRows(images, listed []string) ([]int, error) {
	rowOf := make(map[string]int, len(images))
	for row, path := range images {
		rowOf[path] = row
	}
	places := slices.Repeat([]int{-1}, len(images))
	for i, row := range load.MatchPaths(images, listed) {
		for tail, more := strings.ReplaceAll(listed[i], `\`, "/"), true; row < 0 && more; _, tail, more = strings.Cut(tail, "/") {
			if found, ok := rowOf[tail]; ok {
				row = found
			}
		}
		switch {
		case row < 0:
		case places[row] < 0 || listed[i] == images[row]:
			places[row] = i
		case listed[places[row]] != images[row] && !slices.Contains(listed, images[row]):
			return nil, fmt.Errorf("has two rows for %s (%s and %s); keep one", images[row], listed[places[row]], listed[i])
		}
	}
	return places, nil
}
