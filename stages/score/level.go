package score

import (
	"math"
	"slices"
	"sync"

	"example.com/runpipe/internal/linalg"
)

// scoreBits is a score's level: the score as a float32, renumbered by [linalg.Level] so that levels sort as scores do.
// As integers, levels can be cut into ranges with a shift.
type scoreBits = int32

// scoreOf returns the score that has a level.
func scoreOf(l scoreBits) float64 {
	return math.Copysign(float64(math.Float32frombits(uint32(max(l, -l)))), float64(l))
}

// scoreSet is a list of scores in any order or, if it has counts, of rising levels that each stand for so many scores.
type scoreSet struct {
	levels []scoreBits
	counts []uint64
}

func (b scoreSet) binned() bool { return len(b.counts) > 0 }

func (b scoreSet) size() (n int64) {
	if !b.binned() {
		return int64(len(b.levels))
	}
	for _, scores := range b.counts {
		n += int64(scores)
	}
	return n
}

// split returns the scores below cut, and the rest. It may reorder b.
func (b scoreSet) split(cut scoreBits) (lower, upper scoreSet) {
	if b.binned() {
		n, _ := slices.BinarySearch(b.levels, cut)
		return scoreSet{b.levels[:n], b.counts[:n]}, scoreSet{b.levels[n:], b.counts[n:]}
	}
	upperRoom := splitBuffers.Get().(*[]scoreBits)
	defer splitBuffers.Put(upperRoom)
	*upperRoom = slices.Grow((*upperRoom)[:0], len(b.levels))
	n := linalg.Partition(b.levels, (*upperRoom)[:len(b.levels)], cut)
	return scoreSet{levels: b.levels[:n]}, scoreSet{levels: b.levels[n:]}
}

var splitBuffers = sync.Pool{New: func() any { return new([]scoreBits) }}

// A histogram's bin is a level without its last coarseBits, which leaves a score 14 significant bits.
// A page holds the bins of four powers of two.
const (
	coarseBits = 10
	pageBits   = 25
	pageBins   = 1 << (pageBits - coarseBits)
	pageCount  = 1 << (32 - pageBits)
)

// histogram counts any number of scores. Only the pages that they reach take memory.
type histogram [pageCount]*[pageBins]uint64

// pageOf returns the page that holds a level's bin.
func (h *histogram) pageOf(l scoreBits) *[pageBins]uint64 {
	page := &h[(uint32(l)^1<<31)>>pageBits]
	if *page == nil {
		*page = new([pageBins]uint64)
	}
	return *page
}

// binOf returns a level's place on its page.
func binOf(l scoreBits) uint32 { return uint32(l) >> coarseBits % pageBins }

func (h *histogram) add(l scoreBits, scores uint64) { h.pageOf(l)[binOf(l)] += scores }

// count adds each of the scores once. It runs over every pair of a large fold.
func (h *histogram) count(scores []float64) {
	var buffer [256]scoreBits
	for some := range slices.Chunk(scores, len(buffer)) {
		levels := buffer[:len(some)]
		if differing := linalg.Levels(levels, some); differing>>pageBits != 0 {
			for _, l := range levels {
				h.add(l, 1)
			}
			continue
		}
		// Distances mostly lie on one page. Looking it up once, and counting four at a time, saves 7% of a run on a large gallery.
		page := h.pageOf(levels[0])
		for ; len(levels) >= 4; levels = levels[4:] {
			page[binOf(levels[0])]++
			page[binOf(levels[1])]++
			page[binOf(levels[2])]++
			page[binOf(levels[3])]++
		}
		for _, l := range levels {
			page[binOf(l)]++
		}
	}
}

// mergeBins returns the lowest level of each bin that any of the histograms uses, with its total count.
func mergeBins(histograms ...*histogram) (bins scoreSet) {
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
			var scores uint64
			for _, page := range pages {
				scores += page[bin]
			}
			if scores > 0 {
				at := uint32(p)<<pageBits | uint32(bin)<<coarseBits
				bins.levels = append(bins.levels, scoreBits(at^1<<31))
				bins.counts = append(bins.counts, scores)
			}
		}
	}
	return bins
}
