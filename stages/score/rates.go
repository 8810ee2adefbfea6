package score

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/slice"
)

// The kinds of [Rate]. The field calls the two error rates FMR and FNMR for pairs, and FPIR and FNIR for strangers.
const (
	OfPairs     = "pairs"
	OfStrangers = "strangers"
)

// Rate is an operating point. Of N impostor scores, with k = floor(At N), its threshold is the (k+1)th highest,
// and the scores above that are accepted. A subgroup's rates are taken at the threshold of the whole set.
type Rate struct {
	Kind      string  `json:"kind"`
	At        float64 `json:"at"`
	Threshold float64 `json:"threshold"`
	// FalseAccept is the share of the Impostors that is accepted, and TrueAccept that of the Genuine. Each is 0 if there are none.
	FalseAccept float64 `json:"false_accept"`
	TrueAccept  float64 `json:"true_accept"`
	// Low and High bound a 95% interval for TrueAccept at this threshold. It takes only different people to be independent.
	Low       float64 `json:"low"`
	High      float64 `json:"high"`
	Genuine   int64   `json:"genuine"`
	Impostors int64   `json:"impostors"`
}

// Metric returns the name under which runs are compared at this point, such as tar@1e-4 or dir@0.01.
func (r Rate) Metric() string {
	if r.Kind == OfStrangers {
		return "dir@" + FormatRate(r.At)
	}
	return "tar@" + FormatRate(r.At)
}

// ErrorNames returns what the field calls the rates of false accepts and of false rejects.
func (r Rate) ErrorNames() (falseAccept, falseReject string) {
	if r.Kind == OfStrangers {
		return "FPIR", "FNIR"
	}
	return "FMR", "FNMR"
}

// FalseAccepts returns the share of the impostors that is accepted, or nil if there are none.
func (r Rate) FalseAccepts() *float64 {
	if r.Impostors == 0 {
		return nil
	}
	return &r.FalseAccept
}

// FalseRejects returns the share of the genuine tests that is not accepted, or nil if there are none.
func (r Rate) FalseRejects() *float64 {
	if r.Genuine == 0 {
		return nil
	}
	return new(math.Round((1-r.TrueAccept)*float64(r.Genuine)) / float64(r.Genuine))
}

// FormatRate spells a rate of false accepts as people do: 0.01, and 1e-3 from there down.
func FormatRate(at float64) string {
	if at >= 0.01 {
		return strconv.FormatFloat(at, 'f', -1, 64)
	}
	return strings.Replace(strconv.FormatFloat(at, 'e', -1, 64), "e-0", "e-", 1)
}

// ParseRates reads lists of rates such as "1e-3,1e-6". It returns each rate once, with the loosest first.
func ParseRates(lists ...string) (rates []float64, err error) {
	for _, list := range lists {
		for text := range strings.SplitSeq(list, ",") {
			rate, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
			if err != nil || !(rate > 0 && rate < 1) {
				return nil, fmt.Errorf("takes shares between 0 and 1, such as 0.01 for 1%% or 1e-3,1e-6, not %q", text)
			}
			rates = append(rates, rate)
		}
	}
	slices.SortFunc(rates, func(a, b float64) int { return cmp.Compare(b, a) })
	return slices.Compact(rates), nil
}

// minFalseAccepts is how many false accepts a rate must allow before it is reported unasked. By the rule of three,
// with fewer than 3/rate impostors even accepting none of them would not show that the rate is met.
const minFalseAccepts = 3

// DefaultRates returns each power of ten that so many impostors support, with the loosest first.
func DefaultRates(impostors int64) (rates []float64) {
	for power := -1; Allowed(math.Pow10(power), impostors) >= minFalseAccepts; power-- {
		rates = append(rates, math.Pow10(power))
	}
	return rates
}

// slack is added to a rate times a count before it is rounded down, since 0.29 * 100 falls just short of 29.
const slack = 1e-9

// Allowed returns how many of so many impostors a rate lets through. The threshold takes one score more than that.
func Allowed(rate float64, impostors int64) int64 {
	const rounding = 1e-15
	return min(int64(rate*float64(impostors)*(1+rounding)+slack), impostors-1)
}

// Match is the score of a pair of rows.
type Match struct {
	Score float64
	A, B  int32
}

