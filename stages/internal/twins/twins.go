// Package twins finds the images that hold the same picture, although one may have been saved
// again, resized, flipped, made brighter, trimmed or turned.
//
// Thumbnails propose, and fine detail confirms: two copies share their finest detail, and two exposures do not.
// [Fingerprint] reduces an image to a thumbnail. Copies that are framed alike are then sought among all the images:
//
//	sketch.go    128 bits for each thumbnail, which mostly agree between copies
//	search.go    buckets by some of those bits, which bring likely copies together
//	compare.go   a fit of one thumbnail to the other, which gives sets of lookalikes
//
// The rest works within one set of lookalikes or, for copies that were trimmed or turned, within one person's images:
//
//	tangent.go   the few nearest thumbnails, under any small warp
//	register.go  the warp from one image to the other
//	detail.go    the mismatch of their fine detail, for which the pixels are read again
//	verdict.go   the limits, which decide
//
// A [Trace] stands in for an image that is no longer at hand, so that [Recognise] can find its copies in the same way.
package twins

import (
	"context"
	"image"
	"math/rand/v2"
	"slices"

	"example.com/runpipe/internal/group"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
)

// Pictures are the images of a search, by row.
type Pictures struct {
	Fingerprints [][]byte
	People       []uint64        // a number for whom each shows
	Crop         image.Rectangle // that the fingerprints were taken with
	// Read returns a whole image, which stays valid. It is called from many goroutines, and only for likely copies.
	Read func(ctx context.Context, row int) (stages.Gray, error)
}

// Find returns, for each row, the first one that shows the same picture. A copy of a copy counts too.
// The answer does not depend on the workers.
func Find(ctx context.Context, p Pictures) ([]int, error) {
	found := group.NewForest(len(p.Fingerprints))
	for _, rows := range p.equalDigests() {
		for _, row := range rows {
			found.Join(rows[0], row)
		}
	}
	for view := range p.views() {
		sets, err := p.lookalikes(ctx, view)
		if err != nil {
			return nil, err
		}
		if err := joinCopies(ctx, found, &judge{Pictures: p, view: view}, sets); err != nil {
			return nil, err
		}
	}
	people := group.Items(p.movable(), func(row int) uint64 { return p.People[row] })
	if err := joinCopies(ctx, found, &judge{Pictures: p, moved: true}, people); err != nil {
		return nil, err
	}
	return found.Firsts(), nil
}

// joinCopies joins the copies within each set, in passes as in Boruvka's algorithm. Each group's largest image
// stands for it, and joins only its best match. So a small copy, which could pass for either of two shots, does not join them.
func joinCopies(ctx context.Context, found group.Forest, j *judge, sets [][]int) error {
	var grown map[int]bool // the groups that the last pass added to, by their first rows
	for pass := 0; pass == 0 || len(grown) > 0; pass++ {
		var tasks []task
		for _, set := range sets {
			for rows := range slices.Chunk(j.largestOfEach(found, set), j.mostInTask()) {
				queries := slice.Filter(rows, func(row int) bool { return pass == 0 || grown[found.First(row)] })
				tasks = append(tasks, task{queries, rows})
			}
		}
		seek := j.match
		if j.moved && pass == 0 {
			seek = j.matchIfCommon
		}
		matches, err := seek(ctx, tasks)
		if err != nil {
			return err
		}
		for _, m := range matches {
			found.Join(m.query, m.other)
		}
		grown = map[int]bool{}
		for _, m := range matches {
			grown[found.First(m.query)] = true
		}
	}
	return nil
}

// largestOfEach keeps one of the rows for each group that is among them: the first with the most pixels.
func (j *judge) largestOfEach(found group.Forest, rows []int) []int {
	var kept []int
	places := make(map[int]int, len(rows))
	for _, row := range rows {
		place, seen := places[found.First(row)]
		if !seen {
			places[found.First(row)] = len(kept)
			kept = append(kept, row)
		} else if j.thumbnail(row).size().Pixels() > j.thumbnail(kept[place]).size().Pixels() {
			kept[place] = row
		}
	}
	return kept
}

// matchIfCommon is [judge.match], but finds nothing unless over one query in twenty has a match, by weight.
// A fixed sample is asked first, so a dataset that nobody augmented costs little. A rare match
// is left alone even if the sample happens on it: published sets have a few frames that were cut twice.
func (j *judge) matchIfCommon(ctx context.Context, tasks []task) ([]match, error) {
	const sampleSize, oneIn = 60, 20
	var queries []int
	for _, t := range tasks {
		queries = append(queries, t.queries...)
	}
	sampled := make([]bool, len(j.Fingerprints))
	for _, i := range rand.New(rand.NewPCG(0, 0)).Perm(len(queries))[:min(sampleSize, len(queries))] {
		sampled[queries[i]] = true
	}
	matches, err := j.matchAmong(ctx, slice.Map(tasks, func(t task) task {
		return task{slice.Filter(t.queries, func(row int) bool { return sampled[row] }), t.others}
	}), 1)
	if err != nil || oneIn*weightOf(matches) < float64(min(sampleSize, len(queries))) {
		return nil, err
	}
	matches, err = j.match(ctx, tasks)
	if err != nil || oneIn*weightOf(matches) <= float64(len(queries)) {
		return nil, err
	}
	return matches, nil
}

func weightOf(matches []match) (sum float64) {
	for _, m := range matches {
		sum += m.weight
	}
	return sum
}

// views counts the thumbnails in a fingerprint; see [viewsOf].
func (p *Pictures) views() int {
	if p.Crop.Empty() {
		return 1
	}
	return 2
}

func (p *Pictures) thumbnailOf(row, view int) *thumbnail {
	return (*thumbnail)(p.Fingerprints[row][view*thumbnailBytes:])
}

// equalDigests gathers the rows that have a digest in place of a thumbnail, by that digest.
func (p *Pictures) equalDigests() [][]int {
	used := func(row int) *thumbnail { return p.thumbnailOf(row, p.views()-1) }
	rows := slice.Filter(stages.Span(0, len(p.Fingerprints)), func(row int) bool { return used(row).isDigest() })
	return group.Items(rows, func(row int) [16]byte { return [16]byte(used(row)[:]) })
}

// lookalikes returns the sets of rows whose thumbnails of one view pass for copies.
func (p *Pictures) lookalikes(ctx context.Context, view int) ([][]int, error) {
	s := search{onlyResized: view < p.views()-1}
	for row := range p.Fingerprints {
		if t := p.thumbnailOf(row, view); !t.isDigest() {
			s.add(row, t)
		}
	}
	return s.lookalikes(ctx)
}

// movable returns the rows among which trimmed and turned copies are sought.
// There are none if all the images are too small for such a copy to be told from another shot.
func (p *Pictures) movable() []int {
	rows := slice.Filter(stages.Span(0, len(p.Fingerprints)), func(row int) bool { return !p.thumbnailOf(row, 0).isDigest() })
	if !slices.ContainsFunc(rows, func(row int) bool { return p.thumbnailOf(row, 0).hasFineDetail() }) {
		return nil
	}
	return rows
}
