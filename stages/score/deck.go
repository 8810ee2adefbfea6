package score

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"

	"example.com/runpipe/internal/group"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
)

var seedKey = stages.Key{Name: "seed", Help: "picks the shuffled order", Kind: stages.Int, Default: "1"}

func repeatsKey(byDefault string) stages.Key {
	return stages.Key{
		Name: "repeats", Help: "how many times to shuffle and split", Kind: stages.Int, Default: byDefault, Min: 1, Max: 10_000,
	}
}

// A deck is some rows of a dataset, ready to be dealt to the sides of folds.
//
// What is dealt is a bundle: rows that must stay on one side, because they are twins or share a group.
// Without twins and groups, every row is a bundle of its own. A bundle is named by its first row in the dataset.
type deck struct {
	index    *stages.Index
	rows     []int // rising
	bundleOf []int // by row
	// people has a list for each person among the rows. It holds the person's leaders: their first row in each bundle.
	people [][]int
	// followers gives, by leader, the person's other rows in the bundle.
	followers map[int][]int
	// drawSeed starts the text by whose hash a bundle's own rows are shuffled. It is empty if the deck is in the files' order.
	drawSeed string
	// shared says, by bundle, whether it holds several people, as a session does.
	shared  []bool
	bundles int
}

func wholeDeck(index *stages.Index) *deck { return newDeck(index, stages.Span(0, index.Len())) }

func newDeck(index *stages.Index, rows []int) *deck {
	n := index.Len()
	d := &deck{index: index, rows: rows, bundleOf: bundle(index), followers: map[int][]int{}, shared: make([]bool, n)}
	leaders := slices.Repeat([]int{-1}, n) // by bundle: its first row of the latest person who has one
	for i, row := range rows {
		if i == 0 || index.Labels[row] != index.Labels[rows[i-1]] {
			d.people = append(d.people, nil)
		}
		bundle, person := d.bundleOf[row], &d.people[len(d.people)-1]
		leader := leaders[bundle]
		if leader >= 0 && index.Labels[leader] == index.Labels[row] {
			d.followers[leader] = append(d.followers[leader], row)
			continue
		}
		if leader >= 0 {
			d.shared[bundle] = true
		} else {
			d.bundles++
		}
		leaders[bundle] = row
		*person = append(*person, row)
	}
	return d
}

// bundle gives each row the first row of its bundle.
//
// Twins tie their groups together if both groups are single images, or if both hold one and the same person.
// Otherwise one blank frame could tie all the clips into one, or one copy two whole sessions.
// Twins that are not tied may land on both sides of a fold, and are then left unscored.
func bundle(index *stages.Index) []int {
	groups := index.Groups
	if groups == nil {
		groups = stages.Span(0, index.Len())
	}
	if index.Twins == nil {
		return groups
	}
	several, mixed := make([]bool, len(groups)), make([]bool, len(groups)) // by group: whether it has several images, or people
	for row, first := range groups {
		several[first] = several[first] || row != first
		mixed[first] = mixed[first] || index.Labels[row] != index.Labels[first]
	}
	forest := group.Forest(slices.Clone(groups))
	for row, twin := range index.Twins {
		a, b := groups[row], groups[twin]
		if !several[a] && !several[b] || !mixed[a] && !mixed[b] && index.Labels[a] == index.Labels[b] {
			forest.Join(a, b)
		}
	}
	return forest.Firsts()
}

// members returns a leader, and then the person's other rows in its bundle.
func (d *deck) members(leader int) []int { return append([]int{leader}, d.followers[leader]...) }

// inDrawnOrder sorts the members of a group by the SHA-256 of "<seed> <repeat> <position>", if the deck was shuffled.
// Mere copies keep their order, since any of them is as good as another.
func (d *deck) inDrawnOrder(members []int) []int {
	if d.drawSeed == "" || d.index.Groups == nil {
		return members
	}
	return slice.Pick(members, hashOrder(len(members), []byte(d.drawSeed)))
}

// unit is what a message calls the deck's bundles.
func (d *deck) unit() string {
	switch {
	case d.index.Groups != nil:
		return "groups"
	case d.bundles < len(d.rows):
		return "different pictures"
	}
	return "images"
}

// classOf returns the class of one of the deck's people.
func (d *deck) classOf(person []int) int { return d.index.Labels[person[0]] }

// smallerThan returns the classes that have fewer than n bundles.
func (d *deck) smallerThan(n int) []int {
	var classes []int
	for _, person := range d.people {
		if len(person) < n {
			classes = append(classes, d.classOf(person))
		}
	}
	return classes
}

// shuffled sorts each person's bundles by the SHA-256 of "<seed> <repeat> <class> <position>", all but the seed counted from 0.
func (d *deck) shuffled(seed, repeat int) *deck {
	drawSeed := fmt.Sprintf("%d %d ", seed, repeat)
	sorted := d.sortedByHash(func(place int) []byte { return fmt.Appendf(nil, "%s%d ", drawSeed, place) })
	sorted.drawSeed = drawSeed
	return sorted
}

// sortedByHash puts each person's bundles in the [hashOrder] of a prefix, which it gets from the person's place in the deck.
func (d *deck) sortedByHash(prefix func(place int) []byte) *deck {
	sorted := *d
	sorted.people = make([][]int, len(d.people))
	for place, rows := range d.people {
		order := hashOrder(len(rows), prefix(place))
		for i, position := range order {
			order[i] = rows[position]
		}
		sorted.people[place] = order
	}
	return &sorted
}

// ring returns the places of n people, in the order of the SHA-256 of "<seed> <repeat> <class>".
func ring(n, seed, repeat int) []int { return hashOrder(n, fmt.Appendf(nil, "%d %d ", seed, repeat)) }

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
