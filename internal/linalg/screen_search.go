package linalg

import (
	"context"
	"math"
	"slices"

	"example.com/runpipe/internal/kernel"
	"example.com/runpipe/internal/parallel"
)

// A Query is the probes of a search in a [Screen], and what is wanted of their scores.
type Query struct {
	Probes Points
	// HalfSquare scores a distance d as -d^2/2, which between unit vectors is the cosine less 1. Otherwise the score is -d.
	HalfSquare bool
	// Truth, if it is not nil, gives each probe's own group, or -1. Then only the top score and the own group's score
	// are exact, and every other score lies on the right side of those two. The other distances are right to about
	// one part in 100,000, or in 10,000 for the nearest.
	Truth []int
	// RunnersUp is how many scores after the top one are exact too.
	RunnersUp int
	// Floor, if it is not nil, gives for each probe a score from which all are exact too.
	Floor func(probe int) float64
}

// ExactHighest returns for how many of the highest impostors, among so many scores, exactness is cheap enough to be the rule.
func ExactHighest(scores int) int { return min(scores/32, 1<<14) }

func (q *Query) score(distance float64) float64 {
	if q.HalfSquare {
		return 0 - distance*distance/2
	}
	return 0 - distance
}

func (q *Query) distance(score float64) float64 {
	if q.HalfSquare {
		return math.Sqrt(-2 * score)
	}
	return -score
}

// screenProbes is the number of probes that share each read of the gallery.
const screenProbes = 2 * kernel.MaxScreenProbes

// Nearest scores each probe against each group by the distance to its nearest row. An exact distance has the bits that
// [NearestInGroups] gives, and no score depends on the other probes. Emit is called as that function calls it.
func (s *Screen) Nearest(ctx context.Context, q Query, emit func(firstProbe int, scores Matrix) error) error {
	newBatch := func() *screenBatch { return &screenBatch{Screen: s, Query: &q} }
	return parallel.ForWith(ctx, ceilDiv(q.Probes.Rows, screenProbes), newBatch, func(b *screenBatch, i int) error {
		first := i * screenProbes
		if err := b.load(first, min(screenProbes, q.Probes.Rows-first)); err != nil {
			return err
		}
		if err := b.scan(ctx); err != nil {
			return err
		}
		return b.finish(first, emit)
	})
}

// screenBatch is one worker's memory for a batch of probes.
type screenBatch struct {
	*Screen
	*Query
	probes        Matrix
	roundedProbes []int16 // step apart
	roundings     []rounding
	strips        []kernel.Screen // each takes as many probes as the kernel does

	byBlock, byGroup Matrix    // the scores of a few probes, before and after the close calls are settled
	point            []float64 // room for one exact point
}

func (b *screenBatch) load(first, count int) error {
	width, depth := kernel.Sizes().ScreenProbes, b.depth
	if b.strips == nil {
		b.roundedProbes, b.roundings, b.point = make([]int16, count*b.step), make([]rounding, count), make([]float64, b.exact.Cols)
		b.byBlock, b.byGroup = New(kernel.SpreadLanes, b.blocks()), New(kernel.SpreadLanes, len(b.groupStarts)-1)
		for range ceilDiv(count, width) {
			b.strips = append(b.strips, kernel.Screen{
				Depth: depth, Folded: b.folded, Probes: make([]int16, 2*depth*width), GalleryRow: b.step,
				Out: make([]float32, b.blocks()*width), Blocks: b.blocks(), Root: !b.HalfSquare,
			})
		}
	}
	b.probes, b.strips = b.probes.Reuse(count, b.exact.Cols), b.strips[:ceilDiv(count, width)] // only the last batch is short
	for i := range count {
		if err := b.Probes.Read(first+i, b.probes.Row(i)); err != nil {
			return err
		}
		copy(b.point, b.probes.Row(i))
		rounded, strip, lane := b.roundedProbes[i*b.step:][:b.step], &b.strips[i/width], i%width
		b.roundings[i] = b.round(rounded, b.point)
		r := b.roundings[i]
		strip.Scale[lane], strip.Norm[lane], strip.Cross[lane], strip.Least[lane] = r.scale, r.norm, r.cross, float32(math.Inf(1))
		for p := range depth {
			*(*[2]int16)(strip.Probes[2*(p*width+lane):]) = [2]int16(rounded[2*p:])
		}
	}
	return nil
}

// scan passes all the strips over one run of the gallery after another, so that each run is read from the cache.
func (b *screenBatch) scan(ctx context.Context) error {
	for top := 0; top < len(b.rows) && ctx.Err() == nil; top += b.rowsPerRun() {
		b.scanRun(top)
	}
	return ctx.Err()
}

func (s *Screen) rowsPerRun() int {
	return kernel.ScreenRows * ceilDiv(4*galleryRun/s.step+1, kernel.ScreenRows)
}

func (b *screenBatch) scanRun(top int) {
	for i := range b.strips {
		strip := &b.strips[i]
		strip.Rows, strip.Gallery = b.rows[top:min(top+b.rowsPerRun(), len(b.rows))], b.rounded[top*b.step:]
		strip.Run()
	}
}

