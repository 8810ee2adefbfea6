package pipeline

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"example.com/runpipe/internal/store"
	"example.com/runpipe/pipeline/internal/dataset"
	"example.com/runpipe/pipeline/internal/plan"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit"
	"example.com/runpipe/stages/load"
	"example.com/runpipe/stages/project"
	"example.com/runpipe/stages/score"
)

var update = flag.Bool("update", false, "record the outputs of new methods and of raised versions in "+goldenFile)

const goldenFile = "testdata/golden.jsonl"

// fingerprint sums up one output under the versions that its cache key holds.
type fingerprint struct {
	Name, Version string
	Exact         string    // shapes, notes and digests
	Sums          []float64 `json:",omitempty"` // for each array, its length and two sums with random signs
}

func (f *fingerprint) addValues(name string, m stages.Matrix) {
	f.Exact += fmt.Sprintf("%s %dx%d; ", name, m.Rows, m.Cols)
	var squares, first, second float64
	signs := rand.NewPCG(1, 2)
	for i := range m.Rows {
		for _, v := range m.Row(i) {
			bits := signs.Uint64()
			squares, first, second = squares+v*v, first+v*(float64(bits&2)-1), second+v*(float64(bits>>1&2)-1)
		}
	}
	for _, sum := range []float64{math.Sqrt(squares), first, second} {
		f.Sums = append(f.Sums, math.Round(sum*1e9)/1e9)
	}
}

func (f *fingerprint) addLearned(notes []string, weights stages.Weights) {
	f.Exact += strings.Join(notes, "; ")
	for _, name := range slices.Sorted(maps.Keys(weights)) {
		f.addValues(name, weights[name])
	}
}

// matches allows each array to differ by rounding, in proportion to its length.
func (f *fingerprint) matches(other *fingerprint) bool {
	if f.Exact != other.Exact || len(f.Sums) != len(other.Sums) {
		return false
	}
	for i, sum := range f.Sums {
		if !(math.Abs(sum-other.Sums[i]) <= 1e-5*f.Sums[i/3*3]+1e-8) {
			return false
		}
	}
	return true
}

// A changed output under an unchanged version would make every user's cache stale.
func TestOutputsChangeOnlyWithTheirVersions(t *testing.T) {
	t.Parallel()
	data, err := os.ReadFile(goldenFile)
	must(t, err)
	recorded := map[string]*fingerprint{}
	for line := range bytes.Lines(data) {
		f := new(fingerprint)
		must(t, json.Unmarshal(line, f))
		recorded[f.Name] = f
	}
	var updated bytes.Buffer
	for _, now := range slices.Concat(loadPrints(t), prepPrints(t), projectPrints(t), fitPrints(t), scorePrints(t)) {
		switch old := recorded[now.Name]; {
		case old != nil && old.Version == now.Version:
			if !old.matches(now) {
				t.Errorf("%s has changed, and is still at %q; raise its version, then run this test with -update\nwas %+v\nnow %+v",
					now.Name, now.Version, old, now)
			}
			now = old
		case !*update:
			t.Errorf("%s is not recorded at %q; run `go test ./pipeline -run %s -update`", now.Name, now.Version, t.Name())
		}
		must(t, json.NewEncoder(&updated).Encode(now))
	}
	if *update && !t.Failed() {
		must(t, os.WriteFile(goldenFile, updated.Bytes(), 0o600))
	}
}

// The golden images are four classes of twelve. The last three of each class are tested.
func goldenImages() (images stages.ImageList, train, labels, test []int) {
	for row := range 48 {
		images = append(images, pattern(stages.Size{Width: 40, Height: 44}, row/12, row%12))
		if row%12 < 9 {
			train, labels = append(train, row), append(labels, row/12)
		} else {
			test = append(test, row)
		}
	}
	return images, train, labels, test
}

// tallTable holds each image's first ten pixels.
func tallTable(images stages.ImageList) *stages.Features {
	m := stages.NewMatrix(len(images), 10)
	for i := range m.Data {
		m.Data[i] = float64(images[i/10].Pix[i%10]) / 255
	}
	return stages.FromMatrix(m)
}

func newPrint(name, stageVersion string, chain ...stages.Spec) *fingerprint {
	f := &fingerprint{Name: name, Version: stageVersion}
	for _, s := range chain {
		f.Version += ", " + plan.MethodLine(s)
	}
	return f
}

func loadPrints(t *testing.T) []*fingerprint {
	e := smallExperiment(t)
	deep := pattern(stages.Size{Width: 24, Height: 14}, 0, 0).Pix
	colour := pattern(stages.Size{Width: 36, Height: 14}, 0, 1).Pix
	must(t, os.WriteFile(e.Dataset+"/c0/deep.pgm", append([]byte("P5 12 14 65535\n"), deep...), 0o600))
	must(t, os.WriteFile(e.Dataset+"/c0/colour.ppm", append([]byte("P6 12 14 255\n"), colour...), 0o600))
	e.Crop, e.Size = "10x12+1+2", []string{"native", "7x5", "15x13"}
	r := startPlan(t, e)
	// The rest of the decoders' version is Go's and the libraries', which nobody can forget to raise.
	f := newPrint("load", dataset.Version+", decode "+strings.Fields(load.DecoderVersion())[0])
	for _, in := range r.Inputs {
		x, err := in.Rows(t.Context())
		must(t, err)
		images, err := stages.Hold(t.Context(), x.Images(), stages.Span(0, in.Len()))
		must(t, err)
		f.Exact += store.Sum(dataset.Pack(images)).String() + "; "
	}
	return []*fingerprint{f}
}

