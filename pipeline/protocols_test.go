package pipeline

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/plan"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load/synth"
)

func writeLines(t *testing.T, path string, lines ...string) string {
	t.Helper()
	must(t, os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o600))
	return path
}

// pairSplit lists, in folds of five people, a genuine and an impostor pair for every image but each person's first.
func pairSplit(t *testing.T, classes, perClass int) []string {
	lines := []string{"path1,path2,same,fold"}
	for class := range classes {
		for n := 1; n < perClass; n++ {
			other := class/5*5 + (class+1+n%4)%5
			lines = append(lines, fmt.Sprintf("c%d/0.pgm,c%[1]d/%d.pgm,1,%d\nc%[1]d/0.pgm,c%[4]d/%[2]d.pgm,0,%[3]d",
				class, n, class/5, other))
		}
	}
	return []string{"pairs:path=" + writeLines(t, filepath.Join(t.TempDir(), "pairs.csv"), lines...)}
}

// protocols returns an experiment of each kind on 20 people with 6 images each, and the accuracy of a guess in it.
func protocols(t *testing.T, dir string) (experiments map[string]Experiment, chance map[string]float64) {
	experiments = map[string]Experiment{
		"groups":   {Group: "shot", Split: []string{"kfold:n=3"}},
		"by":       {Split: []string{"by:column=shot"}},
		"gallery":  {Train: `^c\d/`, Gallery: `^c1[0-7]/[01]`, Test: `^c1\d/[2-5]`},
		"disjoint": {Split: []string{"disjoint:n=4:gallery=2"}},
		"pairs":    {Split: pairSplit(t, 20, 6), Fit: []string{"lda:dims=2,4", "nearest:metric=cosine"}},
	}
	for name, e := range experiments {
		if e.Fit == nil {
			e.Fit = []string{"lda:dims=2,4", "svm"}
		}
		e.Dataset, e.Artifacts, e.Project, e.Tag = dir, t.TempDir(), []string{"pca:dims=8"}, []string{`shot=/(\d)`}
		experiments[name] = e
	}
	return experiments, map[string]float64{"groups": 1. / 20, "by": 1. / 20, "gallery": 1. / 8, "disjoint": 1. / 5, "pairs": 1. / 2}
}

func TestShuffledLabelsGiveChanceUnderEachProtocol(t *testing.T) {
	const shuffles = 4
	correct, tested, chance := map[string]int{}, map[string]int{}, map[string]float64{}
	for seed := range uint64(shuffles) {
		dir := t.TempDir()
		for place, image := range rand.New(rand.NewPCG(seed, 1)).Perm(120) {
			writePGM(t, filepath.Join(dir, fmt.Sprintf("c%d/%d.pgm", place/6, place%6)), pattern(patternSize, image/6, image%6))
		}
		var experiments map[string]Experiment
		experiments, chance = protocols(t, dir)
		for name, e := range experiments {
			cell := goodRun(t, e).Cells[1]
			correct[name], tested[name] = correct[name]+cell.Correct, tested[name]+cell.Tested
		}
	}
	honest, _ := protocols(t, writePatterns(t, t.TempDir(), patternSize, 20, 6))
	for name, p := range chance {
		margin := 3 * math.Sqrt(p*(1-p)/float64(tested[name]))
		if got := float64(correct[name]) / float64(tested[name]); math.Abs(got-p) > margin {
			t.Errorf("%s: shuffled labels give %.3f, where chance is %.3f +- %.3f", name, got, p, margin)
		}
		e := honest[name]
		e.Project, e.Fit = []string{"pixels"}, []string{"nearest:metric=cosine"}
		if got := goodRun(t, e).Cells[0].Accuracy; got < p+margin {
			t.Errorf("%s: true labels give only %.3f, so chance shows nothing", name, got)
		}
	}
}

