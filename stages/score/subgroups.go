package score

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"example.com/runpipe/internal/group"
	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
)

// Subgroups returns each row's value under one use of --by: a column, COLUMN:bins=N, or several of those with commas between.
// A row that lacks a value in any of them has none.
func Subgroups(index *stages.Index, by string) ([]string, error) {
	if values := index.Column(by); values != nil { // whatever its name holds
		return values, nil
	}
	if first, rest, crossed := strings.Cut(by, ","); crossed {
		a, errA := Subgroups(index, strings.TrimSpace(first))
		b, errB := Subgroups(index, strings.TrimSpace(rest))
		if err := cmp.Or(errA, errB); err != nil {
			return nil, err
		}
		values := make([]string, len(a))
		for row := range values {
			if a[row] != "" && b[row] != "" {
				values[row] = a[row] + ", " + b[row]
			}
		}
		return values, nil
	}
	name, count, binned := strings.Cut(by, ":bins=")
	values, err := Column(index, name)
	if err != nil || !binned {
		return values, err
	}
	bins, err := strconv.Atoi(count)
	if err != nil || bins < 2 {
		return nil, fmt.Errorf("bins takes a whole number from 2 up, not %q", count)
	}
	return cutAtQuantiles(values, bins)
}

// cutAtQuantiles names each number's bin by the least and the greatest number in it. Equal numbers share a bin,
// and one that equals a quantile goes in the bin below.
func cutAtQuantiles(texts []string, bins int) ([]string, error) {
	numbers := slices.Repeat([]float64{math.NaN()}, len(texts))
	for row, text := range texts {
		number, err := strconv.ParseFloat(strings.TrimSpace(cmp.Or(text, "NaN")), 64)
		if err != nil {
			return nil, fmt.Errorf("only numbers can be cut into bins, and the column holds %q; leave out :bins", text)
		}
		numbers[row] = number
	}
	sorted := slice.Filter(numbers, func(x float64) bool { return !math.IsNaN(x) })
	slices.Sort(sorted)
	bins = min(bins, len(sorted))
	var tops []float64
	for bin := range bins {
		tops = append(tops, sorted[(bin+1)*(len(sorted)-1)/bins])
	}
	tops = slices.Compact(tops)
	var ends []float64 // of each bin in turn
	for _, top := range tops {
		ends = append(ends, sorted[0], top)
		next, _ := slices.BinarySearch(sorted, math.Nextafter(top, math.Inf(1)))
		sorted = sorted[next:]
	}
	spelled := spellApart(ends)
	names := make([]string, len(tops))
	for bin := range names {
		names[bin] = strings.Join(slices.Compact(spelled[2*bin:][:2]), " to ")
	}
	return slice.Map(numbers, func(x float64) string {
		if math.IsNaN(x) {
			return ""
		}
		bin, _ := slices.BinarySearch(tops, x)
		return names[bin]
	}), nil
}

// spellApart writes numbers with the fewest digits, from four up, that tell the different ones apart.
func spellApart(numbers []float64) []string {
	for digits := 4; ; digits++ {
		texts := slice.Map(numbers, func(x float64) string { return strconv.FormatFloat(x, 'g', digits, 64) })
		if len(slice.Distinct(texts)) >= len(slice.Distinct(numbers)) {
			return texts
		}
	}
}

// subgroupRates returns the rates of each value of a column, at the thresholds of s.Rates.
func (s *Summary) subgroupRates(values []string, outcomes []*Outcome) map[string][]Rate {
	rates := map[string][]Rate{}
	for _, whole := range group.Items(s.Rates, func(r Rate) string { return r.Kind }) {
		kind := whole[0].Kind
		parts := map[string]*Matches{}
		part := func(value string) *Matches {
			if parts[value] == nil {
				parts[value] = &Matches{Kind: kind, People: s.index.Labels}
			}
			return parts[value]
		}
		floor := linalg.Level(whole[0].Threshold)
		for f, fold := range s.folds {
			switch o := outcomes[f]; {
			case o == nil:
			case s.Pairs != nil:
				for i, pair := range fold.Pairs {
					part(valueOfPair(values, pair)).add(Match{o.Score[i], int32(pair.A), int32(pair.B)}, pair.Same, floor)
				}
			case kind == OfStrangers:
				for probe, row := range fold.Test {
					part(cmp.Or(values[row], noValue)).addDetection(row, o, probe, floor)
				}
			default:
				s.shareClaims(values, f, o, floor, part)
			}
		}
		for value, m := range parts {
			rates[value] = append(rates[value], m.RatesAt(whole)...)
		}
	}
	return rates
}

func valueOfPair(values []string, pair stages.Pair) string {
	if values[pair.A] != values[pair.B] {
		return mixedValues
	}
	return cmp.Or(values[pair.A], noValue)
}

