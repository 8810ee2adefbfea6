package score

import (
	"slices"

	"example.com/runpipe/internal/group"
	"example.com/runpipe/stages"
)

// To drop the pairs of bad files would flatter a method that fails on hard faces. So allpairs rejects them at every threshold,
// as it is done with listed pairs. They have no scores, and need only be counted.

// badRows returns the rows of [stages.Index.Whole] that are bad files.
func badRows(index *stages.Index) []int { return stages.Span(index.Len(), index.Whole().Len()) }

// withBad is [stages.Index.Whole] with the index's twins.
func withBad(index *stages.Index) *stages.Index {
	whole := *index.Whole()
	if index.Twins != nil {
		whole.Twins = append(slices.Clip(index.Twins), badRows(index)...)
	}
	return &whole
}

// markAbsent gives stand-ins to those of a fold's listed pairs that have a bad file.
func markAbsent(index *stages.Index, fold *stages.Fold) {
	standIn, paths := fold.Among[0], index.Whole().Paths
	for i, pair := range fold.Pairs {
		if first := min(pair.A, pair.B); first < index.Len() {
			standIn = first
		}
		if max(pair.A, pair.B) >= index.Len() {
			index.AbsentPairs = append(index.AbsentPairs, paths[pair.A], paths[pair.B])
			fold.Pairs[i] = stages.Pair{A: standIn, B: standIn, Same: pair.Same, Absent: int32(len(index.AbsentPairs) / 2)}
		}
	}
}

// addRejected adds to m those pairs of some rising rows that have a bad file, and of the genuine ones only one in stride.
// The bad files are the rows of whole from firstBad on. It returns how many genuine pairs there are.
func (m *Matches) addRejected(whole *stages.Index, rows []int, firstBad, stride int) (genuine int64) {
	rejected := func(rows []int) pairCounts {
		good, _ := slices.BinarySearch(rows, firstBad)
		if good == len(rows) {
			return pairCounts{}
		}
		all, scored := countPairs(whole, rows), countPairs(whole, rows[:good])
		return pairCounts{genuine: all.genuine - scored.genuine, impostors: all.impostors - scored.impostors}
	}
	all := rejected(rows)
	m.Impostors += all.impostors
	if all.genuine == 0 {
		return 0
	}
	m.rejected = append(m.rejected, make([]int, len(whole.Classes)-len(m.rejected))...)
	for _, own := range group.Items(rows, func(row int) int { return whole.Labels[row] }) {
		m.rejected[whole.Labels[own[0]]] += (int(rejected(own).genuine) + stride/2) / stride
	}
	return all.genuine
}
