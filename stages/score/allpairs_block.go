package score

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/raw"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/wire"
	"example.com/runpipe/stages"
)

// What a fold of allpairs keeps grows with its images, and not with its pairs. Each kind has a least number, and one for each image.
const (
	leastGenuine, genuinePerImage = 16e6, 256
	leastHighest, highestPerImage = 2e6, 40
	leastSampled, sampledPerImage = 5e5, 10
)

const (
	blockRows   = 1 << 14 // enough that reading the later rows costs little beside scoring them
	panelValues = 1 << 24 // the most coordinates of a block's rows that are held at once
	matchBytes  = 16
)

// Block is a part of a fold of allpairs: the pairs of each of the rows Among[First:End] with every later one.
type Block struct {
	First, End int

	index  *stages.Index
	fold   stages.Fold
	counts pairCounts // of the whole fold
	// The floor, above which all impostors are kept, is the listed impostor with so many above it.
	floorPlace int
}

// Blocks cuts a fold of allpairs into parts that can be scored apart. They keep enough impostors for the given rates.
func Blocks(index *stages.Index, fold stages.Fold, rates []float64, o Options) (blocks []Block) {
	index = o.apply(index)
	b, n := Block{index: index, fold: fold, counts: countPairs(index, fold.Among)}, len(fold.Among)
	listed := float64(len(fold.Pairs) - countSame(fold.Pairs))
	place := listed * max(leastHighest, highestPerImage*float64(n)) / float64(b.counts.impostors)
	for _, rate := range rates {
		const deviations = 4 // of a Poisson count, so that the floor is too high for one seed in 10,000 at most
		place = max(place, rate*listed+deviations*math.Sqrt(rate*listed+deviations))
	}
	b.floorPlace = int(min(math.Ceil(place), listed))
	count := (n + blockRows - 1) / blockRows
	for i := range count {
		b.First, b.End = i*n/count, (i+1)*n/count
		blocks = append(blocks, b)
	}
	return blocks
}

// String says all that the block's scores depend on, besides the fold, its rows' people and the model.
func (b *Block) String() string {
	return fmt.Sprintf("rows %d to %d floor %d", b.First, b.End, b.floorPlace)
}

// Pairs returns the number of pairs in b.
func (b *Block) Pairs() float64 {
	return float64(b.End-b.First) * (float64(len(b.fold.Among)) - float64(b.First+b.End+1)/2)
}

// Bytes returns roughly the size of b's scores, and the further memory that it takes to find them among rows of so many columns.
func (b *Block) Bytes(cols int) (scores, working int64) {
	n, listed := len(b.fold.Among), len(b.fold.Pairs)-countSame(b.fold.Pairs)
	highest := float64(b.counts.impostors) * float64(b.floorPlace) / float64(listed) * b.Pairs() / (float64(n) * float64(n-1) / 2)
	genuine := float64(b.counts.genuine) / float64(genuineStride(b.counts.genuine, n)) * float64(b.End-b.First) / float64(n)
	return int64(matchBytes * (highest + genuine)), 10 * min(int64(b.End-b.First)*int64(cols), panelValues)
}

// genuineStride returns how many genuine pairs there are for each that is scored. It is 1 unless people have over 500 images each.
func genuineStride(genuine int64, images int) int {
	return int(math.Ceil(float64(genuine) / max(leastGenuine, genuinePerImage*float64(images))))
}

// BlockScores is what is kept of a [Block]'s pairs.
type BlockScores struct {
	Floor   float64
	Genuine []Match
	Highest []Match   // every impostor above the floor
	Sample  []float64 // an even sample of the other impostors
}

// Scan scores b's pairs. The geometry has a point for each row of the fold's Among, and listed is its scores of the fold's Pairs.
func (b *Block) Scan(ctx context.Context, g stages.Geometry, listed []float64) (*BlockScores, error) {
	_, impostors := listedScores(b.fold, listed)
	impostors = slices.DeleteFunc(impostors, func(score float64) bool { return score == AbsentScore })
	s := scan{Block: b, Geometry: g, floor: math.Inf(-1), genuineStride: genuineStride(b.counts.genuine, len(b.fold.Among))}
	if b.floorPlace < len(impostors) {
		s.floor = impostors[len(impostors)-1-b.floorPlace]
		s.sampleStride = 1 + int(float64(b.counts.impostors)/max(leastSampled, sampledPerImage*float64(len(b.fold.Among))))
	}
	var parts []BlockScores
	storage, size := new(linalg.Matrix), max(panelValues/g.Points.Cols, 1)
	for s.top = b.First; s.top < b.End; s.top += size {
		var err error
		if s.panel, err = g.Points.Range(ctx, s.top, min(s.top+size, b.End), storage); err != nil {
			return nil, err
		}
		batches, err := s.scanPanel(ctx)
		if err != nil {
			return nil, err
		}
		parts = append(parts, batches...)
	}
	return &BlockScores{
		Floor:   s.floor,
		Genuine: slices.Concat(slice.Map(parts, func(p BlockScores) []Match { return p.Genuine })...),
		Highest: slices.Concat(slice.Map(parts, func(p BlockScores) []Match { return p.Highest })...),
		Sample:  slices.Concat(slice.Map(parts, func(p BlockScores) []float64 { return p.Sample })...),
	}, nil
}

// A scan holds a panel of a block's points, and passes all the later points by it, a batch at a time.
type scan struct {
	*Block
	stages.Geometry
	floor                       float64
	genuineStride, sampleStride int // the last is 0 if every impostor is kept

	panel linalg.Matrix
	top   int // the place of the panel's first point
}

