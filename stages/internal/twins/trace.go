package twins

import (
	"context"
	"image"
	"math"
	"slices"

	"example.com/runpipe/internal/group"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
)

// A Trace is enough of an image to know its copies by. Models store traces, so neither their layout nor their meaning may change.
type Trace struct {
	Person      uint64 // as in [Pictures]
	Fingerprint []byte
	// Detail has a lattice of fine detail for each of the fingerprint's thumbnails that is no digest. Its points
	// are too far apart to show a face. Each is a signed byte: the value's square root, where 127 stands for 1/2.
	Detail []byte
}

// tracePoints is the most points along an axis of a trace's lattice.
const tracePoints = 20

// TraceOf returns the trace of g, which has the given fingerprint.
func TraceOf(g stages.Gray, crop image.Rectangle, fingerprint []byte, person uint64) Trace {
	t := Trace{Person: person, Fingerprint: fingerprint}
	for i, view := range viewsOf(g, crop) {
		if t.thumbnail(i).isDigest() {
			continue
		}
		for _, v := range detailOf(view, view.Size, tracePoints).values.Data {
			root := math.Copysign(math.Sqrt(min(2*math.Abs(v), 1)), v)
			t.Detail = append(t.Detail, byte(int8(math.Round(127*root))))
		}
	}
	return t
}

func (t Trace) thumbnail(view int) *thumbnail {
	return (*thumbnail)(t.Fingerprint[view*thumbnailBytes:])
}

// detail returns the lattice of one view.
func (t Trace) detail(view int) lattice {
	l := emptyLattice(detailGrid(t.thumbnail(view).size(), tracePoints))
	stored := t.Detail
	if view > 0 {
		stored = stored[len(stored)-len(l.values.Data):]
	}
	for i := range l.values.Data {
		root := float64(int8(stored[i])) / 127
		l.values.Data[i] = root * math.Abs(root) / 2
	}
	return l
}

// Recognise reports, for each of the pictures, whether it is a copy of one that left a trace. The traces must have the pictures' crop.
func Recognise(ctx context.Context, traces []Trace, p Pictures) ([]bool, error) {
	// The search is of one list, in which the traces come first.
	known := len(traces)
	all := Pictures{
		Fingerprints: append(slice.Map(traces, func(t Trace) []byte { return t.Fingerprint }), p.Fingerprints...),
		People:       append(slice.Map(traces, func(t Trace) uint64 { return t.Person }), p.People...),
		Crop:         p.Crop,
		Read:         func(ctx context.Context, row int) (stages.Gray, error) { return p.Read(ctx, row-known) },
	}
	isCopy := make([]bool, len(p.Fingerprints))
	taskOf := func(set []int) task {
		cut, _ := slices.BinarySearch(set, known)
		return task{slice.Filter(set[cut:], func(row int) bool { return !isCopy[row-known] }), set[:cut]}
	}
	mark := func(matches []match) {
		for _, m := range matches {
			isCopy[m.query-known] = true
		}
	}
	for _, t := range slice.Map(all.equalDigests(), taskOf) {
		for _, row := range t.queries {
			isCopy[row-known] = len(t.others) > 0
		}
	}
	for view := range all.views() {
		sets, err := all.lookalikes(ctx, view)
		if err != nil {
			return nil, err
		}
		matches, err := (&judge{Pictures: all, traces: traces, view: view}).match(ctx, slice.Map(sets, taskOf))
		if err != nil {
			return nil, err
		}
		mark(matches)
	}
	// A picture whose label names none of the traces' people may show any of them.
	movable := all.movable()
	anybody := task{others: taskOf(movable).others}
	var tasks []task
	for _, t := range slice.Map(group.Items(movable, func(row int) uint64 { return all.People[row] }), taskOf) {
		if len(t.others) > 0 {
			tasks = append(tasks, t)
		} else {
			anybody.queries = append(anybody.queries, t.queries...)
		}
	}
	tasks = append(tasks, anybody)
	matches, err := (&judge{Pictures: all, traces: traces, moved: true}).matchIfCommon(ctx, tasks)
	mark(matches)
	return isCopy, err
}