// Matches is what operating points are worked out from. The lists may be in any order.
type Matches struct {
	Kind string
	// People gives each row's person, as a number from 0. A genuine match belongs to the person of its row A.
	People  []int
	Genuine []Match
	// Highest holds the impostors with the highest scores, out of so many in all. None that it lacks is higher than one that it has.
	Highest   []Match
	Impostors int64

	rejected []int // by person: further genuine pairs, which no threshold accepts
}

// Rates returns the operating points at some rates, of which the loosest comes first.
// It leaves out a rate that lets no impostor through, since so few say nothing of it, and one whose threshold lies below m.Highest.
func (m *Matches) Rates(at []float64) []Rate {
	var rates []Rate
	levels, highest := slice.Map(m.Highest, func(match Match) scoreBits { return linalg.Level(match.Score) }), m.Highest
	top := wholeBand(nil, scoreSet{levels: levels})
	for _, rate := range at {
		k := Allowed(rate, m.Impostors)
		if k < 1 || k >= int64(len(m.Highest)) {
			continue
		}
		above := top.narrowTo(k)
		var tied []float64 // the scores that differ only beyond a level's digits
		reaching := make([]Match, 0, len(top.all.levels))
		for _, match := range highest {
			level := linalg.Level(match.Score)
			if level == top.low {
				tied = append(tied, match.Score)
			}
			if level >= top.low {
				reaching = append(reaching, match)
			}
		}
		slices.Sort(tied)
		highest = reaching
		rates = append(rates, Rate{Kind: m.Kind, At: rate, Threshold: tied[len(tied)-1-int(k-above)]})
		rates[len(rates)-1].countImpostors(highest, m.Impostors)
	}
	m.countGenuine(rates)
	return rates
}

// RatesAt returns what the thresholds of a whole set make of m, which holds one of its subgroups.
func (m *Matches) RatesAt(whole []Rate) []Rate {
	rates := slice.Filter(whole, func(r Rate) bool { return r.Kind == m.Kind })
	for i := range rates {
		rates[i].countImpostors(m.Highest, m.Impostors)
	}
	m.countGenuine(rates)
	return rates
}

func (r *Rate) countImpostors(highest []Match, impostors int64) {
	accepted := 0
	for _, match := range highest {
		accepted += linalg.Count(match.Score > r.Threshold)
	}
	r.Impostors, r.FalseAccept = impostors, float64(accepted)/float64(max(impostors, 1))
}

// countGenuine fills in the true accepts of rates that have their thresholds.
func (m *Matches) countGenuine(rates []Rate) {
	people := len(m.rejected)
	for _, match := range m.Genuine {
		people = max(people, m.People[match.A]+1)
	}
	byPerson := make([]ratio, people)
	for i := range rates {
		r := &rates[i]
		clear(byPerson)
		for person, pairs := range m.rejected {
			byPerson[person].of = pairs
		}
		for _, match := range m.Genuine {
			byPerson[m.People[match.A]].add(match.Score > r.Threshold)
		}
		r.Threshold = max(r.Threshold, -math.MaxFloat64) // JSON has no infinity, and this accepts the same scores
		r.Genuine = int64(total(byPerson).of)
		r.TrueAccept, r.Low, r.High = sampling{}.estimate(byPerson, int(r.Genuine))
	}
}

// narrowTo raises the bottom of b to the level of its (k+1)th highest impostor, and returns how many impostors lie above that level.
// It is quickselect, with each cut taken from a sample so that it falls near the place that is sought.
func (b *band) narrowTo(k int64) (above int64) {
	rest := *b
	genuineBelow, allBelow := 0, 0
	for rest.low < rest.high {
		var sample [31]scoreBits
		levels := rest.all.levels
		for i := range sample {
			sample[i] = levels[i*len(levels)/len(sample)]
		}
		slices.Sort(sample[:])
		place := (k - above + int64(len(rest.genuine.levels))) * int64(len(sample)) / int64(len(levels))
		lower, upper := rest.cut(max(sample[max(0, len(sample)-2-int(place))], rest.low+1))
		if len(lower.all.levels) == 0 && upper.low < upper.high { // the cut was the least score, so that level is set apart
			lower, upper = upper.cut(upper.low + 1)
		}
		if impostors := countScores(upper.genuine.levels, upper.all).impostors; above+impostors <= k {
			above += impostors
			rest = lower
			continue
		}
		genuineBelow += len(lower.genuine.levels)
		allBelow += len(lower.all.levels)
		rest = upper
	}
	b.low, b.genuine.levels, b.all.levels = rest.low, b.genuine.levels[genuineBelow:], b.all.levels[allBelow:]
	return above
}
