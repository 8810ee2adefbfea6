package score

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load"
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
	s := specs[0]
	if TestsPairs(s) {
		var list load.PairList
		skipped := slice.Map(o.LeftOut, func(path string) load.Skip { return load.Skip{Path: path} })
		list, err = load.ReadPairs(s.Text("path"), index, load.PairOptions{Skipped: skipped})
		o.Pairs, o.PairsLeftOut = list.Folds, list.LeftOut
	} else if ListsFolds(s) {
		o.Files, err = load.ReadSplitFiles(s.Text("path"), index)
	}
	if err != nil {
		return nil, err
	}
	return Split(s, index, o)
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
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.EquateApprox(0, 1e-9),
		cmpopts.IgnoreUnexported(Partition{})); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func refused(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one with %q", err, want)
	}
}

// saved writes the lines to a file, and returns the SPEC with which a split reads it.
func saved(t testing.TB, split string, lines ...string) string {
	t.Helper()
	name := filepath.Join(t.TempDir(), "list.csv")
	if err := os.WriteFile(name, []byte(strings.Join(lines, "\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	return split + ":path=" + name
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
	const byFold, byRole = "path,fold", "path,role"
	for _, c := range []struct {
		text, want string
		index      *stages.Index
	}{
		{"kfold:n=2", "absent from training: p1, p3;", indexOf(4, 1, 4, 1)},
		{"kfold:n=9", "8 images cannot fill 9 folds", indexOf(4, 4)},
		{"first:train=4", "nothing is left to test", indexOf(4, 3)},
		{"loo", "too many for 20000 images", indexOf(10_000, 10_000)},
		{"folders", "use --split kfold", indexOf(2, 2)},
		{"openset", "three people or more", indexOf(5, 5)},
		{"openset:n=2", "only strangers", indexOf(1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1)},
		{"disjoint", "9 people cannot fill 5 folds", evenIndex(9, 2)},
		{"disjoint:n=2:gallery=2", "nothing is left to test", evenIndex(9, 2)},
		{"by:column=sesion", `no column "sesion"`, indexOf(2, 2)},
		{saved(t, "file", byFold, "p0/0,1", "x,2"), `line 3: the dataset has no image "x"`, indexOf(2, 2)},
		{saved(t, "file", byFold, "p0/0,1", "p0/0,2"), "line 3: p0/0 is in folds 1 and 2", indexOf(2, 2)},
		{saved(t, "file", byRole, "p0/0,train", "p0/0,test"), "line 3: p0/0 is on both sides", indexOf(2, 2)},
		{saved(t, "file", byFold, "p0/0,1", "p0/1,"), "has no fold", indexOf(2, 2)},
		{saved(t, "file", byRole, "p0/0,spare"), `is "spare"`, indexOf(2, 2)},
		{saved(t, "file", byFold, "p0/0,1", "p1/0,1"), "none trains", indexOf(2, 2)},
		{saved(t, "file", byRole, "p0/0,train", "p0/1,test"), "fewer than two people", indexOf(2, 2)},
	} {
		_, err := split(c.text, c.index, Options{})
		refused(t, err, c.want)
	}
}

func TestGivenSplits(t *testing.T) {
	index := indexOf(3, 2)
	want := []stages.Fold{{Train: []int{0, 3}, Test: []int{1, 4}}}
	index.Roles = []stages.Role{stages.Train, stages.Test, stages.NoRole, stages.Train, stages.Test}
	same(t, "folders", mustSplit(t, "folders", index, Options{}).Folds, want)

	byRole := saved(t, "file", "path,role", "p1/1,Test", `.\p0\0,TRAIN`, "p0/1,test", "p1/0,train", "gone,test")
	same(t, "roles", mustSplit(t, byRole, index, Options{LeftOut: []string{"gone"}}).Folds, want)

	byFold := mustSplit(t, saved(t, "file", "path,fold", "p0/0,10", "p0/1,9", "p1/0,10", "p1/1,9"), index, Options{})
	same(t, "folds", byFold.Folds, []stages.Fold{
		{Name: "9", Train: want[0].Train, Test: want[0].Test}, {Name: "10", Train: want[0].Test, Test: want[0].Train},
	})

	dir := t.TempDir()
	for name, text := range map[string]string{"10.csv": "p0/0,train\np0/1,test\np1/0,train\np1/1,test",
		"9.csv": "p0/0,test\np0/1,train\np1/0,test\np1/1,train", ".DS_Store": ""} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	same(t, "a folder of files", mustSplit(t, "file:path="+dir, index, Options{}).Folds, []stages.Fold{
		{Name: "9", Train: want[0].Test, Test: want[0].Train}, {Name: "10", Train: want[0].Train, Test: want[0].Test},
	})

	predefined := mustSplit(t, saved(t, "file", "path,fold", "p0/0,-1", "p0/1,0", "p1/0,-1", "p1/1,0"), index, Options{})
	same(t, "fold -1", predefined.Folds, []stages.Fold{{Name: "0", Train: want[0].Train, Test: want[0].Test}})

	p, err := Patterns{Train: "/0", Test: "/1"}.Split(index, Options{})
	if err != nil {
		t.Fatal(err)
	}
	same(t, "patterns", p, &Partition{Folds: want, Notes: []string{
		"on neither side of the split, so taking no part: 1 of 5 images (first: p0/2)",
	}})
	if p, err = (Patterns{Test: "/1"}).Split(index, Options{}); err != nil {
		t.Fatal(err)
	}
	same(t, "the rest", p.Folds[0].Train, []int{0, 2, 3})
	for _, c := range [][3]string{
		{"/0", "p1", "p1/0 matches both"}, {"p0", "p1", "absent from training: p1"},
		{"*.png", "/1", "not a glob"}, {"/0", "zzz", "matches none"}, {"p", "", "one side"},
	} {
		_, err := Patterns{Train: c[0], Test: c[1]}.Split(index, Options{})
		refused(t, err, c[2])
	}
}

func TestFixedSplitsLeaveTwinsUnscored(t *testing.T) {
	index := indexOf(3, 3)
	index.Twins[2], index.Twins[5] = 0, 3
	index.Columns = []stages.Column{{Name: "take", Values: strings.Split("abcabc", "")}}
	p := mustSplit(t, "by:column=take", index, Options{})
	same(t, "twins", p.Twins, []Twin{{0, 0, 2}, {0, 3, 5}, {2, 2, 0}, {2, 5, 3}})
	same(t, "emptied fold", p.Folds[0], stages.Fold{Name: "a", Train: []int{1, 2, 4, 5}})
	same(t, "kept", mustSplit(t, "by:column=take", index, Options{KeepDuplicates: true}).Folds[0].Test, []int{0, 3})
	same(t, "first", mustSplit(t, "first:train=1", index, Options{}).Folds[0].Test, []int{1, 4})

	outcomes := tallyAll(index, p.Folds, func(row, class int) float64 { return 0 })
	outcomes[2] = nil
	s := Summarize(index, p.Folds, outcomes)
	same(t, "tests", []int{s.Correct, s.Tested, len(Curves(index, p.Folds, outcomes).Mistakes)}, []int{1, 2, 1})

	index.Twins = []int{0, 0, 0, 3, 3, 3}
	for _, text := range []string{"loo", "kfold:n=2", "first:train=1"} {
		_, err := split(text, index, Options{})
		refused(t, err, "--keep-duplicates")
	}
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
	got, _ := innerOf(stages.Fold{Train: train}, index)
	same(t, "folds", got, want)

	got, _ = innerOf(stages.Fold{Train: []int{0, 1, 5}}, index)
	if len(got) != 2 || !slices.Contains(got[0].Train, 5) || !slices.Contains(got[1].Train, 5) {
		t.Errorf("a person's only image must always train: %v", got)
	}
	_, err := innerOf(stages.Fold{Train: []int{0, 5}}, index)
	refused(t, err, "nothing to choose by")
}

func innerOf(fold stages.Fold, index *stages.Index) ([]stages.Fold, error) {
	return (&Partition{Folds: []stages.Fold{fold}}).Inner(0, index, Options{})
}
