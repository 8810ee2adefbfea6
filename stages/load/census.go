package load

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/natural"
)

// Count is how many images have one size, one format, or one value in a column.
type Count struct {
	Name   string `json:"name"`
	Images int    `json:"images"`
	First  string `json:"first"` // the path of one
}

// tally counts the rows by key, the commonest first, and returns that key too.
func tally[K comparable](paths []string, key func(row int) K) (counts []Count, commonest K) {
	places := map[K]int{}
	var keys []K
	for row, path := range paths {
		k := key(row)
		at, ok := places[k]
		if !ok {
			at = len(counts)
			places[k], keys, counts = at, append(keys, k), append(counts, Count{Name: fmt.Sprint(k), First: path})
		}
		counts[at].Images++
	}
	most := 0
	for at, c := range counts {
		if c.Images > most {
			most, commonest = c.Images, keys[at]
		}
	}
	slices.SortStableFunc(counts, func(a, b Count) int { return cmp.Compare(b.Images, a.Images) })
	return counts, commonest
}

// ColumnCount sums up a column.
type ColumnCount struct {
	Name      string  `json:"name"`
	Values    int     `json:"values"`    // how many different ones there are, counting the empty one
	Commonest []Count `json:"commonest"` // up to 20 of them
}

// CountColumns sums up each column of the index.
func (d *Dataset) CountColumns() []ColumnCount {
	const most = 20
	return slice.Map(d.Index.Columns, func(c stages.Column) ColumnCount {
		counts, _ := tally(d.Index.Paths, func(row int) string { return c.Values[row] })
		return ColumnCount{Name: c.Name, Values: len(counts), Commonest: counts[:min(len(counts), most)]}
	})
}

// CountSubfolders returns the number of different folders in [stages.Index].Folders.
func (d *Dataset) CountSubfolders() int {
	return len(placesOf(slice.Filter(d.Index.Folders, func(folder string) bool { return folder != "" }), path.Clean))
}

// SizesError says that a dataset's images have several sizes, and are not to be resized.
type SizesError struct {
	Census string // how many images have each size
	Advice string // what to do about it
}

func (e *SizesError) Error() string { return e.Census + ".\n" + e.Advice }

// takeCensus counts the sizes and formats. Mixed sizes are an error, or a note if the images will be resized.
func (d *Dataset) takeCensus(infos []Info, resized bool) error {
	paths := d.Index.Paths
	sizeOf := func(row int) stages.Size { return infos[d.Files[row]].Native }
	d.Formats, _ = tally(paths, func(row int) string { return infos[d.Files[row]].Format })
	d.Sizes, d.Size = tally(paths, sizeOf)
	if len(d.Sizes) < 2 {
		return nil
	}
	if resized {
		d.notef("before resizing, %s", d.sizeCensus())
		return nil
	}
	var odd, usual []string
	for row, path := range paths {
		if sizeOf(row) == d.Size {
			usual = append(usual, path)
		} else {
			odd = append(odd, path)
		}
	}
	return &SizesError{d.sizeCensus(), fmt.Sprintf("Leave out the odd ones with %s, or resize everything with --size %s", excluding(odd, usual), d.Size)}
}

func (d *Dataset) sizeCensus() string {
	if len(d.Sizes) == 2 {
		odd := d.Sizes[1]
		verb := "are"
		if odd.Images == 1 {
			verb = "is"
		}
		return fmt.Sprintf("%d of %d images %s %s and the rest %s (first: %s)", odd.Images, d.Index.Len(), verb, odd.Name, d.Size, odd.First)
	}
	parts := make([]string, len(d.Sizes))
	for i, c := range d.Sizes {
		parts[i] = fmt.Sprintf("%d of %s (first: %s)", c.Images, c.Name, c.First)
	}
	return fmt.Sprintf("the %d images have %d sizes: %s", d.Index.Len(), len(d.Sizes), some(parts))
}

// excluding returns flags that leave out all the odd paths. It tries globs made from the first one's name,
// and takes the one that costs the fewest usual paths.
func excluding(odd, usual []string) string {
	const few = 3
	if len(odd) <= few {
		return excludeFlags(odd)
	}
	name := path.Base(odd[0])
	top, _, _ := strings.Cut(odd[0], "/")
	var globs []string
	for _, word := range natural.Words(strings.TrimSuffix(name, path.Ext(name))) {
		globs = append(globs, "*"+word+"*")
	}
	best, least := "--exclude GLOB", min(len(odd), len(usual)/10+1)
	for _, glob := range append(globs, "*"+literal(path.Ext(name)), literal(name), literal(top)+"/") {
		e, err := newExcluder([]string{glob})
		if err != nil || slices.ContainsFunc(odd, func(path string) bool { return e.listedReason(path) == "" }) {
			continue
		}
		lost := 0
		for _, path := range usual {
			if e.listedReason(path) != "" {
				lost++
			}
		}
		if lost < least {
			if best, least = "--exclude "+quote(glob), lost; lost > 0 {
				best += fmt.Sprintf(" (which takes %s too)", count(lost, "other"))
			}
		}
	}
	return best
}
