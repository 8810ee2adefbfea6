package score

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.com/runpipe/stages"
)

// withColumn adds a column whose value follows from the row.
func withColumn(index *stages.Index, name string, value func(row int) string) *stages.Index {
	values := make([]string, index.Len())
	for row := range values {
		values[row] = value(row)
	}
	index.Columns = append(index.Columns, stages.Column{Name: name, Values: values})
	return index
}

// clips makes people with the given numbers of clips, of four frames each, grouped by default.
func clips(t *testing.T, counts ...int) *stages.Index {
	t.Helper()
	for i := range counts {
		counts[i] *= 4
	}
	index := indexOf(counts...)
	for row := range index.Len() {
		index.Folders = append(index.Folders, fmt.Sprint("clip", row/4))
	}
	var err error
	if index.Groups, err = Groups(index, ""); err != nil {
		t.Fatal(err)
	}
	return index
}

func testedRows(folds []stages.Fold) (rows []int) {
	for _, fold := range folds {
		rows = append(rows, fold.Test...)
	}
	slices.Sort(rows)
	return rows
}

// leak describes a tested row that shares its key with a row that its fold learns from or enrols, if there is one.
func leak(folds []stages.Fold, keys []int) string {
	for f, fold := range folds {
		tested := slices.Clone(fold.Test)
		for _, pair := range fold.Pairs {
			tested = append(tested, pair.A, pair.B)
		}
		for _, row := range tested {
			for _, known := range slices.Concat(fold.Train, fold.Gallery) {
				if row == known || keys != nil && keys[row] == keys[known] {
					return fmt.Sprintf("fold %d tests row %d and knows row %d", f, row, known)
				}
			}
		}
	}
	return ""
}

func TestNoGroupOrTwinLiesOnBothSidesOfAnyFold(t *testing.T) {
	splits := []string{
		"kfold:n=3", "kfold:n=2:stable=true", "kfold:n=3:shuffle=false", "loo", "first:train=2", "random:train=2:repeats=2",
		"openset:n=3", "disjoint:n=2", "by:column=group",
	}
	made, datasets := map[string]int{}, 0
	rapid.Check(t, func(t *rapid.T) {
		datasets++
		index := indexOf(rapid.SliceOfN(rapid.IntRange(3, 8), 8, 10).Draw(t, "sizes")...)
		kind := rapid.SampledFrom([]string{"clips", "sessions", "none"}).Draw(t, "groups")
		withColumn(index, "group", func(row int) string {
			if kind != "clips" {
				return strconv.Itoa(rapid.IntRange(0, 3).Draw(t, "value"))
			}
			return fmt.Sprint(index.Labels[row], " ", row%3)
		})
		if kind != "none" {
			index.Groups, _ = Groups(index, "group")
		}
		for _, row := range slices.Sorted(slices.Values(rapid.SliceOfN(rapid.IntRange(1, index.Len()-1), 0, 6).Draw(t, "copies"))) {
			index.Twins[row] = index.Twins[max(0, row-rapid.IntRange(1, 9).Draw(t, "distance"))]
		}
		check := func(text string, p *Partition) {
			made[text]++
			folds := p.Folds
			for f, outer := range p.Folds {
				inner, _ := p.Inner(f, index, Options{})
				for _, fold := range inner {
					if slices.ContainsFunc(slices.Concat(fold.Train, fold.Gallery, fold.Test),
						func(row int) bool { return !slices.Contains(outer.Train, row) }) {
						t.Fatalf("%s: the inner fold %v leaves the training rows of %v", text, fold, outer)
					}
				}
				folds = slices.Concat(folds, inner)
			}
			if found := leak(folds, index.Groups) + leak(folds, index.Twins); found != "" {
				t.Fatalf("%s: %s", text, found)
			}
		}
		for _, text := range splits {
			if p, err := split(text, index, Options{}); err == nil {
				check(text, p)
			}
		}
		if open, strangers, err := StrangerSplits(index, Options{}); err == nil {
			check("strangers", open)
			check("strangers", strangers)
		}
	})
	for _, text := range append(splits, "strangers") {
		if made[text] < datasets/5 {
			t.Errorf("%s was refused on all but %d of %d datasets", text, made[text], datasets)
		}
	}
}

