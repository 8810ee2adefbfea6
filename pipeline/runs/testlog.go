package runs

import (
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages/score"
)

// A textSet numbers paths and labels, so that millions of tests hold no strings. The empty text is number 0.
type textSet struct {
	all      []string
	numberOf map[string]int32
}

func newTextSet() *textSet { return &textSet{all: []string{""}, numberOf: map[string]int32{"": 0}} }

func (s *textSet) add(text string) int32 {
	number, seen := s.numberOf[text]
	if !seen {
		number, text = int32(len(s.all)), strings.Clone(text)
		s.numberOf[text] = number
		s.all = append(s.all, text)
	}
	return number
}

// A test is an image to identify, or a pair to verify. Its subject is that image or pair, which repeats may test again.
type test struct {
	first, second int32 // the paths; an image has no second
	truth         int32 // an image's label, or one of the constants below
}

const (
	stranger = -1 - iota
	impostor
	genuine
)

// name spells the subject of a test.
func (s *textSet) name(t test) string {
	if t.second == 0 {
		return s.all[t.first]
	}
	return s.all[t.first] + " & " + s.all[t.second]
}

// A testLog is what a run tested, and how each cell did. The cells of one split have the same tests, which are listed once.
type testLog struct {
	texts      *textSet
	withScores bool
	worstRank  int32 // an image counts as right if its person has this rank or a better one

	tests  []test
	folds  []int32    // by test
	groups []int32    // by test: the sample of the paired test that it belongs to; nil if each subject is its own
	people [][2]int32 // by test: the two people of a pair, if the file names them, and zeros for an image
	cells  map[Cell]*cellLog
}

// A splitLog is the stretch of a log's tests that belongs to one split.
type splitLog struct {
	start, end int
	room       int // for how many tests to allocate
	ofPairs    bool
	listedBy   *cellLog // the first of its cells in the file
}

// A cellLog has an element for each test of its split.
type cellLog struct {
	split  *splitLog
	copies int // how often the run has the cell: a grid may name one twice
	right  []bool
	scores []float64
}

// newTestLog returns an empty log with room for the tests of the finished results.
func newTestLog(results []Result, texts *textSet, withScores bool, worstRank int32) *testLog {
	const mostRoom = 1 << 24 // an older release's results.csv has no digest that vouches for its counts
	l := &testLog{texts: texts, withScores: withScores, worstRank: worstRank, cells: map[Cell]*cellLog{}}
	splits, room := map[string]*splitLog{}, 0
	for _, r := range withoutFailures(results) {
		if splits[r.Split] == nil {
			splits[r.Split] = &splitLog{room: min(r.Tested, mostRoom)}
			room = min(room+r.Tested, mostRoom)
		}
		if l.cells[r.Cell] == nil {
			l.cells[r.Cell] = &cellLog{split: splits[r.Split]}
		}
		l.cells[r.Cell].copies++
	}
	l.tests = make([]test, 0, room)
	l.folds = make([]int32, 0, room)
	return l
}

// extend reports whether the next n tests of a cell are new to the log, and if so counts them as its split's.
func (l *testLog) extend(c *cellLog, n int) (isNew bool) {
	s := c.split
	if s.listedBy == nil {
		s.start, s.end, s.listedBy = len(l.tests), len(l.tests), c
	}
	if c.right == nil {
		c.right = make([]bool, 0, s.room)
		if l.withScores {
			c.scores = make([]float64, 0, s.room)
		}
	}
	if s.listedBy != c || s.end != len(l.tests) {
		return false
	}
	s.end += n
	return true
}

// testsOf returns the tests of a cell, in the order of its elements.
func (l *testLog) testsOf(c *cellLog) []test { return l.tests[c.split.start:][:len(c.right)] }

// digest is the same for two cells, of any runs, that have the same tests with the same truths, in whatever order and folds.
func (l *testLog) digest(cell Cell) (sum uint64) {
	hashes := slice.Map(l.texts.all, xxh3.HashString)
	for _, t := range l.testsOf(l.cells[cell]) {
		truth := uint64(t.truth)
		if t.truth >= 0 {
			truth = hashes[t.truth]
		}
		sum += mix(hashes[t.first] + mix(hashes[t.second]+mix(truth)))
	}
	return sum
}

