package score

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"

	"example.com/runpipe/stages"
)

var seedKey = stages.Key{Name: "seed", Help: "picks the shuffled order", Kind: stages.Int, Default: "1"}

func repeatsKey(byDefault string) stages.Key {
	return stages.Key{
		Name: "repeats", Help: "how many times to shuffle and split", Kind: stages.Int, Default: byDefault, Min: 1, Max: 10_000,
	}
}

// groups lists rows class by class.
type groups [][]int

// groupRows cuts rising rows where their class changes.
func groupRows(index *stages.Index, rows []int) groups {
	var g groups
	start := 0
	for i, row := range rows {
		if i+1 == len(rows) || index.Labels[rows[i+1]] != index.Labels[row] {
			g, start = append(g, rows[start:i+1]), i+1
		}
	}
	return g
}

func groupAll(index *stages.Index) groups { return groupRows(index, stages.Span(0, index.Len())) }

// smallerThan returns the classes that have fewer than n rows.
func (g groups) smallerThan(n int, index *stages.Index) []int {
	var classes []int
	for _, rows := range g {
		if len(rows) < n {
			classes = append(classes, index.Labels[rows[0]])
		}
	}
	return classes
}

// shuffled sorts each class by the SHA-256 of "<seed> <repeat> <class> <position>", all but the seed counted from 0.
func (g groups) shuffled(seed, repeat int) groups {
	shuffled := make(groups, len(g))
	for class, rows := range g {
		order := hashOrder(len(rows), fmt.Appendf(nil, "%d %d %d ", seed, repeat, class))
		for i, position := range order {
			order[i] = rows[position]
		}
		shuffled[class] = order
	}
	return shuffled
}

// hashOrder returns 0..n-1 sorted by the SHA-256 of prefix followed by the number.
// Unlike a random generator's, this order is a line of code in any language.
func hashOrder(n int, prefix []byte) []int {
	prefix = slices.Grow(prefix, len("9223372036854775807"))
	digests := make([][sha256.Size]byte, n)
	for i := range digests {
		digests[i] = sha256.Sum256(strconv.AppendInt(prefix, int64(i), 10))
	}
	order := stages.Span(0, n)
	slices.SortFunc(order, func(a, b int) int { return bytes.Compare(digests[a][:], digests[b][:]) })
	return order
}