func TestEachProtocolRepeatsFromCacheSharesAndItsOwnFile(t *testing.T) {
	experiments, _ := protocols(t, writePatterns(t, t.TempDir(), patternSize, 20, 6))
	for name, e := range experiments {
		t.Run(name, func(t *testing.T) {
			e.Select, e.Mirror, e.By = true, true, []string{"shot"}
			forecast, err := Plan(t.Context(), e)
			must(t, err)
			fresh := goodRun(t, e)
			if forecast.Stages.Fit != fresh.Stages.Fit || forecast.Stages.Score != fresh.Stages.Score {
				t.Errorf("a dry run foresaw %+v, and the run did %+v", forecast.Stages, fresh.Stages)
			}
			tested := 0
			for _, slice := range fresh.Cells[0].Slices {
				tested += slice.Tested
			}
			if tested != fresh.Cells[0].Tested || fresh.Selected.Tested != tested {
				t.Errorf("the slices hold %d tests, the cell %d and the selection %d", tested, fresh.Cells[0].Tested, fresh.Selected.Tested)
			}
			saved, err := ReadExperiment(filepath.Join(fresh.Out, config.FileName))
			must(t, err)
			saved.Artifacts = e.Artifacts
			if again := goodRun(t, saved); computed(again.Stages) > 0 || again.seen["results.csv"] != fresh.seen["results.csv"] {
				t.Errorf("its experiment file computed %+v and gave\n%s", again.Stages, again.seen["results.csv"])
			}
			tryRun(t.Context(), e, plan.Access{Streamed: true}).mustEqual(t, fresh, "from the cache")

			e.Artifacts = t.TempDir()
			for i := range 3 {
				_, err := RunShare(t.Context(), e, Share{Index: i, Count: 3})
				must(t, err)
			}
			after := goodRun(t, e)
			after.mustEqual(t, fresh, "after the shares")
			if computed(after.Stages) > 0 {
				t.Errorf("the shares left %+v", after.Stages)
			}
		})
	}
}

func TestGalleriesProbesAndPairsTeachNothing(t *testing.T) {
	dir := writePatterns(t, t.TempDir(), patternSize, 20, 6)
	experiments, _ := protocols(t, dir)
	// What the first cell learns on a split's last fold, with that fold's threshold if it has one, and its scores.
	learned := func(name string) (weights []stages.Weights, threshold float64, scores []float64) {
		e := experiments[name]
		e.Artifacts = t.TempDir()
		ctx, p, err := plan.Start(t.Context(), config.Experiment(e), plan.Access{})
		must(t, err)
		defer p.Close()
		split := p.Splits[0]
		last := len(split.Outer) - 1
		steps := p.CellSteps(config.Cell{}, split.Outer[last])
		record, trialErr := steps.Trials[0].Get(ctx)
		features, featuresErr := steps.Features.Get(ctx)
		model, modelErr := steps.Model.Get(ctx)
		must(t, errors.Join(trialErr, featuresErr, modelErr))
		weights = []stages.Weights{features.Bases[0].Weights, model.Weights}
		if !split.TestsPairs() {
			return weights, 0, record.Outcome.Score
		}
		calibration, err := p.CellSteps(config.Cell{}, split.Outer[last].Calibration).Trials[0].Get(ctx)
		must(t, err)
		threshold, _ = split.Calibrate(last, p.Index(), calibration.PairScores)
		return weights, threshold, record.PairScores
	}
	for i, c := range []struct {
		protocol, image string
		teaches         bool
	}{
		{"gallery", "c12/0.pgm", false}, {"gallery", "c12/4.pgm", false}, {"gallery", "c2/4.pgm", true},
		{"pairs", "c17/0.pgm", false}, {"pairs", "c2/0.pgm", true},
	} {
		weights, threshold, scores := learned(c.protocol)
		writePGM(t, filepath.Join(dir, c.image), pattern(patternSize, 99, i))
		newWeights, newThreshold, newScores := learned(c.protocol)
		taught := !reflect.DeepEqual(weights, newWeights) || threshold != newThreshold
		if taught != c.teaches || reflect.DeepEqual(scores, newScores) {
			t.Errorf("%+v: changing the image changed what was learned: %t, and the scores: %t",
				c, taught, !reflect.DeepEqual(scores, newScores))
		}
	}
}

// writeClips writes person/clip/frame.pgm. A clip's frames are much alike, and tell nothing of the person.
func writeClips(t *testing.T, people, clips, frames int) string {
	dir := t.TempDir()
	for i := range people * clips * frames {
		clip, noise := pattern(patternSize, i/frames, 0), pattern(patternSize, 1000+i, 0)
		for j := range clip.Pix {
			clip.Pix[j] = byte((2*int(clip.Pix[j]) + int(noise.Pix[j])) / 3)
		}
		writePGM(t, filepath.Join(dir, fmt.Sprintf("p%d/clip%d/%d.pgm", i/frames/clips, i/frames%clips, i%frames)), clip)
	}
	return dir
}