// mix is the finaliser of SplitMix64. Sums of its values tell sets apart.
func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// operatingPoint works out tar@RATE for a cell that was tested on pairs, or dir@RATE for one that was tested on strangers.
func (l *testLog) operatingPoint(cell Cell, m Metric) (value float64, known bool) {
	c := l.cells[cell]
	isSample := strings.HasPrefix(cell.Split, "allpairs") // its file has few of the pairs, which would give another figure
	if c == nil || isSample || !l.withScores || c.split.ofPairs != (m.point == "tar") {
		return 0, false
	}
	matches := score.Matches{People: []int{0}} // no interval is wanted, so all are one person's
	for i, t := range l.testsOf(c) {
		match := score.Match{Score: c.scores[i]}
		switch {
		case t.truth == impostor || t.truth == stranger:
			matches.Highest = append(matches.Highest, match)
		case t.truth == genuine || c.right[i]:
			matches.Genuine = append(matches.Genuine, match)
		default: // a known person counts only if named rightly
			matches.Genuine = append(matches.Genuine, score.Match{Score: math.Inf(-1)})
		}
	}
	matches.Impostors = int64(len(matches.Highest))
	rates := matches.Rates([]float64{m.rate})
	if len(rates) == 0 || len(matches.Genuine) == 0 {
		return 0, false
	}
	return rates[0].TrueAccept, true
}

// bySubject returns the places of the tests, less those of strangers, in the order of their first and then their second paths' numbers.
// It is a radix sort with two digits.
func (l *testLog) bySubject() []int32 {
	places := make([]int32, 0, len(l.tests))
	for place, t := range l.tests {
		if t.truth != stranger {
			places = append(places, int32(place))
		}
	}
	spare := make([]int32, len(places))
	sortByDigit(spare, places, len(l.texts.all), func(place int32) int32 { return l.tests[place].second })
	sortByDigit(places, spare, len(l.texts.all), func(place int32) int32 { return l.tests[place].first })
	return places
}

// sortByDigit is a stable counting sort of places into sorted. Every digit is less than base.
func sortByDigit(sorted, places []int32, base int, digit func(place int32) int32) {
	next := make([]int, base+1)
	for _, place := range places {
		next[digit(place)+1]++
	}
	for d := range base {
		next[d+1] += next[d]
	}
	for _, place := range places {
		d := digit(place)
		sorted[next[d]] = place
		next[d]++
	}
}

// A pairing is the logs of two runs, which share their texts.
type pairing struct {
	a, b           *testLog
	orderA, orderB []int32 // see [testLog.bySubject]
}

func newPairing(a, b *testLog) pairing { return pairing{a, b, a.bySubject(), b.bySubject()} }

// subjects gives the places of each subject's tests in both logs. One of the two lists may be empty.
func (p pairing) subjects() iter.Seq2[[]int32, []int32] {
	const none = 1<<64 - 1
	subjectAt := func(l *testLog, order []int32, i int) uint64 {
		if i == len(order) {
			return none
		}
		t := l.tests[order[i]]
		return uint64(t.first)<<32 | uint64(t.second)
	}
	return func(yield func(inA, inB []int32) bool) {
		i, j := 0, 0
		nextA, nextB := subjectAt(p.a, p.orderA, 0), subjectAt(p.b, p.orderB, 0)
		for subject := min(nextA, nextB); subject != none; subject = min(nextA, nextB) {
			firstA, firstB := i, j
			for nextA == subject {
				i++
				nextA = subjectAt(p.a, p.orderA, i)
			}
			for nextB == subject {
				j++
				nextB = subjectAt(p.b, p.orderB, j)
			}
			if !yield(p.orderA[firstA:i], p.orderB[firstB:j]) {
				return
			}
		}
	}
}

// A tally is one cell's tests of one subject.
type tally struct {
	tested, correct int
	folds           uint64 // a hash of the folds that tested it
	place           int32  // of one of the tests
}

// tally counts those of a subject's tests that are the cell's.
func (l *testLog) tally(c *cellLog, places []int32) (t tally) {
	for _, place := range places {
		i := int(place) - c.split.start
		if i < 0 || i >= len(c.right) {
			continue
		}
		t.tested++
		t.folds += mix(uint64(l.folds[place]) + 1)
		t.place = place
		if c.right[i] {
			t.correct++
		}
	}
	return t
}

// sortedNames spells the subjects of some tests, in order.
func (s *textSet) sortedNames(tests []test) []string {
	names := make([]string, len(tests))
	for i, t := range tests {
		names[i] = s.name(t)
	}
	slices.Sort(names)
	return names
}