func TestShuffledSplitsStillTestTwins(t *testing.T) {
	originals, doubled := evenIndex(6, 5), evenIndex(6, 10)
	for row := range doubled.Twins {
		doubled.Twins[row] = row &^ 1
	}
	for _, text := range []string{"kfold", "kfold:stable=true", "loo", "openset"} {
		want := mustSplit(t, text, originals, Options{}).Folds
		for f := range want {
			for _, rows := range []*[]int{&want[f].Train, &want[f].Gallery, &want[f].Test} {
				var both []int
				for _, row := range *rows {
					both = append(both, 2*row, 2*row+1)
				}
				*rows = both
			}
		}
		same(t, text, mustSplit(t, text, doubled, Options{}).Folds, want)
		same(t, text+", keeping duplicates", mustSplit(t, text, doubled, Options{KeepDuplicates: true}).Folds,
			mustSplit(t, text, evenIndex(6, 10), Options{}).Folds)
	}

	mislabelled := evenIndex(4, 2)
	mislabelled.Twins[2], mislabelled.Twins[7] = 0, 0
	p := mustSplit(t, "kfold:n=2", mislabelled, Options{})
	same(t, "tested with twins under other labels", testedRows(p.Folds), stages.Span(0, 8))
}

func TestSubfoldersAreTheDefaultGroups(t *testing.T) {
	index, o := clips(t, 2, 1, 3), Options{DefaultGroups: true}
	for _, text := range []string{"kfold", "loo"} {
		p := mustSplit(t, text, index, o)
		same(t, text+" leaks", leak(p.Folds, index.Groups), "")
		same(t, text+" tests", testedRows(p.Folds), slices.Concat(stages.Span(0, 8), stages.Span(12, 24)))
		same(t, text+" note", p.Notes[len(p.Notes)-2], "too few groups to train on some and test the others, so never tested: p1")
	}
	same(t, "a clip each", clips(t, 1, 1, 1).Groups, nil)
	same(t, "few clips", DefaultSplit(clips(t, 2, 2)).String(), "kfold:n=4")

	whole := mustSplit(t, "first:train=2", index, o)
	same(t, "a number of images", whole.Folds[0].Train, []int{0, 1, 8, 9, 12, 13})
	same(t, "whole groups", whole.Folds[0].Test, slices.Concat(stages.Span(4, 8), stages.Span(16, 24)))
	same(t, "the rest of three clips", whole.Unscored, 6)
	if cut, err := (Patterns{Test: "/0$"}).Split(index, o); err != nil || !strings.Contains(strings.Join(cut.Notes, ""), "--group folder") {
		t.Errorf("no note says that a clip is cut: %v, %v", cut, err)
	}
	_, err := Patterns{Test: "/0$"}.Split(index, Options{})
	refused(t, err, "p0/0 is tested, but p0/1 of the same group")

	index.Groups, _ = Groups(index, "label")
	_, err = split("kfold:n=2", index, Options{})
	refused(t, err, "nobody has enough groups")
}

func TestIntervalsAndComparisonsCountGroups(t *testing.T) {
	figures := func(index *stages.Index, frames int) []float64 {
		folds := []stages.Fold{{Test: stages.Span(0, index.Len())}}
		a := ranked(index, folds, func(row int) int32 { return rankIf(row/frames < 8) })
		p, _ := Compare(a, ranked(index, folds, func(row int) int32 { return rankIf(row/frames < 5) }))
		return []float64{a.Accuracy, a.Low, a.High, p}
	}
	want, copies := figures(indexOf(5, 5), 1), indexOf(20, 20)
	same(t, "clips", figures(clips(t, 5, 5), 4), want)
	for row := range copies.Twins {
		copies.Twins[row] = row &^ 3
	}
	same(t, "copies", figures(copies, 4), want)
}

func TestInnerFoldsAreTheUsersOtherFolds(t *testing.T) {
	index := withColumn(evenIndex(2, 6), "fold", func(row int) string { return strconv.Itoa(row % 6 / 2) })
	same(t, "default", DefaultSplit(index).String(), "by:column=fold")
	inner, err := mustSplit(t, "by:column=fold", index, Options{}).Inner(1, index, Options{})
	first, last := []int{0, 1, 6, 7}, []int{4, 5, 10, 11}
	same(t, fmt.Sprint("inner ", err), inner, []stages.Fold{{Train: last, Test: first}, {Train: first, Test: last}})

	index = withColumn(evenIndex(6, 6), "fold", func(row int) string { return strconv.Itoa(row % 6 / 2) })
	open, _, err := StrangerSplits(index, Options{})
	if err != nil {
		t.Fatal(err)
	}
	twos := stages.Span(0, index.Len())
	for row := range twos {
		twos[row] /= 2
	}
	same(t, "the open set's leaks", leak(open.Folds, twos), "")
}

