package score

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"example.com/runpipe/stages"
)

// reference is testdata/reference.json, which make_reference.py writes.
type reference struct {
	Splits []struct {
		Sizes []int
		Spec  string
		Tests [][]int
	}
	Figures []struct {
		Classes, Each, Levels, Correct     int
		Noise, Low, High, EER, TAR1, TAR01 float64
	}
	McNemar []struct {
		A, B int
		P    float64
	}
}

func readReference(t *testing.T) (r reference) {
	data, err := os.ReadFile("testdata/reference.json")
	if err == nil {
		err = json.Unmarshal(data, &r)
	}
	if err != nil || len(r.Splits) == 0 || len(r.Figures) == 0 || len(r.McNemar) == 0 {
		t.Fatal("no reference:", err)
	}
	return r
}

// indexOf makes the classes p0, p1... with images p0/0, p0/1...
func indexOf(sizes ...int) *stages.Index {
	index := new(stages.Index)
	for class, size := range sizes {
		index.Classes = append(index.Classes, fmt.Sprint("p", class))
		for i := range size {
			index.Paths, index.Labels = append(index.Paths, fmt.Sprintf("p%d/%d", class, i)), append(index.Labels, class)
		}
	}
	index.Twins = stages.Span(0, index.Len())
	return index
}

func split(text string, index *stages.Index, o Options) (*Partition, error) {
	specs, err := Parse(text)
	if err != nil {
		return nil, err
	}
	return Split(specs[0], index, o)
}

func mustSplit(t testing.TB, text string, index *stages.Index, o Options) *Partition {
	t.Helper()
	p, err := split(text, index, o)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.EquateApprox(0, 1e-9)); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func refused(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one with %q", err, want)
	}
}

func listed(rows ...string) Options {
	var o Options
	for i, row := range rows {
		cells := strings.Split(row, ",")
		o.Listed = append(o.Listed, stages.Listed{Path: cells[0], Role: cells[1], Fold: cells[2], Line: i + 2})
	}
	return o
}

func TestSplitsMatchScikitLearn(t *testing.T) {
	for _, c := range readReference(t).Splits {
		index := indexOf(c.Sizes...)
		var want []stages.Fold
		for _, test := range c.Tests {
			train := slices.DeleteFunc(stages.Span(0, index.Len()), func(row int) bool { return slices.Contains(test, row) })
			want = append(want, stages.Fold{Train: train, Test: test})
		}
		same(t, fmt.Sprint(c.Spec, c.Sizes), mustSplit(t, c.Spec, index, Options{}).Folds, want)
	}
}

func TestSmallClassesAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"kfold":         "fewer images than the 5 folds, so tested in only some of them: p1",
		"first:train=3": "no images beyond the 3 that train, so trained on but never tested: p1",
	} {
		same(t, text, mustSplit(t, text, indexOf(6, 3, 5), Options{}).Notes, []string{want})
	}
}

func TestSplitRefusals(t *testing.T) {
	for _, c := range []struct {
		text, want string
		index      *stages.Index
		o          Options
	}{
		{"kfold:n=2", "absent from training: p1, p3;", indexOf(4, 1, 4, 1), Options{}},
		{"kfold:n=9", "8 images cannot fill 9 folds", indexOf(4, 4), Options{}},
		{"first:train=4", "nothing is left to test", indexOf(4, 3), Options{}},
		{"loo", "too many for 20000 images", indexOf(10_000, 10_000), Options{}},
		{"folders", "use --split kfold", indexOf(2, 2), Options{}},
		{"openset", "three people or more", indexOf(5, 5), Options{}},
		{"openset:n=2", "only strangers", indexOf(1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1), Options{}},
		{"file:path=f", "no folds or roles", indexOf(2, 2), listed()},
		{"file:path=f", `line 3: the dataset has no image "x"`, indexOf(2, 2), listed("p0/0,,1", "x,,2")},
		{"file:path=f", "line 3: p0/0 is in folds 1 and 2", indexOf(2, 2), listed("p0/0,,1", "p0/0,,2")},
		{"file:path=f", "line 3: p0/0 is on both sides", indexOf(2, 2), listed("p0/0,train,", "p0/0,test,")},
		{"file:path=f", "line 3: p0/1 has no fold", indexOf(2, 2), listed("p0/0,,1", "p0/1,,")},
		{"file:path=f", `is "val"`, indexOf(2, 2), listed("p0/0,val,")},
		{"file:path=f", "none trains", indexOf(2, 2), listed("p0/0,,1", "p1/0,,1")},
		{"file:path=f", "fewer than two people", indexOf(2, 2), listed("p0/0,train,", "p0/1,test,")},
	} {
		_, err := split(c.text, c.index, c.o)
		refused(t, err, c.want)
	}
}

