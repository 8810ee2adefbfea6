package dataset

import "example.com/runpipe/internal/group"

// Overlaps returns the pairs of one person's templates that hold the same image: one row of the table, or two equal ones.
func (d *Dataset) Overlaps() (overlaps [][2]int) {
	type image struct {
		person int
		digest [16]byte
	}
	var holders []int
	var images []image
	for template, shares := range d.Templates {
		for _, share := range shares {
			holders = append(holders, template)
			images = append(images, image{d.Index.Labels[template], d.tables[0].Rows.Digest(share.Row)})
		}
	}
	for i, first := range group.Firsts(len(images), func(i int) image { return images[i] }) {
		if holders[first] != holders[i] {
			overlaps = append(overlaps, [2]int{holders[first], holders[i]})
		}
	}
	return overlaps
}