func TestClipsDoNotFlatter(t *testing.T) {
	e := Experiment{
		Dataset: writeClips(t, 4, 4, 3), Artifacts: t.TempDir(), Project: []string{"pixels"}, Fit: []string{"nearest"}, Select: true,
	}
	if got := goodRun(t, e); got.Cells[0].Tested != 48 || got.Cells[0].Accuracy > 0.5 || got.Selected.Choices[0].InnerAccuracy > 0.6 {
		t.Errorf("by default: %+v, and inside %+v", got.Cells[0].Summary, got.Selected.Choices[0])
	}
	e.Group = "none"
	if got := goodRun(t, e).Cells[0]; got.Accuracy != 1 {
		t.Errorf("without groups: %+v", got.Summary)
	}
	// Only the list's own folds say which frames belong together.
	lines := []string{"path,label,fold"}
	for i := range 48 {
		lines = append(lines, fmt.Sprintf("p%d/clip%d/%d.pgm,p%[1]d,%[4]c", i/12, i/3%4, i%3, 'a'+i/3%4))
	}
	e.Dataset = writeLines(t, filepath.Join(e.Dataset, "list.csv"), lines...)
	got := goodRun(t, e)
	if choice := got.Selected.Choices[0]; got.Cells[0].Split != "by:column=fold" || choice.FoldName != "a" || choice.InnerAccuracy > 0.6 {
		t.Errorf("with a fold column: %+v, and inside %+v", got.Cells[0].Cell, choice)
	}
	// Two folds leave no others to choose by, so the inner folds cut through the clips unless those are known.
	writeLines(t, e.Dataset, strings.NewReplacer(",c\n", ",a\n", ",d\n", ",b\n").Replace(strings.Join(lines, "\n")+"\n"))
	for group, wantCaveat := range map[string]bool{"none": true, "folder": false} {
		e.Group = group
		if s := goodRun(t, e).Selected; len(s.Choices) != 2 || strings.Contains(s.Caveat, "far easier") != wantCaveat {
			t.Errorf("with two folds and --group %s: %+v", group, s)
		}
	}
}

func TestSelectClaimsNoChoiceWhereCellsCouldNotCompete(t *testing.T) {
	e := Experiment{
		Dataset: writePatterns(t, t.TempDir(), patternSize, 4, 5), Artifacts: t.TempDir(),
		Split: []string{"first:train=2"}, Fit: []string{"nearest", "lda"}, Select: true,
	}
	got := goodRun(t, e)
	if s := got.Selected; s.Summary != nil || len(s.Choices) > 0 || !strings.Contains(s.Caveat, "1 of the 2 cells could not compete") {
		t.Errorf("with one cell left: %+v", s)
	}
	e.Fit = append(e.Fit, "nearest:metric=cosine")
	rivals := goodRun(t, e)
	if s := rivals.Selected; s.Summary == nil || s.Caveat == "" {
		t.Errorf("with two cells left: %+v", s)
	}
	for _, page := range []string{got.seen["report.html"], rivals.seen["report.html"]} {
		if !strings.Contains(page, "gives no accuracy to quote") || strings.Contains(page, "is the accuracy to quote") {
			t.Error("the report offers a figure to quote")
		}
	}
}

func TestPeopleWithOneImageCountInAGallery(t *testing.T) {
	dir, roles := t.TempDir(), []string{"path,role"}
	for role, sizes := range map[string]map[int]int{
		"train": {0: 3, 1: 3, 2: 1}, "gallery": {3: 1, 4: 1, 5: 1}, "probe": {3: 2, 4: 2, 6: 1},
	} {
		for class, size := range sizes {
			for n := range size {
				path := fmt.Sprintf("%s/c%d/%d.pgm", role, class, n)
				writePGM(t, filepath.Join(dir, path), pattern(patternSize, class, 10*len(role)+len(role)*int(role[0])+n))
				roles = append(roles, path+","+role)
			}
		}
	}
	listed := "file:path=" + writeLines(t, filepath.Join(t.TempDir(), "roles.csv"), roles...)
	for _, split := range [][]string{nil, {listed}} {
		got := goodRun(t, Experiment{Dataset: dir, Artifacts: t.TempDir(), Split: split, Project: []string{"pca:dims=3"}})
		cell := got.Cells[0]
		if got.Dataset.Classes != 7 || cell.Tested != 4 || cell.OpenSet.Strangers != 1 || cell.Verification.Impostors != 11 ||
			got.mentions("--min-per-class") > 0 {
			t.Errorf("%v: %+v, %+v, %+v, %q", split, got.Dataset, cell.Summary, cell.Verification, got.told)
		}
	}
}

