package load

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"example.com/runpipe/internal/group"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/internal/natural"
	"example.com/runpipe/stages/load/internal/tree"
	"example.com/runpipe/stages/load/internal/words"
)

// Count is how many images have one size, one format, or one value in a column.
type Count struct {
	Name   string `json:"name"`
	Images int    `json:"images"`
	First  string `json:"first"` // the path of one
}

// tally counts the rows by their values, the commonest first, and returns that value too.
func tally[V comparable](paths []string, values []V) (counts []Count, commonest V) {
	groups := group.By(values, func(v V) V { return v })
	slices.SortStableFunc(groups, func(a, b []int) int { return len(b) - len(a) })
	if len(groups) > 0 {
		commonest = values[groups[0][0]]
	}
	for _, rows := range groups {
		counts = append(counts, Count{Name: fmt.Sprint(values[rows[0]]), Images: len(rows), First: paths[rows[0]]})
	}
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
		counts, _ := tally(d.Index.Paths, c.Values)
		return ColumnCount{Name: c.Name, Values: len(counts), Commonest: slice.First(counts, most)}
	})
}

// CountSubfolders returns the number of different folders in [stages.Index].Folders.
func (d *Dataset) CountSubfolders() int {
	return len(slice.Distinct(slice.Filter(d.Index.Folders, func(folder string) bool { return folder != "" })))
}

// SizesError says that a dataset's images have several sizes, and are not to be resized.
type SizesError struct {
	Census string // how many images have each size
	Advice string // what to do about it
	// Uncropped says that the images are photographs whose faces need finding.
	Uncropped bool
}

// AdviseAlignment replaces the advice with that for uncropped photographs.
func (e *SizesError) AdviseAlignment() {
	e.Uncropped, e.Advice = true, "They look like uncropped photographs: add --align auto, which finds each face"
}

func (e *SizesError) Error() string { return e.Census + ".\n" + e.Advice }

// takeCensus counts the sizes and formats. Mixed sizes are an error, or a note if the images will be resized.
func (d *Dataset) takeCensus(infos []Info, resized bool) error {
	paths := d.Index.Paths
	sizes := slice.Map(d.Files, func(file int) stages.Size { return infos[file].Native })
	d.Formats, _ = tally(paths, slice.Map(d.Files, func(file int) string { return infos[file].Format }))
	d.Sizes, d.Size = tally(paths, sizes)
	if len(d.Sizes) < 2 {
		return nil
	}
	if resized {
		d.notef("before resizing, %s", d.sizeCensus())
		return nil
	}
	odd := slice.Pick(paths, slice.Where(sizes, func(size stages.Size) bool { return size != d.Size }))
	usual := slice.Pick(paths, slice.Where(sizes, func(size stages.Size) bool { return size == d.Size }))
	advice := fmt.Sprintf("Leave out the odd ones with %s, or resize everything with --size %s", excluding(odd, usual), d.Size)
	return &SizesError{Census: d.sizeCensus(), Advice: advice}
}

func (d *Dataset) sizeCensus() string {
	if len(d.Sizes) == 2 {
		odd := d.Sizes[1]
		verb := english.PluralWord(odd.Images, "is", "are")
		return fmt.Sprintf("%d of %d images %s %s and the rest %s (first: %s)",
			odd.Images, d.Index.Len(), verb, odd.Name, d.Size, odd.First)
	}
	parts := slice.Map(d.Sizes, func(c Count) string { return fmt.Sprintf("%d of %s (first: %s)", c.Images, c.Name, c.First) })
	return fmt.Sprintf("the %d images have %d sizes: %s", d.Index.Len(), len(d.Sizes), words.Some(parts))
}

// excluding returns flags that leave out all the odd paths. It tries globs made from the first one's name,
// and takes the one that costs the fewest usual paths.
func excluding(odd, usual []string) string {
	const few = 3
	if len(odd) <= few {
		return tree.ExcludeFlags(odd)
	}
	name := path.Base(odd[0])
	top, _, _ := strings.Cut(odd[0], "/")
	globs := slice.Map(natural.Words(strings.TrimSuffix(name, path.Ext(name))), func(word string) string { return "*" + word + "*" })
	best, least := "--exclude GLOB", min(len(odd), len(usual)/10+1)
	for _, glob := range append(globs, "*"+tree.Literal(path.Ext(name)), tree.Literal(name), tree.Literal(top)+"/") {
		e, err := tree.NewExcluder([]string{glob})
		if err != nil || slices.ContainsFunc(odd, func(path string) bool { return e.ListedReason(path) == "" }) {
			continue
		}
		if lost := len(slice.Filter(usual, func(path string) bool { return e.ListedReason(path) != "" })); lost < least {
			best, least = "--exclude "+words.Quote(glob), lost
			if lost > 0 {
				best += fmt.Sprintf(" (which takes %s too)", words.Count(lost, "other"))
			}
		}
	}
	return best
}
