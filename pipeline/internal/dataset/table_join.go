package dataset

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/runpipe/internal/prose"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load"
	"example.com/runpipe/stages/load/tables"
)

// Joined is a user's feature table with its rows in the dataset's order.
type Joined struct {
	Rows *stages.Features
	Key  store.Key // stands for their values
}

// Width returns the number of features, which is 0 for the zero Joined.
func (j Joined) Width() (width int) {
	if j.Rows != nil {
		_, width = j.Rows.Shape()
	}
	return width
}

// Join reads a table that has a row for every image, and matches them by their paths.
func (d *Dataset) Join(ctx context.Context, path string) (Joined, error) {
	t, listed, err := d.readJoined(ctx, path)
	if err != nil {
		return Joined{}, err
	}
	if err := d.checkListed(t, listed, stages.Span(0, d.Index.Len())); err != nil {
		return Joined{}, d.asLacking(err, t, listed)
	}
	d.noteLearning(path, t, listed)
	return d.joined(t, listed), nil
}

// LackingError refuses a joined table that has no usable row for a few of the images, which could be taken for bad files.
type LackingError struct {
	error
	Reasons map[string]string // by path, as [Options].Refused takes them
}

// asLacking turns a refusal of [Dataset.checkListed] into a [LackingError], if the images are files and most of them have a row.
func (d *Dataset) asLacking(err error, t *tables.Table, listed []int) error {
	reasons := map[string]string{}
	for row, at := range listed {
		if at < 0 || t.Flaws[at] != "" {
			reasons[d.Index.Paths[row]] = "no features in " + t.Path
		}
	}
	if !d.HasFiles() || 2*len(reasons) > len(listed) {
		return err
	}
	return LackingError{fmt.Errorf("%w, or take them for bad files with --skip-bad", err), reasons}
}

// JoinFold reads a table that was learned for one fold, and so must give each image the role that it has in that fold.
// It needs no row for an image that takes no part, and what it gives for one is not to be used.
func (d *Dataset) JoinFold(ctx context.Context, path string, f stages.Fold) (Joined, error) {
	t, listed, err := d.readJoined(ctx, path)
	if err != nil {
		return Joined{}, err
	}
	const fix = "export again with the same --split and dataset flags as this run, and keep the role column"
	roles, wanted := rolesOf(t), RolesIn(f, d.Index.Len())
	if roles == nil {
		return Joined{}, fmt.Errorf("%s has no role column, so it cannot be told what it was learned from; %s", path, fix)
	}
	for row, want := range wanted {
		if listed[row] < 0 {
			continue
		}
		if has := roles[listed[row]]; has != want && (want != stages.NoRole || has == stages.Train) {
			return Joined{}, fmt.Errorf("%s gives %s the role %q, and in this fold it is %s, so the file was made for another fold; %s",
				path, d.Index.Paths[row], t.Roles[listed[row]], RoleWords[want], fix)
		}
	}
	needed := slice.Where(wanted, func(role stages.Role) bool { return role != stages.NoRole })
	if err := d.checkListed(t, listed, needed); err != nil {
		return Joined{}, err
	}
	for row, at := range listed {
		if at < 0 || t.Flaws[at] != "" {
			listed[row] = listed[needed[0]]
		}
	}
	return d.joined(t, listed), nil
}

// RoleWords is how a table spells each role.
var RoleWords = map[stages.Role]string{stages.NoRole: "unused", stages.Train: "train", stages.Gallery: "gallery", stages.Test: "test"}

// RolesIn returns the role that each of a dataset's rows has in a fold. The images of a pair are tested.
func RolesIn(f stages.Fold, rows int) []stages.Role {
	roles := make([]stages.Role, rows)
	give := func(role stages.Role, rows ...int) {
		for _, row := range rows {
			roles[row] = role
		}
	}
	for _, pair := range f.Pairs {
		give(stages.Test, pair.A, pair.B)
	}
	give(stages.Test, f.Test...)
	give(stages.Gallery, f.Gallery...)
	give(stages.Train, f.Train...)
	return roles
}

func (d *Dataset) joined(t *tables.Table, listed []int) Joined {
	rows := t.Rows.Pick(listed)
	key := indexKey(&d.Index, "joined "+tableVersion, func(row int) store.Digest { return rows.Digest(row) })
	return Joined{stages.FromFiniteReader(rows), key}
}

// checkListed refuses a table that lacks usable features for any of the needed images.
func (d *Dataset) checkListed(t *tables.Table, listed, needed []int) error {
	const orExclude = "or leave those images out with --exclude"
	if missing := slice.Filter(needed, func(row int) bool { return listed[row] < 0 }); len(missing) > 0 {
		return fmt.Errorf("%s has no row for %d of the %d images (first: %s); "+
			"give it a path column with each image's path inside the dataset, %s",
			t.Path, len(missing), len(needed), d.Index.Paths[missing[0]], orExclude)
	}
	if flawed := slice.Filter(needed, func(row int) bool { return t.Flaws[listed[row]] != "" }); len(flawed) > 0 {
		return fmt.Errorf("%s has no usable features for %s (%s); fill them in, %s",
			t.Path, prose.FewOf(d.Index.Paths, flawed, 3), t.Flaws[listed[flawed[0]]], orExclude)
	}
	return nil
}

// readJoined reads a table of features, which stays open as long as d, and returns its row for each image, or -1.
func (d *Dataset) readJoined(ctx context.Context, path string) (*tables.Table, []int, error) {
	o := d.joining
	if o.Memory > 0 {
		o.Memory = max(o.Memory-d.TableBytes, 1)
	}
	t, err := tables.Read(ctx, path, o)
	if err != nil {
		return nil, nil, err
	}
	d.tables = append(d.tables, t)
	if t.Rows == nil {
		return nil, nil, errors.New(path + " holds pictures, not features; give it as the dataset")
	}
	d.TableBytes, d.Notes = d.TableBytes+t.HeldBytes(), append(d.Notes, t.Notes...)
	names := t.FileNames()
	zeros := t.FlagZeros()
	if names != nil {
		d.Notes = append(d.Notes, zerosNote(names, zeros)...)
	}
	rows, err := matchRows(d.Index.Paths, names)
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
