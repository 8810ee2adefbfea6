package twoclass

import (
	"context"
	"math"
	"slices"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/parallel"
)

// batchProbes is how many probes are scored together. All the work runs along them.
const batchProbes = 64

// Scores emits, for one batch of the probes after another, a row of scores and of evidence for each.
// The scores are decision values, votes, or the round in which a class was eliminated. The evidence of
// a class is its least decision value. The probes are rows of t.Features; t.Rows is read only if the
// model needs it. Emit may be called concurrently, and must not keep the matrices.
func (m *Model) Scores(ctx context.Context, t Training, multi Multi, classes int, probes []int,
	emit func(first int, scores, evidence linalg.Matrix) error,
) error {
	m, t.Rows = m.supported(t.Rows)
	k := similarity{t.Features, m.gamma}
	train, err := k.points(ctx, t.Rows)
	if err != nil {
		return err
	}
	newBatch := func() *batch { return &batch{model: m, kernel: k, train: train, classes: classes} }
	return parallel.ForWith(ctx, (len(probes)+batchProbes-1)/batchProbes, newBatch, func(b *batch, i int) error {
		first := i * batchProbes
		if err := b.load(ctx, probes[first:min(first+batchProbes, len(probes))]); err != nil {
			return err
		}
		if multi == OneAgainstRest {
			b.decide(ctx, 0, classes)
			scores := transpose(&b.out[0], b.decisions)
			return emit(first, scores, scores)
		}
		if err := b.play(ctx, multi); err != nil {
			return err
		}
		return emit(first, transpose(&b.out[0], b.scores), transpose(&b.out[1], b.evidence))
	})
}

// batch is one worker's memory. Except in out, the probes are the columns.
type batch struct {
	model   *Model
	kernel  similarity
	train   points
	classes int

	inputs, raw, rows           linalg.Matrix
	decisions, scores, evidence linalg.Matrix
	out                         [2]linalg.Matrix
}

func transpose(dst *linalg.Matrix, m linalg.Matrix) linalg.Matrix {
	*dst = dst.Reuse(m.Cols, m.Rows)
	m.TransposeInto(*dst)
	return *dst
}

// load sets b.inputs to what the model's functions are linear in.
func (b *batch) load(ctx context.Context, probes []int) error {
	if b.model.onRows {
		points, err := b.kernel.points(ctx, probes)
		if err != nil {
			return err
		}
		if b.raw, err = b.kernel.block(ctx, b.train, points, b.raw); err != nil {
			return err
		}
	} else {
		_, d := b.kernel.features.Shape()
		b.rows = b.rows.Reuse(len(probes), d)
		if err := b.kernel.features.Rows(ctx, probes, b.rows); err != nil {
			return err
		}
		transpose(&b.raw, b.rows)
	}
	if metric := b.model.metric; metric.Rows > 0 {
		b.inputs = b.inputs.Reuse(metric.Rows, len(probes))
		linalg.Mul(ctx, b.inputs, metric, b.raw)
	} else {
		b.inputs = b.raw
	}
	return nil
}

// startAtBias sets b.decisions to the biases of the functions [lo, hi).
func (b *batch) startAtBias(lo, hi int) {
	b.decisions = b.decisions.Reuse(hi-lo, b.inputs.Cols)
	for i, bias := range b.model.bias[lo:hi] {
		linalg.Fill(b.decisions.Row(i), bias)
	}
}

// decide sets b.decisions to the values of the functions [lo, hi) of a model that is not packed.
func (b *batch) decide(ctx context.Context, lo, hi int) {
	b.startAtBias(lo, hi)
	linalg.Gemm(ctx, linalg.NoTrans, linalg.NoTrans, 1, b.model.coef.RowRange(lo, hi), b.inputs, 1, b.decisions)
}

// decidePairs sets b.decisions to the values of class a against the later classes [lo, hi).
func (b *batch) decidePairs(ctx context.Context, a, lo, hi int) {
	m, first := b.model, pairIndex(b.classes, a, lo)
	if m.ends == nil {
		b.decide(ctx, first, first+hi-lo)
		return
	}
	b.startAtBias(first, first+hi-lo)
	own, coef := b.inputs.RowRange(m.ends.Span(a)), m.coef.Data[m.packedAt(a, lo):]
	for i := range hi - lo {
		values := b.decisions.Row(i)
		from, to := m.ends.Span(lo + i)
		linalg.AddRows(values, coef[:own.Rows], own)
		linalg.AddRows(values, coef[own.Rows:], b.inputs.RowRange(from, to))
		coef = coef[own.Rows+to-from:]
	}
}

// play fills in b.scores and b.evidence from every pair's decisions.
func (b *batch) play(ctx context.Context, multi Multi) error {
	probes := b.inputs.Cols
	b.scores, b.evidence = b.scores.Reuse(b.classes, probes), b.evidence.Reuse(b.classes, probes)
	clear(b.scores.Data)
	linalg.Fill(b.evidence.Data, math.Inf(1))
	var ladder *ladder
	if multi == Elimination {
		ladder = newLadder(b.classes, probes)
	}
	// A few opponents stay in the cache while all the earlier classes meet them.
	// They are taken from the last, which is the order in which the ladder needs them.
	const opponents = 24
	for hi := b.classes; hi > 1 && ctx.Err() == nil; hi -= opponents {
		for a := range hi - 1 {
			lo := max(a+1, hi-opponents)
			b.decidePairs(ctx, a, lo, hi)
			b.vote(a, lo)
			if ladder != nil {
				ladder.climb(a, lo, b.decisions)
			}
		}
	}
	if ladder != nil {
		b.scores = ladder.rounds
	}
	return ctx.Err()
}

// vote gives a point to the winner of each decision between class a and the classes from lo on.
// It lowers the evidence of both sides to their own decision value.
func (b *batch) vote(a, lo int) {
	wins, least := b.scores.Row(a), b.evidence.Row(a)
	for i := range b.decisions.Rows {
		theirWins, theirLeast := b.scores.Row(lo+i), b.evidence.Row(lo+i)
		for p, lead := range b.decisions.Row(i) {
			won := float64(linalg.Count(lead > 0))
			wins[p] += won
			theirWins[p] += 1 - won
			if lead < least[p] {
				least[p] = lead
			}
			if 0-lead < theirLeast[p] {
				theirLeast[p] = 0 - lead
			}
		}
	}
}

// ladder follows each probe through the eliminations. The classes from low to high are still in.
type ladder struct {
	low, high []int
	rounds    linalg.Matrix // when each class left; L-1 for the winner
}

func newLadder(classes, probes int) *ladder {
	l := &ladder{make([]int, probes), slices.Repeat([]int{classes - 1}, probes), linalg.New(classes, probes)}
	linalg.Fill(l.rounds.Data, float64(classes-1))
	return l
}

// climb lets class a meet the last class that is still in, until it loses. The decisions are against the classes from lo on.
func (l *ladder) climb(a, lo int, decisions linalg.Matrix) {
	for p := range l.low {
		for l.low[p] == a && l.high[p] >= lo {
			round := float64(a + l.rounds.Rows - 1 - l.high[p])
			if decisions.At(l.high[p]-lo, p) > 0 {
				l.rounds.Set(l.high[p], p, round)
				l.high[p]--
			} else {
				l.rounds.Set(a, p, round)
				l.low[p]++
			}
		}
	}
}