// screenedSquare returns the screened squared distance from one of the probes to one row.
func (b *screenBatch) screenedSquare(probe, row int) float32 {
	dot := float32(kernel.DotShorts(b.roundedProbes[probe*b.step:][:b.step], b.rounded[row*b.step:]))
	return dot*b.roundings[probe].scale*b.rows[row].Factor + b.rows[row].Norm + b.roundings[probe].norm
}

// finish turns the strips' distances into rows of scores, a few probes at a time.
func (b *screenBatch) finish(first int, emit func(int, Matrix) error) error {
	width := kernel.Sizes().ScreenProbes
	for top := 0; top < b.probes.Rows; top += kernel.SpreadLanes {
		kernel.Spread(b.byBlock.Data, b.strips[top/width].Out[top%width*b.blocks():][:len(b.byBlock.Data)], b.score(b.unit))
		scores := b.byGroup
		if b.oneBlockEach {
			scores = b.byBlock
		}
		scores = scores.RowRange(0, min(kernel.SpreadLanes, b.probes.Rows-top))
		for i := range scores.Rows {
			c := closeCalls{screenBatch: b, probe: top + i, blocks: b.byBlock.Row(i), scores: scores.Row(i)}
			c.settle(first + top + i)
			if c.err != nil {
				return c.err
			}
		}
		if err := emit(first+top, scores); err != nil {
			return err
		}
	}
	return nil
}

// closeCalls makes one probe's screened scores exact where that matters.
type closeCalls struct {
	*screenBatch
	probe          int       // its place in the batch
	blocks, scores []float64 // the same memory if each group is one block
	err            error     // from reading an exact row
}

// settle takes the probe's place in the query.
func (c *closeCalls) settle(place int) {
	for g := 0; g < len(c.scores) && !c.oneBlockEach; g++ {
		c.scores[g] = kernel.Highest(c.blocks[c.groupStarts[g]:c.groupStarts[g+1]])
	}
	if c.Truth == nil {
		for g := range c.scores {
			c.recheck(g)
		}
		return
	}
	// The last of the leading groups is truly no further than nearest, and any group that is so near has been screened
	// within limit. A distance that is short beside the probe's length has few right digits, so it is made exact too.
	const shortest = 1. / 12
	probe := c.roundings[c.probe]
	_, nearest := c.bounds(probe, c.distance(c.lastRunnerUp())/c.unit)
	_, limit := c.bounds(probe, nearest)
	limit = max(limit, shortest*probe.length)
	if c.Floor != nil {
		_, reach := c.bounds(probe, c.distance(min(c.Floor(place), 0))/c.unit)
		limit = max(limit, reach)
	}

	own := c.Truth[place]
	if own < 0 {
		c.recheckBetween(0, limit, own)
		return
	}
	c.recheck(own)
	low, high := c.bounds(probe, c.distance(c.scores[own])/c.unit)
	if low > limit {
		c.recheckBetween(low, high, own)
		high = 0
	}
	c.recheckBetween(0, max(limit, high), own)
}

// lastRunnerUp returns the screened score of the last group that must be exact for being near the top.
func (c *closeCalls) lastRunnerUp() float64 {
	if c.RunnersUp == 0 {
		return kernel.Highest(c.scores)
	}
	leaders := slices.Sorted(slices.Values(c.scores[:min(c.RunnersUp+1, len(c.scores))])) // rising
	for g := len(leaders); g < len(c.scores); g++ {
		if g += kernel.FirstWithin(c.scores[g:], leaders[0], 0); g < len(c.scores) {
			at, _ := slices.BinarySearch(leaders[1:], c.scores[g])
			copy(leaders, leaders[1:at+1])
			leaders[at] = c.scores[g]
		}
	}
	return leaders[0]
}

// recheckBetween rechecks each group but one whose screened distance lies between low and high.
func (c *closeCalls) recheckBetween(low, high float64, done int) {
	least, most := c.score(high*c.unit), c.score(low*c.unit)
	for g := 0; ; g++ {
		if g += kernel.FirstWithin(c.scores[g:], least, most); g == len(c.scores) {
			return
		}
		if g != done {
			c.recheck(g)
		}
	}
}

// recheck makes a group's score exact. It reads only the rows that may be the group's nearest.
func (c *closeCalls) recheck(group int) {
	probe := c.roundings[c.probe]
	_, nearest := c.bounds(probe, c.distance(c.scores[group])/c.unit)
	_, limit := c.bounds(probe, nearest)
	least, worst := math.Inf(1), c.score(limit*c.unit)
	for block, end := c.groupStarts[group], c.groupStarts[group+1]; ; block++ {
		if block += kernel.FirstWithin(c.blocks[block:end], worst, 0); block == end {
			break
		}
		for i := c.blockStarts[block]; i < c.blockStarts[block+1] && c.err == nil; i++ {
			if float64(c.screenedSquare(c.probe, i)) <= limit*limit {
				c.err = c.exact.Read(i, c.point)
				least = min(least, kernel.SquaredDistance(c.probes.Row(c.probe), c.point))
			}
		}
	}
	c.scores[group] = c.score(math.Sqrt(least))
}