func TestAThresholdCarriesOverAmongFewPeople(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "faces")
	o := synth.Options{Classes: 12, PerClass: 6, Size: stages.Size{Width: 23, Height: 28}, Seed: 1}
	must(t, synth.Write(t.Context(), dir, o, nil))
	lines := []string{"path1,path2,same,fold"}
	for person := range 12 {
		for n := 2; n <= 6; n++ {
			other := person/4*4 + (person+1+n%3)%4
			lines = append(lines, fmt.Sprintf("synthetic-%d/1.pgm,synthetic-%[1]d/%d.pgm,1,%d\n"+
				"synthetic-%[1]d/1.pgm,synthetic-%[4]d/%[2]d.pgm,0,%[3]d",
				person+1, n, person/4, other+1))
		}
	}
	split := "pairs:path=" + writeLines(t, filepath.Join(t.TempDir(), "pairs.csv"), lines...)
	cell := goodRun(t, Experiment{Dataset: dir, Artifacts: t.TempDir(), Split: []string{split}, Project: []string{"pca:dims=30"}}).Cells[0]
	if best := 1 - cell.Verification.EER; cell.Accuracy < best-0.1 || best < 0.65 {
		t.Errorf("%s gets %.2f, and %.2f at the equal error rate: %+v", cell.Fit, cell.Accuracy, best, cell.Pairs)
	}
	if text, _ := json.Marshal(cell); strings.Contains(string(text), "rank5") {
		t.Errorf("pairs have no ranks: %s", text)
	}
}

func TestSubgroupsOfALargeFoldHaveFalseAccepts(t *testing.T) {
	const people = 520 // and as many tests, which makes more pairs than a fold keeps
	rng, points, lines := rand.New(rand.NewPCG(1, 2)), make([]float64, 2*people), []string{"label,half,f0,f1"}
	for i := range points {
		points[i] = float64(i/2) + 3*rng.Float64()
		lines = append(lines, fmt.Sprintf("p%d,%t,%v,0", i/2, i/2 < 5, points[i]))
	}
	e := Experiment{
		Dataset: writeLines(t, filepath.Join(t.TempDir(), "rows.csv"), lines...), Artifacts: t.TempDir(),
		Split: []string{"first:train=1"}, Fit: []string{"nearest"}, By: []string{"half"},
	}
	for _, pass := range []string{"fresh", "cached"} {
		cell := goodRun(t, e).Cells[0]
		var genuine []float64
		for p := range people {
			genuine = append(genuine, math.Abs(points[2*p]-points[2*p+1]))
		}
		slices.Sort(genuine)
		reach, accepted := genuine[people-1-int(cell.Verification.EER*people+1e-9)], map[string]float64{}
		for p := range people {
			for q := range people {
				if p != q && math.Abs(points[2*q]-points[2*p+1]) <= reach {
					accepted[fmt.Sprint(p < 5)]++
				}
			}
		}
		for _, s := range cell.Slices {
			want := accepted[s.Value] / float64(s.Tested*(people-1))
			if len(cell.Slices) != 2 || s.FalseAccept == nil || *s.FalseAccept != want || want == 0 {
				t.Errorf("%s: got %+v, and want false accepts of %g", pass, s, want)
			}
		}
	}
}

func TestAMethodThatCannotPairIsRefusedBeforeLoading(t *testing.T) {
	_, err := Run(t.Context(), Experiment{Dataset: "nowhere", Split: []string{"pairs:path=nothing"}, Fit: []string{"lda", "svm"}})
	if _, isUsage := errors.AsType[*config.UsageError](err); !isUsage || !strings.Contains(err.Error(), "svm cannot score a pair") {
		t.Errorf("got %v", err)
	}
}