// shareClaims gives each subgroup its pairs of one fold's tested images with its known people.
// A known person belongs to each subgroup that one of their enrolled images does.
func (s *Summary) shareClaims(values []string, f int, o *Outcome, floor scoreBits, part func(value string) *Matches) {
	type member struct {
		value string
		class int
	}
	isMember, members := map[member]bool{}, map[string]int{}
	for _, row := range s.folds[f].Enrolled() {
		if m := (member{values[row], s.index.Labels[row]}); !isMember[m] {
			isMember[m] = true
			members[m.value]++
		}
	}
	partOf := func(row int) *Matches { return part(cmp.Or(values[row], noValue)) }
	for _, row := range s.folds[f].Test {
		partOf(row).Impostors += int64(members[values[row]] - linalg.Count(isMember[member{values[row], s.index.Labels[row]}]))
	}
	var all Matches
	s.addClaims(&all, f, o, floor)
	for _, match := range all.Genuine {
		m := partOf(int(match.A))
		m.Genuine = append(m.Genuine, match)
	}
	for _, match := range all.Highest {
		if isMember[member{values[match.A], int(match.B)}] {
			m := partOf(int(match.A))
			m.Highest = append(m.Highest, match)
		}
	}
}

// Gap is how far apart the subgroups of one column lie at one operating point.
type Gap struct {
	Column string  `json:"column"`
	Kind   string  `json:"kind"`
	At     float64 `json:"at"`
	// Each is nil unless two subgroups have tests of that kind.
	FalseAccept *Extremes `json:"false_accept,omitempty"`
	FalseReject *Extremes `json:"false_reject,omitempty"`
}

// Extremes names the subgroups with the highest and the lowest of some error rate.
type Extremes struct {
	Worst string `json:"worst"`
	Best  string `json:"best"`
	// Ratio is the worst one's rate over the best one's. It is nil if the best made no error.
	Ratio *float64 `json:"ratio"`
}

// Gaps compares the subgroups of each column at each operating point. Pairs of mixed values, and images with none, are no subgroup.
func Gaps(all []Slice) (gaps []Gap) {
	all = slice.Filter(all, func(s Slice) bool { return s.Value != noValue && s.Value != mixedValues })
	for _, own := range group.Items(all, func(s Slice) string { return s.Column }) {
		for _, point := range own[0].Rates {
			gaps = append(gaps, Gap{
				Column: own[0].Column, Kind: point.Kind, At: point.At,
				FalseAccept: extremes(own, point, Rate.FalseAccepts), FalseReject: extremes(own, point, Rate.FalseRejects),
			})
		}
	}
	return gaps
}

func extremes(all []Slice, point Rate, errors func(Rate) *float64) *Extremes {
	rate := func(s Slice) *float64 { return errors(s.RateAt(point)) }
	all = slice.Filter(all, func(s Slice) bool { return rate(s) != nil })
	if len(all) < 2 {
		return nil
	}
	slices.SortStableFunc(all, func(a, b Slice) int { return cmp.Compare(*rate(b), *rate(a)) })
	worst, best := all[0], all[len(all)-1]
	e := &Extremes{Worst: worst.Value, Best: best.Value}
	if *rate(best) > 0 {
		e.Ratio = new(*rate(worst) / *rate(best))
	}
	return e
}

// RateAt returns the subgroup's rates at an operating point of the whole set. They count no tests if it has none.
func (s Slice) RateAt(point Rate) Rate {
	for _, r := range s.Rates {
		if r.Kind == point.Kind && r.At == point.At {
			return r
		}
	}
	return Rate{}
}

// Telling returns, for each kind, the operating point at which subgroups are best compared: the strictest
// that has a hundred false accepts to share among them, or else the loosest.
func Telling(rates []Rate) []Rate {
	return slice.Map(group.Items(rates, func(r Rate) string { return r.Kind }), func(own []Rate) Rate {
		const enough = 100
		telling := own[0]
		for _, r := range own {
			if Allowed(r.At, r.Impostors) >= enough {
				telling = r
			}
		}
		return telling
	})
}

// DescribeGap says in words how far apart the subgroups of a column lie at an operating point.
func DescribeGap(gaps []Gap, column string, point Rate) string {
	var sentences []string
	describe := func(name string, e *Extremes) {
		switch {
		case e == nil:
		case e.Ratio == nil:
			sentences = append(sentences, fmt.Sprintf("The best %s is 0 (%s), so it has no ratio.", name, e.Best))
		default:
			sentences = append(sentences, fmt.Sprintf("The worst %s (%s) is %.1f times the best (%s).", name, e.Worst, *e.Ratio, e.Best))
		}
	}
	falseAccept, falseReject := point.ErrorNames()
	for _, g := range gaps {
		if g.Column == column && g.Kind == point.Kind && g.At == point.At {
			describe(falseAccept, g.FalseAccept)
			describe(falseReject, g.FalseReject)
		}
	}
	return strings.Join(sentences, " ")
}