func TestGivenSplits(t *testing.T) {
	index := indexOf(3, 2)
	want := []stages.Fold{{Train: []int{0, 3}, Test: []int{1, 4}}}
	index.Roles = []stages.Role{stages.Train, stages.Test, stages.NoRole, stages.Train, stages.Test}
	same(t, "folders", mustSplit(t, "folders", index, Options{}).Folds, want)

	o := listed("p1/1,Test,", `.\p0\0,TRAIN,`, "p0/1,test,", "p1/0,train,", "gone,test,")
	o.LeftOut = []string{"gone"}
	same(t, "roles", mustSplit(t, "file:path=f", index, o).Folds, want)

	byFold := mustSplit(t, "file:path=f", index, listed("p0/0,,10", "p0/1,,9", "p1/0,,10", "p1/1,,9"))
	same(t, "folds", byFold.Folds, []stages.Fold{want[0], {Train: want[0].Test, Test: want[0].Train}})

	predefined := listed("p0/0,,-1", "p0/1,,0", "p1/0,,-1", "p1/1,,0")
	same(t, "fold -1", mustSplit(t, "file:path=f", index, predefined).Folds, want)

	p, err := ByPattern("/0", "/1", index, Options{})
	if err != nil {
		t.Fatal(err)
	}
	same(t, "patterns", p, &Partition{Folds: want, Notes: []string{
		"on neither side of the split, so taking no part: 1 of 5 images (first: p0/2)",
	}})
	if p, err = ByPattern("", "/1", index, Options{}); err != nil {
		t.Fatal(err)
	}
	same(t, "the rest", p.Folds[0].Train, []int{0, 2, 3})
	for _, c := range [][3]string{
		{"/0", "p1", "p1/0 matches both"}, {"p0", "p1", "absent from training: p1"},
		{"*.png", "/1", "not a glob"}, {"/0", "zzz", "matches none"}, {"p", "", "one side"},
	} {
		_, err := ByPattern(c[0], c[1], index, Options{})
		refused(t, err, c[2])
	}
}

func TestTwinsAreNotScored(t *testing.T) {
	index := indexOf(3, 2)
	index.Twins[2] = 0
	p := mustSplit(t, "loo", index, Options{})
	same(t, "twins", p.Twins, []Twin{{Fold: 0, Test: 0, Train: 2}, {Fold: 2, Test: 2, Train: 0}})
	same(t, "emptied fold", p.Folds[0], stages.Fold{Train: []int{1, 2, 3, 4}})
	same(t, "kept", mustSplit(t, "loo", index, Options{KeepDuplicates: true}).Folds[0].Test, []int{0})
	same(t, "both tested", mustSplit(t, "first:train=1", &stages.Index{
		Classes: index.Classes, Paths: index.Paths, Labels: index.Labels, Twins: []int{0, 1, 1, 3, 4},
	}, Options{}).Folds[0].Test, []int{1, 2, 4})

	outcomes := tallyAll(index, p.Folds, func(row, class int) float64 { return 0 })
	outcomes[2] = nil
	s := Summarize(index, p.Folds, outcomes)
	same(t, "tests", []int{s.Correct, s.Tested, len(Curves(index, p.Folds, outcomes).Mistakes)}, []int{1, 3, 2})

	index.Twins = []int{0, 0, 0, 3, 3}
	_, err := split("loo", index, Options{})
	refused(t, err, "--keep-duplicates")
}

func TestOpenSetKeepsEachPersonOutOnce(t *testing.T) {
	index := indexOf(5, 7, 6, 5, 9, 5, 5)
	closed := mustSplit(t, "kfold", index, Options{}).Folds
	keptOut := make([]int, len(index.Classes))
	for f, fold := range mustSplit(t, "openset", index, Options{}).Folds {
		present, _ := Classes(index, fold.Train)
		for class := range keptOut {
			if !slices.Contains(present, class) {
				keptOut[class]++
			}
		}
		isStranger := func(row int) bool { return !slices.Contains(present, index.Labels[row]) }
		same(t, "known people", fold.Train, slices.DeleteFunc(closed[f].Train, isStranger))
		same(t, "rows in use", len(fold.Train)+len(fold.Test), index.Len())
	}
	same(t, "times kept out", keptOut, slices.Repeat([]int{1}, 7))
	present, _ := Classes(index, mustSplit(t, "openset:strangers=0.6", index, Options{}).Folds[4].Train)
	same(t, "known with a share", len(present), 3)
}

func TestInnerIsKFoldOfTheTrainingRows(t *testing.T) {
	index := indexOf(5, 2, 6)
	train := []int{0, 2, 4, 7, 8, 10, 12}
	want := mustSplit(t, "kfold:n=3", indexOf(3, 4), Options{}).Folds
	for _, fold := range want {
		for _, rows := range [][]int{fold.Train, fold.Test} {
			for i, row := range rows {
				rows[i] = train[row]
			}
		}
	}
	got, _ := Inner(stages.Fold{Train: train}, index, Options{})
	same(t, "folds", got, want)

	got, _ = Inner(stages.Fold{Train: []int{0, 1, 5}}, index, Options{})
	if len(got) != 2 || !slices.Contains(got[0].Train, 5) || !slices.Contains(got[1].Train, 5) {
		t.Errorf("a person's only image must always train: %v", got)
	}
	_, err := Inner(stages.Fold{Train: []int{0, 5}}, index, Options{})
	refused(t, err, "nothing to choose by")
}