// scanWorker is one goroutine's memory.
type scanWorker struct {
	finder  *linalg.PairFinder // nil if every pair must be scored exactly
	storage linalg.Matrix
	found   BlockScores
}

func (s *scan) scanPanel(ctx context.Context) (batches []BlockScores, err error) {
	newFinder := func() *linalg.PairFinder { return nil }
	if s.Radius != nil && s.sampleStride > 0 {
		if newFinder, err = linalg.PairFinders(ctx, s.panel); err != nil {
			return nil, err
		}
	}
	batches = make([]BlockScores, (s.Points.Rows-s.top+linalg.PairBatch-1)/linalg.PairBatch)
	newWorker := func() *scanWorker { return &scanWorker{finder: newFinder()} }
	return batches, parallel.ForWith(ctx, len(batches), newWorker, func(w *scanWorker, i int) error {
		first := s.top + i*linalg.PairBatch
		probes, err := s.Points.Range(ctx, first, min(first+linalg.PairBatch, s.Points.Rows), &w.storage)
		if err != nil {
			return err
		}
		f := &w.found
		f.Genuine, f.Highest, f.Sample = f.Genuine[:0], f.Highest[:0], f.Sample[:0]
		s.scanBatch(w, probes, first)
		batches[i] = BlockScores{Genuine: slices.Clone(f.Genuine), Highest: slices.Clone(f.Highest), Sample: slices.Clone(f.Sample)}
		return nil
	})
}

// scanBatch scores the pairs of each probe with the panel's earlier points. First is the place of the first probe.
func (s *scan) scanBatch(w *scanWorker, probes linalg.Matrix, first int) {
	index, found := s.index, &w.found
	probeRows, panelRows := s.fold.Among[first:], s.fold.Among[s.top:][:s.panel.Rows]
	earlier := func(probe int) int { return min(first+probe-s.top, s.panel.Rows) }
	match := func(probe, point int) Match {
		return Match{Score: s.Score(probes.Row(probe), s.panel.Row(point)), A: int32(panelRows[point]), B: int32(probeRows[probe])}
	}
	keepIfHigh := func(probe, point int) {
		if point >= earlier(probe) || !isImpostor(index, panelRows[point], probeRows[probe]) {
			return
		}
		if m := match(probe, point); m.Score > s.floor {
			found.Highest = append(found.Highest, m)
		}
	}
	if w.finder != nil {
		w.finder.Within(probes, earlier(probes.Rows-1), s.Radius(s.floor), keepIfHigh)
	}
	for probe, row := range probeRows[:probes.Rows] {
		end := earlier(probe)
		for point := 0; point < end && w.finder == nil; point++ {
			keepIfHigh(probe, point)
		}
		phase := int((uint64(row+s.top) * 0x9e3779b97f4a7c15) >> 33) // Fibonacci hashing spreads the samples evenly
		for point := end - 1 - phase%s.genuineStride; point >= 0; point -= s.genuineStride {
			if index.Labels[panelRows[point]] != index.Labels[row] { // a person's rows lie together
				break
			}
			if isGenuine(index, panelRows[point], row) {
				found.Genuine = append(found.Genuine, match(probe, point))
			}
		}
		if s.sampleStride == 0 {
			continue
		}
		for point := phase % s.sampleStride; point < end; point += s.sampleStride {
			if m := match(probe, point); m.Score <= s.floor && isImpostor(index, panelRows[point], row) {
				found.Sample = append(found.Sample, m.Score)
			}
		}
	}
}

// Size returns the bytes that s holds.
func (s *BlockScores) Size() int { return matchBytes*(len(s.Genuine)+len(s.Highest)) + 8*len(s.Sample) }

// Bytes returns the encoding of s: the floor, the sample, and the two lists of matches.
func (s *BlockScores) Bytes() []byte {
	b := wire.AppendBytes(make([]byte, 0, s.Size()+64), raw.Bytes([]float64{s.Floor}))
	b = wire.AppendBytes(b, raw.Bytes(s.Sample))
	for _, matches := range [][]Match{s.Genuine, s.Highest} {
		b = wire.AppendInt(b, matchBytes*len(matches))
		for _, m := range matches {
			b = binary.LittleEndian.AppendUint64(b, math.Float64bits(m.Score))
			b = binary.LittleEndian.AppendUint64(b, uint64(m.A)|uint64(m.B)<<32)
		}
	}
	return b
}

// ReadBlockScores undoes [BlockScores.Bytes].
func ReadBlockScores(data []byte) (*BlockScores, error) {
	r := wire.NewReader(data)
	floor, sample, genuine, highest := r.Bytes(), r.Bytes(), r.Bytes(), r.Bytes()
	if r.Err() != nil || len(floor) != 8 {
		return nil, errors.New("the bytes are not a block's scores")
	}
	number := func(b []byte) float64 { return math.Float64frombits(binary.LittleEndian.Uint64(b)) }
	readMatches := func(b []byte) []Match {
		matches := make([]Match, len(b)/matchBytes)
		for i := range matches {
			rows := binary.LittleEndian.Uint64(b[i*matchBytes+8:])
			matches[i] = Match{Score: number(b[i*matchBytes:]), A: int32(rows), B: int32(rows >> 32)}
		}
		return matches
	}
	s := &BlockScores{Floor: number(floor), Genuine: readMatches(genuine), Highest: readMatches(highest)}
	s.Sample = make([]float64, len(sample)/8)
	copy(raw.Bytes(s.Sample), sample)
	return s, nil
}
