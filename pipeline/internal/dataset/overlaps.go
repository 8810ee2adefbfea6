package dataset

import (
	"example.com/runpipe/internal/group"
	"example.com/runpipe/internal/store"
)

// Overlaps returns the pairs of one person's templates that hold the same medium, such as a clip, or the same image,
// which is one row of the table or two equal ones. With keepDuplicates only the media count.
func (d *Dataset) Overlaps(keepDuplicates bool) (overlaps [][2]int) {
	type source struct {
		person int
		digest [16]byte
	}
	var holders []int
	var sources []source
	for template, shares := range d.Templates {
		add := func(digest [16]byte) {
			holders, sources = append(holders, template), append(sources, source{d.Index.Labels[template], digest})
		}
		for i, share := range shares {
			if !keepDuplicates {
				add(d.tables[0].Rows.Digest(share.Row))
			}
			if share.Medium != "" && (i == 0 || share.Medium != shares[i-1].Medium) {
				add(store.Sum([]byte("medium " + share.Medium)))
			}
		}
	}
	for i, first := range group.Firsts(len(sources), func(i int) source { return sources[i] }) {
		if holders[first] != holders[i] {
			overlaps = append(overlaps, [2]int{holders[first], holders[i]})
		}
	}
	return overlaps
}
