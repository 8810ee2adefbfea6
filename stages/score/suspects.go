package score

import (
	"cmp"
	"context"
	"math"
	"slices"

	"example.com/runpipe/internal/group"
	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
)

// The kinds of [Suspect].
const (
	WrongLabel = "label"
	Alias      = "alias"
)

// Suspect is an image that seems to show another person than its label says, or two labels that seem to be one person.
//
// With rows of unit length, a person's direction is their rows' sum at unit length. An image's Score is its cosine with the
// nearest other person, less that with the rest of its own. Two labels' Score is the cosine of their directions.
type Suspect struct {
	Kind string
	// Row is the image or, for an alias, the first one with the label. Other is the first image of the other person.
	Row, Other int
	Score      float64
}

// FindSuspects looks among some rising rows, which have the given points. An image is suspect if its score is above 0.
// Two labels are, if theirs is nearer to an image's usual cosine with its own person than to that with the nearest other.
func FindSuspects(ctx context.Context, index *stages.Index, rows []int, points linalg.Points) (suspects []Suspect, err error) {
	people := group.By(rows, func(row int) int { return index.Labels[row] })
	unit := linalg.Points{Rows: points.Rows, Cols: points.Cols, Read: func(i int, dst []float64) error {
		err := points.Read(i, dst)
		normalise(dst)
		return err
	}}
	directions, withOwn, err := directionsOf(ctx, unit, people)
	if err != nil {
		return nil, err
	}
	screen, err := linalg.NewScreen(ctx, directions.Points(), stages.Span(1, len(people)+1))
	if err != nil {
		return nil, err
	}
	var judged, owners []int // an image that is its person's only one cannot be judged
	for person, places := range people {
		if len(places) > 1 {
			judged, owners = append(judged, places...), append(owners, slices.Repeat([]int{person}, len(places))...)
		}
	}
	images := linalg.Points{Rows: len(judged), Cols: unit.Cols, Read: func(i int, dst []float64) error { return unit.Read(judged[i], dst) }}
	others, withOther, err := nearestOthers(ctx, screen, images, owners)
	if err != nil {
		return nil, err
	}
	firstRow := func(person int) int { return rows[people[person][0]] }
	for i, place := range judged {
		if score := withOther[i] - withOwn[place]; score > 0 {
			suspects = append(suspects, Suspect{WrongLabel, rows[place], firstRow(others[i]), score})
		}
	}
	least := (median(slice.Pick(withOwn, judged)) + median(withOther)) / 2
	others, withOther, err = nearestOthers(ctx, screen, directions.Points(), stages.Span(0, len(people)))
	for person, other := range others {
		if isRepeat := other < person && others[other] == person; withOther[person] > least && !isRepeat {
			suspects = append(suspects, Suspect{Alias, firstRow(min(person, other)), firstRow(max(person, other)), withOther[person]})
		}
	}
	return suspects, err
}

// SortSuspects puts the wrong labels before the aliases, and within a kind the most suspect first.
func SortSuspects(suspects []Suspect) {
	slices.SortStableFunc(suspects, func(a, b Suspect) int { return cmp.Or(cmp.Compare(b.Kind, a.Kind), cmp.Compare(b.Score, a.Score)) })
}

// normalise scales a point to unit length, unless it is all zeros.
func normalise(point []float64) {
	if length := math.Sqrt(linalg.Dot(point, point)); length > 0 {
		linalg.Scale(point, 1/length)
	}
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// directionsOf returns each person's direction, and each point's cosine with the rest of its person's points.
func directionsOf(ctx context.Context, unit linalg.Points, people [][]int) (directions linalg.Matrix, withOwn []float64, err error) {
	directions, withOwn = linalg.New(len(people), unit.Cols), make([]float64, unit.Rows)
	err = parallel.ForWith(ctx, len(people), func() *linalg.Matrix { return new(linalg.Matrix) }, func(room *linalg.Matrix, p int) error {
		first, sum := people[p][0], directions.Row(p)
		own, err := unit.Range(ctx, first, first+len(people[p]), room)
		for i := range own.Rows {
			linalg.Axpy(1, own.Row(i), sum)
		}
		for i := range own.Rows {
			if point := own.Row(i); !slices.Equal(sum, point) {
				withOwn[first+i] = (linalg.Dot(point, sum) - linalg.Dot(point, point)) / math.Sqrt(linalg.SquaredDistance(sum, point))
			}
		}
		normalise(sum)
		return err
	})
	return directions, withOwn, err
}

// nearestOthers returns, for each probe, the nearest of the screen's people apart from its owner, and its cosine with them.
func nearestOthers(ctx context.Context, people *linalg.Screen, probes linalg.Points, owners []int) ([]int, []float64, error) {
	others, cosines := make([]int, probes.Rows), make([]float64, probes.Rows)
	query := linalg.Query{Probes: probes, HalfSquare: true, Truth: owners, RunnersUp: 1}
	return others, cosines, people.Nearest(ctx, query, func(first int, scores linalg.Matrix) error {
		for i := range scores.Rows {
			row := scores.Row(i)
			row[owners[first+i]] = math.Inf(-1)
			best := linalg.Highest(row)
			others[first+i], cosines[first+i] = linalg.FirstWithin(row, best, best), 1+best
		}
		return nil
	})
}

// Explained counts the false accepts that would be genuine pairs if the suspects were put right.
func Explained(index *stages.Index, suspects []Suspect, falseAccepts []Match) (explained int) {
	seems, aliases := slices.Clone(index.Labels), map[[2]int]bool{}
	for _, s := range suspects {
		label, other := index.Labels[s.Row], index.Labels[s.Other]
		if s.Kind == WrongLabel {
			seems[s.Row] = other
		} else {
			aliases[[2]int{label, other}] = true
		}
	}
	for _, m := range falseAccepts {
		a, b := seems[m.A], seems[m.B]
		explained += linalg.Count(a == b || aliases[[2]int{min(a, b), max(a, b)}])
	}
	return explained
}
