package twins

import (
	"context"
	"math/bits"
	"math/rand/v2"
	"slices"

	"example.com/runpipe/internal/group"
	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/slice"
)

const (
	// rounds is how many times the images are put in buckets, each time by other bits of their sketches.
	// Copies differ in few bits, so some round is almost sure to put them in one.
	rounds = 16
	// window is how many of the images before it in its bucket an image is held against.
	window = 16
	// The sketches of most copies differ in no more than usualDistance bits, and hardly any in more than farthest.
	usualDistance, farthest = 12, 40
)

// A search joins those of some rows whose thumbnails look alike.
type search struct {
	onlyResized bool // whether to pass over pairs of one size

	rows       []int
	thumbnails []*thumbnail
	sketches   []sketch
	tolerance  float64
	found      group.Forest
}

func (s *search) add(row int, t *thumbnail) {
	s.rows = append(s.rows, row)
	s.thumbnails = append(s.thumbnails, t)
}

// pair is two of a search's images. It is one number, so that it sorts quickly.
type pair uint64

func pairOf(a, b int32) pair      { return pair(min(a, b))<<32 | pair(max(a, b)) }
func (p pair) images() (a, b int) { return int(p >> 32), int(uint32(p)) }

// proposals holds the pairs that may be copies, by the distance between their sketches.
type proposals [farthest + 1][]pair

// lookalikes returns the sets of two or more rows whose thumbnails pass for copies.
func (s *search) lookalikes(ctx context.Context) ([][]int, error) {
	s.found = group.NewForest(len(s.rows))
	if err := s.run(ctx); err != nil {
		return nil, err
	}
	var sets [][]int
	for _, set := range s.found.Groups() {
		sets = append(sets, slice.Pick(s.rows, set))
	}
	return sets, nil
}

func (s *search) run(ctx context.Context) (err error) {
	sizesVary := slices.ContainsFunc(s.thumbnails, func(t *thumbnail) bool { return t.size() != s.thumbnails[0].size() })
	if len(s.rows) < 2 || s.onlyResized && !sizesVary {
		return nil
	}
	if s.sketches, err = sketchAll(ctx, s.thumbnails); err != nil {
		return err
	}
	s.tolerance = toleranceFor(s.thumbnails)
	// Among many faces that look alike, each has several within reach that are no copies. So the nearest pairs go
	// first, and beyond the usual distance the search ends once it has been wrong about a share of the images.
	patience := len(s.rows)/4 + 200
	if sizesVary {
		patience *= 8 // a shrunken copy loses the finer waves, so its sketch lies farther off
	}
	byRound := make([]proposals, rounds)
	err = parallel.For(ctx, rounds, func(round int) error {
		byRound[round].collect(s.sketches, round)
		return nil
	})
	for distance := 0; err == nil && distance <= farthest && (distance <= usualDistance || patience > 0); distance++ {
		var pairs []pair
		for round := range byRound {
			pairs = append(pairs, byRound[round][distance]...)
		}
		slices.Sort(pairs)
		var wrong int
		wrong, err = s.joinAlike(ctx, slices.Compact(pairs))
		patience -= wrong
	}
	return err
}

// collect pairs each image with the nearest of those before it in its bucket.
func (p *proposals) collect(sketches []sketch, round int) {
	// The buckets go by even bits, which a flip leaves alone, and are so many that each has only a few images.
	// In a large dataset the images crowd in places, so the rounds take turns at longer keys, which part a crowd.
	countBits := bits.Len(uint(len(sketches)))
	keyBits := max(countBits-3, 0) + round%4*max(countBits-8, 0)/2
	var mask uint64
	for _, bit := range rand.New(rand.NewPCG(uint64(round), 0)).Perm(64)[:keyBits] {
		mask |= 1 << bit
	}
	// A bucket is a list from its latest image back. Its links count from 1, and 0 ends it.
	const scatter = 0x9E3779B97F4A7C15 // for Fibonacci hashing
	latest, before := make([]int32, 1<<countBits), make([]int32, len(sketches)+1)
	for i, s := range sketches {
		bucket := &latest[(s.even&mask)*scatter>>(64-countBits)]
		before[i+1] = *bucket
		*bucket = int32(i + 1)
		nearest := uint64(farthest+1) << 32 // its distance and its link, so that the minimum needs no branch
		for link, tried := before[i+1], 0; link != 0 && tried < window; link, tried = before[link], tried+1 {
			nearest = min(nearest, uint64(s.distance(sketches[link-1]))<<32|uint64(link))
		}
		if distance := nearest >> 32; distance <= farthest {
			p[distance] = append(p[distance], pairOf(int32(nearest)-1, int32(i)))
		}
	}
}

// joinAlike joins those of the pairs whose thumbnails pass for copies, and counts those that do not.
func (s *search) joinAlike(ctx context.Context, pairs []pair) (wrong int, err error) {
	pairs = slices.DeleteFunc(pairs, func(p pair) bool {
		a, b := p.images()
		return s.found.First(a) == s.found.First(b) || s.onlyResized && s.sameSize(a, b)
	})
	same := make([]bool, len(pairs))
	err = parallel.ForWith(ctx, len(pairs), func() *comparer { return new(comparer) }, func(c *comparer, i int) error {
		a, b := pairs[i].images()
		same[i] = s.areCopies(c, a, b)
		return nil
	})
	for i, p := range pairs {
		if same[i] {
			s.found.Join(p.images())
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
