package twins

import (
	"context"
	"math"
	"slices"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/stages"
)

const (
	// rounds is how many times the images are sorted, each time by other bits of their sketches.
	// Copies differ in few bits, so some round is almost sure to put them close together.
	rounds = 16
	// window is how many of the images that follow it in a round an image is held against.
	window = 16
	// The sketches of most copies differ in no more than usualDistance bits, and hardly any in more than farthest.
	usualDistance, farthest = 12, 40
)

// A search joins the copies among some of the rows.
type search struct {
	found       groups // of all the rows
	onlyResized bool   // whether to pass over pairs of one size

	rows       []int
	thumbnails []*thumbnail
	sketches   []sketch
	tolerance  float64
	partners   []int // for each image, the first copy that it was joined to, or else itself
}

func (s *search) add(row int, t *thumbnail) {
	s.rows, s.thumbnails = append(s.rows, row), append(s.thumbnails, t)
}

// pair is two of a search's images. It is one number, so that it sorts quickly.
type pair uint64

func pairOf(a, b int32) pair      { return pair(min(a, b))<<32 | pair(max(a, b)) }
func (p pair) images() (a, b int) { return int(p >> 32), int(uint32(p)) }

// proposals holds the pairs that may be copies, by the distance between their sketches.
type proposals [farthest + 1][]pair

func (s *search) run(ctx context.Context) (err error) {
	sizesVary := slices.ContainsFunc(s.thumbnails, func(t *thumbnail) bool { return t.size() != s.thumbnails[0].size() })
	if len(s.rows) < 2 || s.onlyResized && !sizesVary {
		return nil
	}
	if s.sketches, err = sketchAll(ctx, s.thumbnails); err != nil {
		return err
	}
	s.tolerance, s.partners = toleranceFor(s.thumbnails), stages.Span(0, len(s.rows))
	// Among many faces that look alike, each has several within reach that are no copies. So the nearest pairs go
	// first, and beyond the usual distance the search ends once it has been wrong about a share of the images.
	patience := len(s.rows)/4 + 200
	if sizesVary {
		patience *= 8 // a shrunken copy loses the finer waves, so its sketch lies farther off
	}
	byRound := make([]proposals, rounds)
	err = parallel.ForWith(ctx, rounds, func() *sorter { return new(sorter) }, func(sorter *sorter, round int) error {
		byRound[round].collect(sorter.sort(s.sketches, round))
		return nil
	})
	for distance := 0; err == nil && distance <= farthest && (distance <= usualDistance || patience > 0); distance++ {
		var pairs []pair
		for round := range byRound {
			pairs = append(pairs, byRound[round][distance]...)
		}
		slices.Sort(pairs)
		var wrong int
		wrong, err = s.joinCopies(ctx, slices.Compact(pairs))
		patience -= wrong
	}
	return err
}

// collect pairs each image with the nearest of those that follow it closely in the order.
func (p *proposals) collect(order []entry) {
	for i, e := range order {
		if image, distance := nearest(e.sketch, order[i+1:min(i+1+window, len(order))]); distance <= farthest {
			p[distance] = append(p[distance], pairOf(e.image, image))
		}
	}
}

// nearest returns the image whose sketch is nearest to s. Inlined, its result would be
// seen to index a table, and the compiler would then take the minimum with a branch, which is much slower.
//
//go:noinline
func nearest(s sketch, among []entry) (image int32, distance int) {
	best := int64(math.MaxInt64)
	for i := range among {
		best = min(best, int64(s.distance(among[i].sketch))<<32|int64(among[i].image))
	}
	return int32(best), int(best >> 32)
}

// joinCopies joins those of the pairs that prove to be copies, and counts those that do not.
func (s *search) joinCopies(ctx context.Context, pairs []pair) (wrong int, err error) {
	pairs = slices.DeleteFunc(pairs, func(p pair) bool {
		a, b := p.images()
		return s.found.first(s.rows[a]) == s.found.first(s.rows[b]) || s.onlyResized && s.sameSize(a, b)
	})
	same := make([]bool, len(pairs))
	err = parallel.ForWith(ctx, len(pairs), func() *comparer { return new(comparer) }, func(c *comparer, i int) error {
		a, b := pairs[i].images()
		same[i] = s.areCopies(c, a, b) && !s.partnersDiffer(c, a, b)
		return nil
	})
	for i, p := range pairs {
		if a, b := p.images(); same[i] {
			s.join(a, b)
		} else {
			wrong++
		}
	}
	return wrong, err
}

func (s *search) sameSize(a, b int) bool { return s.thumbnails[a].size() == s.thumbnails[b].size() }

func (s *search) areCopies(c *comparer, a, b int) bool {
	first := *s.thumbnails[a]
	if s.sketches[a].looksFlipped(s.sketches[b]) {
		first = first.flipped()
	}
	return c.samePicture(&first, s.thumbnails[b], s.tolerance)
}

// partnersDiffer gives a second opinion on images of two sizes, whose limit is wide enough to let in a frame that was
// taken a moment later. If their known copies offer two images of one size, those must pass the stricter test.
func (s *search) partnersDiffer(c *comparer, a, b int) bool {
	if s.sameSize(a, b) {
		return false
	}
	for _, x := range [...]int{a, s.partners[a]} {
		for _, y := range [...]int{b, s.partners[b]} {
			if s.sameSize(x, y) {
				return !s.areCopies(c, x, y)
			}
		}
	}
	return false
}

func (s *search) join(a, b int) {
	s.found.join(s.rows[a], s.rows[b])
	if s.partners[a] == a {
		s.partners[a] = b
	}
	if s.partners[b] == b {
		s.partners[b] = a
	}
}
