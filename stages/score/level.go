package score

import "math"

// A level is a score rounded to float32 and renumbered so that levels sort as their scores do.
// As integers, they can be cut into ranges with a shift.
type level int32

func levelOf(score float64) level {
	bits := int32(math.Float32bits(float32(score)))
	sign := bits >> 31
	return level((bits&math.MaxInt32 ^ sign) - sign) // from sign and magnitude to two's complement
}

// A histogram's bin is a level without its last coarseBits, which leaves a score 14 significant bits.
// A page holds the bins of one power of two.
const (
	coarseBits = 10
	pageBits   = 23
	pageBins   = 1 << (pageBits - coarseBits)
	pageCount  = 1 << (32 - pageBits)
)

// histogram counts any number of scores. Only the pages that they reach take memory.
type histogram [pageCount]*[pageBins]uint64

func (h *histogram) add(scores []float64) {
	for _, score := range scores {
		at := uint32(levelOf(score)) ^ 1<<31
		page := h[at>>pageBits]
		if page == nil {
			page = new([pageBins]uint64)
			h[at>>pageBits] = page
		}
		page[at>>coarseBits%pageBins]++
	}
}

// mergeBins returns the lowest level of each bin that any of the histograms uses, rising, and its total count.
func mergeBins(histograms []*histogram) (levels []level, counts []uint64) {
	for p := range pageCount {
		var pages []*[pageBins]uint64
		for _, h := range histograms {
			if h[p] != nil {
				pages = append(pages, h[p])
			}
		}
		if pages == nil {
			continue
		}
		for bin := range pageBins {
			var count uint64
			for _, page := range pages {
				count += page[bin]
			}
			if count > 0 {
				at := uint32(p)<<pageBits | uint32(bin)<<coarseBits
				levels, counts = append(levels, level(at^1<<31)), append(counts, count)
			}
		}
	}
	return levels, counts
}