func TestStableFoldsIgnoreOtherPeople(t *testing.T) {
	foldsByPath := func(index *stages.Index) map[string]int {
		byPath := map[string]int{}
		for f, fold := range mustSplit(t, "kfold:stable=true", index, Options{}).Folds {
			for _, row := range fold.Test {
				byPath[index.Paths[row]] = f
			}
		}
		return byPath
	}
	all := indexOf(3, 7, 10, 4)
	rest := &stages.Index{Classes: all.Classes[1:], Paths: all.Paths[3:]}
	for _, class := range all.Labels[3:] {
		rest.Labels = append(rest.Labels, class-1)
	}
	before, after, sizes := foldsByPath(rest), foldsByPath(all), make([]int, 5)
	for path, f := range before {
		same(t, path, after[path], f)
		if strings.HasPrefix(path, "p2/") {
			sizes[f]++
		}
	}
	same(t, "ten images in five folds", sizes, []int{2, 2, 2, 2, 2})
}

func TestGalleries(t *testing.T) {
	index := evenIndex(7, 3)
	want := stages.Fold{Train: stages.Span(0, 12), Gallery: []int{12, 15}, Test: []int{13, 14, 16, 17, 19, 20}}
	p, err := Patterns{Train: "p[0-3]", Gallery: "p[45]/0", Test: "p[4-6]/[12]"}.Split(index, Options{})
	if err != nil {
		t.Fatal(err)
	}
	same(t, "fold", p.Folds, []stages.Fold{want})
	same(t, "note", p.Notes[1:], []string{
		"The split learns from 4 people, enrols 2 from 2 images, and tests 6 probes.", "not in the gallery, so tested as strangers: p6",
	})

	inner, err := p.Inner(0, index, Options{})
	same(t, fmt.Sprint("inner folds ", err), len(inner), 2)
	for _, fold := range inner {
		same(t, "inner sizes", []int{len(fold.Train), len(fold.Gallery), len(fold.Test)}, []int{6, 2, 4})
	}
	same(t, "inner people", leak([]stages.Fold{{Train: inner[0].Train, Test: inner[0].Test}}, index.Labels), "")

	if p, err = (Patterns{Gallery: "p[45]/0", Test: "p[4-6]/[12]"}).Split(index, Options{}); err != nil {
		t.Fatal(err)
	}
	same(t, "a gallery alone", p.Folds, []stages.Fold{{Train: want.Gallery, Test: want.Test}})

	uneven := indexOf(3, 1, 4, 2, 5, 3, 3, 2, 1)
	var known []int
	for _, fold := range mustSplit(t, "disjoint:n=3:gallery=2", uneven, Options{}).Folds {
		known = slices.Concat(known, fold.Gallery, fold.Test)
		same(t, "learned from", leak([]stages.Fold{{Train: fold.Train, Test: fold.Gallery}}, uneven.Labels), "")
		same(t, "rows in use", len(fold.Train)+len(fold.Gallery)+len(fold.Test), uneven.Len())
	}
	slices.Sort(known)
	same(t, "enrolled or tested once", known, stages.Span(0, uneven.Len()))
}

func TestSlicesOfImages(t *testing.T) {
	index := withColumn(evenIndex(2, 4), "light", func(row int) string { return []string{"", "bright", "dark", "dark"}[row%4] })
	folds := mustSplit(t, "first:train=1", index, Options{}).Folds
	outcomes := tallyAll(index, folds, func(row, class int) float64 {
		if (index.Labels[row] == class) != (row == 2) { // row 2 is taken for the other person
			return float64(10 + row)
		}
		return float64(row)
	})
	s := Summarize(index, folds, outcomes)
	var got []string
	cut, _ := s.Slices(index.Columns[:1], outcomes, nil)
	for _, x := range cut {
		got = append(got, fmt.Sprintf("%s %d/%d %.2f %.2f %.2f", x.Value, x.Correct, x.Tested, x.Low, *x.FalseAccept, *x.FalseReject))
	}
	same(t, "slices", got, []string{"dark 3/4 0.30 0.25 0.25", "bright 2/2 0.34 0.00 0.00"})
}

func TestGuessing(t *testing.T) {
	index := indexOf(6, 4)
	for right, want := range map[int]bool{6: false, 7: true} {
		s := ranked(index, []stages.Fold{{Test: stages.Span(0, 10)}}, func(row int) int32 { return rankIf(row < right) })
		same(t, fmt.Sprint(right, " right"), s.BeatsGuessing(), want)
	}
}
