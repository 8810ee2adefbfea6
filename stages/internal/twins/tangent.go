package twins

import (
	"cmp"
	"context"
	"math"
	"slices"

	"example.com/runpipe/internal/linalg"
)

// This file ranks images by tangent distance (Simard and others, 1993): how far one thumbnail lies from
// the plane that the small affine warps of another span. That is linear, so many pairs take one matrix product.

// blocks are the first cells of the 2x2 blocks that stand for a thumbnail. They lie
// like one colour of a chessboard, in a disc that the corners of a turned image do not reach.
var blocks = func() (firsts []int) {
	const middle, radius = side/2 - 1, 6
	for i := range cells {
		if x, y := i%side-middle, i/side-middle; (x+y)%2 == 0 && x*x+y*y <= radius*radius {
			firsts = append(firsts, i)
		}
	}
	return firsts
}()

func (t *thumbnail) block(i int) int {
	return int(t[i]) + int(t[i+1]) + int(t[i+side]) + int(t[i+side+1])
}

// unitBlocks writes t's blocks, with a mean of 0 and a length of 1.
func (t *thumbnail) unitBlocks(dst []float64) {
	var sum, squares int
	for k, i := range blocks {
		v := t.block(i)
		dst[k] = float64(v)
		sum += v
		squares += v * v
	}
	mean := float64(sum) / float64(len(blocks))
	scale := 1 / math.Sqrt(float64(squares)-float64(sum)*mean+1)
	for k, v := range dst {
		dst[k] = (v - mean) * scale
	}
}

// tangents counts the directions of a thumbnail's plane: its gain, and the six numbers of a [warp].
const tangents = 7

// tangentBasis writes an orthonormal basis of t's plane, as the rows of dst.
func (t *thumbnail) tangentBasis(dst linalg.Matrix) {
	terms := linalg.New(1+tangents, len(blocks))
	for k, i := range blocks {
		x, y := float64(i%side), float64(i/side)
		across, down := float64(t.block(i+1)-t.block(i-1)), float64(t.block(i+side)-t.block(i-side))
		for row, v := range [...]float64{1, float64(t.block(i)), across, down, across * x, across * y, down * x, down * y} {
			terms.Set(row, k, v)
		}
	}
	orthogonalise(terms)
	for row := range tangents {
		direction := terms.Row(1 + row)
		copy(dst.Row(row), direction)
		linalg.Scale(dst.Row(row), 1/math.Sqrt(linalg.Dot(direction, direction)+1e-9))
	}
}

// A candidate is two rows that may be copies.
type candidate struct {
	query, other int
	flipped      bool
	distance     float64 // the share of the other's variance that lies off the query's plane
}

// closest returns, for each query, the few of the other rows that lie nearest to it, the nearest first.
func closest(ctx context.Context, thumbnailOf func(row int) *thumbnail, queries, others []int, few int) [][]candidate {
	const queriesAtOnce, othersAtOnce, planes = 16, 256, 2 * tangents // a query has a plane as it stands, and one flipped
	units := linalg.New(len(others), len(blocks))
	for i, row := range others {
		thumbnailOf(row).unitBlocks(units.Row(i))
	}
	var all [][]candidate
	var bases, along linalg.Matrix
	for some := range slices.Chunk(queries, queriesAtOnce) {
		bases = bases.Reuse(len(some)*planes, len(blocks))
		for q, row := range some {
			flipped := thumbnailOf(row).flipped()
			thumbnailOf(row).tangentBasis(bases.RowRange(q*planes, q*planes+tangents))
			flipped.tangentBasis(bases.RowRange(q*planes+tangents, (q+1)*planes))
		}
		best := make([][]candidate, len(some))
		for lo := 0; lo < len(others) && ctx.Err() == nil; lo += othersAtOnce {
			hi := min(lo+othersAtOnce, len(others))
			along = along.Reuse(hi-lo, bases.Rows)
			linalg.MulABt(ctx, along, units.RowRange(lo, hi), bases)
			for i, other := range others[lo:hi] {
				for q, query := range some {
					parts := along.Row(i)[q*planes:]
					plain, flipped := squaredLength(parts), squaredLength(parts[tangents:])
					distance := 1 - max(plain, flipped)
					if other != query && (len(best[q]) < few || distance < best[q][few-1].distance) {
						best[q] = append(best[q][:min(len(best[q]), few-1)], candidate{query, other, flipped > plain, distance})
						slices.SortStableFunc(best[q], byDistance)
					}
				}
			}
		}
		all = append(all, best...)
	}
	return all
}

func squaredLength(v []float64) float64 {
	v = v[:tangents]
	return v[0]*v[0] + v[1]*v[1] + v[2]*v[2] + v[3]*v[3] + v[4]*v[4] + v[5]*v[5] + v[6]*v[6]
}

func byDistance(a, b candidate) int { return cmp.Compare(a.distance, b.distance) }