func prepPrints(t *testing.T) (prints []*fingerprint) {
	images, _, _, _ := goldenImages()
	for _, text := range everyForm(project.PrepMethods()) {
		chains, err := project.ParsePrep(text)
		must(t, err)
		x := stages.FromImages(project.Mirror(project.Prepare(chains[0], images[:2])))
		f, rows := newPrint("prep "+text, plan.ProjectVersion, chains[0]...), stages.NewMatrix(4, images.Size().Pixels())
		must(t, x.Rows(t.Context(), stages.Span(0, 4), rows))
		f.addValues("pixels", rows)
		prints = append(prints, f)
	}
	return prints
}

func projectPrints(t *testing.T) (prints []*fingerprint) {
	images, train, labels, test := goldenImages()
	more := []string{"pca:dims=5", "lbp:mirror=0.5", "gabor:mirror=0.5:levels=2", "meansvd+singular:weight=2"}
	for _, text := range everyForm(project.Methods(), more...) {
		chains, err := project.Parse(text)
		must(t, err)
		f := newPrint("project "+text, plan.ProjectVersion, chains[0]...)
		x := stages.FromImages(images)
		if chains[0][0].Name() == "table" {
			x = tallTable(images)
		}
		var parts []project.Part
		training := project.Training{Rows: train, Labels: labels, Classes: 4}
		for _, result := range project.LearnAll(t.Context(), chains[0], x, training, test) {
			must(t, result.Err)
			f.addLearned(result.Basis.Notes, result.Basis.Weights)
			f.addValues("features", result.Features)
			parts = append(parts, project.TablePart(result.Features, nil))
		}
		if len(parts) > 1 {
			view, err := project.Combine(t.Context(), chains[0], parts, nil)
			must(t, err)
			joined, err := view.Features.Gather(t.Context(), stages.Span(0, len(test)))
			must(t, err)
			f.addValues("joined", joined)
		}
		prints = append(prints, f)
	}
	return prints
}

// fitPrints fits wide and tall problems, which take different routes. A refusal is an output too, but some form must fit.
func fitPrints(t *testing.T) (prints []*fingerprint) {
	images, train, labels, test := goldenImages()
	for _, text := range everyForm(fit.Methods(), "lda:shrink=0", "lda:dims=2", "flmc:eta=0") {
		specs, err := fit.Parse(text)
		must(t, err)
		f := newPrint("fit "+text, plan.FitVersion, specs[0])
		for _, x := range []*stages.Features{stages.FromImages(images), tallTable(images)} {
			p, err := fit.NewProblem(x, train, labels)
			must(t, err)
			model, err := fit.Fit(t.Context(), specs[0].Model(), p)
			if err != nil {
				f.Exact += "refused; "
				continue
			}
			scores, evidence := stages.NewMatrix(len(test), 4), stages.NewMatrix(len(test), 4)
			must(t, model.Scores(t.Context(), p, test, specs, func(b fit.Batch) error {
				for i := range b.Scores.Rows {
					copy(scores.Row(b.First+i), b.Scores.Row(i))
					copy(evidence.Row(b.First+i), b.Evidence.Row(i))
				}
				return nil
			}))
			f.addLearned(model.Notes, model.Weights)
			f.addValues("scores", scores)
			f.addValues("evidence", evidence)
		}
		if len(f.Sums) == 0 {
			t.Errorf("%s fits neither problem", text)
		}
		prints = append(prints, f)
	}
	return prints
}

// scorePrints tallies whole numbers, in a small fold and in one that is large enough to be binned, so the records are exact.
func scorePrints(t *testing.T) []*fingerprint {
	f := newPrint("score", plan.ScoreVersion)
	for _, probes := range []int{10, 10000} {
		truth, scores, random := make([]int, probes), stages.NewMatrix(probes, 40), rand.NewPCG(3, 4)
		for i := range scores.Data {
			truth[i/40], scores.Data[i] = i/40%41, float64(random.Uint64()%1000)
		}
		tally := score.NewTally(truth, stages.Span(0, 40))
		tally.Add(0, scores, scores)
		rec := &plan.Record{Outcome: tally.Outcome(), Dims: 3, Notes: []string{"a note"}}
		f.Exact += store.Sum(plan.RecordForm.Encode(rec)).String() + "; "
	}
	learned := newPrint("bases and models as stored", plan.ProjectVersion+", "+plan.FitVersion)
	weights := stages.Weights{"w": {Rows: 1, Cols: 2, Stride: 2, Data: []float64{1, 2}}}
	learned.Exact = store.Sum(plan.AppendLearned(nil, []string{"a note"}, weights)).String()
	return []*fingerprint{f, learned}
}
