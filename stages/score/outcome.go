package score

import (
	"errors"
	"slices"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/raw"
	"example.com/runpipe/internal/wire"
)

// Outcome is how one model did on one fold. The exported slices have an element for each of the fold's test rows.
type Outcome struct {
	Predicted []int32   // the dataset's class that ranked first
	Rank      []int32   // the true class's place, from 1; 0 for a stranger
	Score     []float64 // the evidence for Predicted

	genuine []scoreBits // the evidence for the true class, where Rank is not 0
	claims  scoreSet    // the evidence for every probe and class, the true ones too; in a large fold, its bins
	highest []claim     // in a large fold, the impostors with the highest scores, which are exact
}

func newOutcome(probes int) *Outcome {
	whole := make([]int32, 3*probes)
	return &Outcome{
		Predicted: whole[:probes:probes], Rank: whole[probes : 2*probes : 2*probes], genuine: whole[2*probes:],
		Score: make([]float64, probes),
	}
}

// Size returns about how many bytes of memory o takes.
func (o *Outcome) Size() int {
	return 20*len(o.Rank) + 4*len(o.claims.levels) + 8*len(o.claims.counts) + 12*len(o.highest)
}

// isLarge reports whether o, which may be nil, has only a histogram of all its scores.
func (o *Outcome) isLarge() bool { return o != nil && o.claims.binned() }

// Bytes returns the encoding of an outcome that came from a [Tally] or from [ViewOutcome]:
//
//	the numbers of probes, of the claims' levels and of their counts, as varints
//	the scores and the counts, as little-endian arrays, and the levels, as [appendLevels] has them
//	for each probe, Predicted and Rank as varints, and the genuine level if Rank is over 1
//	in a large fold, the number of the highest impostors, and each one's level, and as varints the step to its probe and its class
func (o *Outcome) Bytes() []byte {
	b := make([]byte, 0, 128+o.Size()-8*len(o.Rank))
	for _, n := range []int{len(o.Rank), len(o.claims.levels), len(o.claims.counts)} {
		b = wire.AppendInt(b, n)
	}
	b = append(b, raw.Bytes(o.Score)...)
	b = append(b, raw.Bytes(o.claims.counts)...)
	b = appendLevels(b, o.claims.levels)
	for probe, rank := range o.Rank {
		b = wire.AppendInt(b, int(o.Predicted[probe]))
		b = wire.AppendInt(b, int(rank))
		if rank > 1 {
			b = append(b, raw.Bytes(o.genuine[probe:probe+1])...)
		}
	}
	if !o.isLarge() {
		return b
	}
	b = wire.AppendInt(b, len(o.highest))
	probe := int32(0)
	for _, c := range o.highest {
		b = append(b, raw.Bytes([]scoreBits{c.level})...)
		b = wire.AppendInt(b, int(c.probe-probe))
		b = wire.AppendInt(b, int(c.class))
		probe = c.probe
	}
	return b
}

var errNotOutcome = errors.New("the bytes are not an encoded outcome")

// ViewOutcome returns the outcome that data starts with, and the bytes after it.
func ViewOutcome(data []byte) (o *Outcome, rest []byte, err error) {
	r := wire.NewReader(data)
	probes, levels, counts := r.Int(), r.Int(), r.Int()
	if min(probes, levels) < 0 || max(probes, levels) > len(data) || counts != 0 && counts != levels {
		return nil, nil, errNotOutcome
	}
	o = newOutcome(probes)
	o.claims = scoreSet{slices.Grow([]scoreBits(nil), levels)[:levels], slices.Grow([]uint64(nil), counts)[:counts]}
	r.Fill(raw.Bytes(o.Score))
	r.Fill(raw.Bytes(o.claims.counts))
	if !fillLevels(o.claims.levels, r.Bytes()) {
		return nil, nil, errNotOutcome
	}
	for probe := range probes {
		o.Predicted[probe] = int32(r.Int())
		o.Rank[probe] = int32(r.Int())
		if o.Rank[probe] == 1 {
			o.genuine[probe] = linalg.Level(o.Score[probe])
		} else if o.Rank[probe] > 1 {
			r.Fill(raw.Bytes(o.genuine[probe : probe+1]))
		}
	}
	if o.isLarge() && !o.fillHighest(r, len(data)) {
		return nil, nil, errNotOutcome
	}
	rest = r.Rest()
	if r.Err() != nil {
		return nil, nil, errNotOutcome
	}
	return o, rest, nil
}

// fillHighest reads at most so many of the highest impostors, and reports whether they are pairs that o has.
func (o *Outcome) fillHighest(r *wire.Reader, most int) bool {
	count := r.Int()
	if count < 0 || count > most || len(o.Rank) == 0 {
		return false
	}
	o.highest = make([]claim, count)
	level, probe, classes := make([]scoreBits, 1), 0, int(o.claims.size())/len(o.Rank)
	for i := range o.highest {
		r.Fill(raw.Bytes(level))
		probe += r.Int()
		class := r.Int()
		if min(probe, class) < 0 || probe >= len(o.Rank) || class >= classes {
			return false
		}
		o.highest[i] = claim{level[0], int32(probe), int32(class)}
	}
	return true
}
