package pipeline_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"example.com/runpipe/internal/testenv"
	"example.com/runpipe/pipeline"
	"example.com/runpipe/pipeline/model"
	"example.com/runpipe/stages/fit"
	"example.com/runpipe/stages/load"
	"example.com/runpipe/stages/load/synth"
	"example.com/runpipe/stages/project"
)

// trainAndReopen trains a model and takes it through its file.
func trainAndReopen(t *testing.T, e pipeline.Experiment, falseAccept float64) *model.Model {
	t.Helper()
	path := filepath.Join(t.TempDir(), "faces.model")
	m, err := pipeline.Train(t.Context(), e, falseAccept)
	if err == nil {
		err = m.Save(path)
	}
	if err == nil {
		m, err = model.Open(path)
	}
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// readPredictions returns the paths, names and scores in a run's predictions.arrow.
func readPredictions(t *testing.T, out string) (paths []string, want []model.Candidate) {
	t.Helper()
	file, err := os.Open(filepath.Join(out, "predictions.arrow"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	reader, err := ipc.NewFileReader(file)
	if err != nil {
		t.Fatal(err)
	}
	for batch := range reader.NumRecords() {
		record, err := reader.RecordBatch(batch)
		if err != nil {
			t.Fatal(err)
		}
		column := func(name string) arrow.Array { return record.Column(record.Schema().FieldIndices(name)[0]) }
		for i := range int(record.NumRows()) {
			paths = append(paths, strings.Clone(column("path").ValueStr(i)))
			label := strings.Clone(column("predicted").ValueStr(i))
			want = append(want, model.Candidate{Label: label, Score: column("score").(*array.Float64).Value(i)})
		}
	}
	return paths, want
}

// everyMethod lists flags that between them use each registered method, on narrow features and on wide ones.
func everyMethod() []string {
	all := []string{"--recipe best", "--mirror true --size 12x14 --crop 20x24+1+2", "--project meansvd:k=3+lbp:weight=0.5 --fit svm"}
	for _, m := range project.PrepMethods() {
		all = append(all, "--project pixels --fit nearest --prep "+m.Name)
	}
	for _, m := range project.Methods() {
		if text := strings.Replace(m.Name, "singular", "singular:k=9", 1); text != "table" && !m.Scripted {
			all = append(all, "--project "+text, "--fit flmc --project "+text)
		}
	}
	for _, m := range fit.Methods() {
		if m.Scripted {
			continue
		}
		variants := []string{m.Name}
		for _, key := range m.Keys {
			for _, word := range key.Words {
				if word != key.Default {
					variants = append(variants, m.Name+":"+key.Name+"="+word+map[string]string{"center": ":metric=cosine"}[key.Name])
				}
			}
		}
		for _, text := range variants {
			all = append(all, "--project pixels --fit "+text)
			if m.Name != "classsvd" && !strings.Contains(text, "chi2") {
				all = append(all, "--project meansvd:k=4 --fit "+text)
			}
		}
	}
	for i := range all {
		all[i] = strings.Replace(all[i], "classsvd", "classsvd:dims=9", 1)
	}
	return all
}

func TestASavedModelGivesItsFoldsPredictions(t *testing.T) {
	const classes, train = 8, 5
	faces := drawFaces(t, classes, 9)
	training := writeList(t, faces, classes, train, func(class, _ int) string { return synth.ClassName(class) })
	for _, flags := range everyMethod() {
		t.Run(flags, func(t *testing.T) {
			m := trainAndReopen(t, experimentOf(t, training, flags), 0)
			e := experimentOf(t, faces, fmt.Sprintf("%s --split first:train=%d", flags, train))
			e.Fit = []string{m.Variant.String()}
			checkAnswers(t, m, faces, mustRun(t, e).Out, classes*4)
		})
	}
}

// The threshold is set on some people and tried on others, whom neither it nor the model has seen.
// The scale of the last two's scores changes with the number of images of each person.
func TestTheThresholdTurnsStrangersAway(t *testing.T) {
	for _, flags := range []string{"--fit lda", "--project fisherfaces", "--size 23x28 --project pixels --fit lda"} {
		t.Run(flags, func(t *testing.T) {
			t.Parallel()
			testThreshold(t, flags)
		})
	}
}

func testThreshold(t *testing.T, flags string) {
	const falseAccept, groups, deals = 0.05, 4, 5 // false accepts come by the person, so one deal of 40 people says little
	orl := testenv.Shared(t, "data/orl")
	var strangers, accepted, known, named int
	artifacts := t.TempDir()
	for round := range deals * groups {
		e, group := experimentOf(t, orl, flags+" --exclude 10.pgm"), round%groups
		e.Artifacts = artifacts
		var outsiders, insiders []string
		for person := 1; person <= 40; person++ {
			name := fmt.Sprint("s", person)
			if person/(1+round/groups)%groups == group {
				e.Exclude = append(e.Exclude, name+"/*")
				outsiders = append(outsiders, filepath.Join(orl, name))
			} else {
				insiders = append(insiders, filepath.Join(orl, name, "10.pgm"))
			}
		}
		answers, err := trainAndReopen(t, e, falseAccept).Predict(t.Context(), append(outsiders, insiders...), 1)
		if err != nil {
			t.Fatal(err)
		}
		for _, p := range answers.Predictions[:10*len(outsiders)] {
			strangers++
			if p.Label != nil {
				accepted++
			}
		}
		for _, p := range answers.Predictions[10*len(outsiders):] {
			known++
			if p.Label != nil && *p.Label == filepath.Base(filepath.Dir(p.Path)) {
				named++
			}
		}
	}
	t.Logf("accepted %d of %d strangers' images, and named %d of %d known people's", accepted, strangers, named, known)
	if float64(accepted) > 1.25*falseAccept*float64(strangers) || 2*named < known {
		t.Error("the threshold is too far from what was asked")
	}
}

// A saved model that enrols a gallery answers as a run under that gallery protocol does.
func TestEnrollingGivesTheGalleryProtocolsPredictions(t *testing.T) {
	faces := drawFaces(t, 9, 5)
	const learned, enrolled, probes = `-[1-5]/`, `-[6-9]/[12]\.`, `-[6-9]/[3-5]\.`
	for _, flags := range []string{
		"--fit lda", "--fit lda:rule=mean --mirror true", "--project pixels --fit nearest:metric=cosine --prep gamma",
		"--project meansvd:k=4 --fit nearest", "--project meansvd:k=3+lbp --fit plda", "--recipe best",
		"--project pixels --fit nearest:rule=mean:metric=cosine", "--project meansvd:k=2 --fit ridge:rule=mean", "--fit plda:rule=mean",
	} {
		t.Run(flags, func(t *testing.T) {
			m := trainAndReopen(t, experimentOf(t, faces, flags+" --exclude synthetic-[6-9]/*"), 0)
			gallery := model.Input{Paths: []string{faces}, Load: load.Options{Exclude: []string{"synthetic-[1-5]/*", "[3-5].pgm"}}}
			m, refused, err := m.Enrol(t.Context(), gallery, "")
			for class := 0; class < 5 && err == nil; class++ {
				m, err = m.Remove(t.Context(), synth.ClassName(class))
			}
			if err != nil || refused != nil {
				t.Fatal(err, refused)
			}
			e := experimentOf(t, faces, flags)
			e.Train, e.Gallery, e.Test = learned, enrolled, probes
			checkAnswers(t, m, faces, mustRun(t, e).Out, 12)
		})
	}
}

// Under rule=mean, more images of the same people make a model no larger, apart from their digests.
// Enrolling some of them later gives the means that training on all would.
func TestAModelOfMeansKeepsNoImagesRows(t *testing.T) {
	const classes, each = 4, 30
	faces := drawFaces(t, classes, each)
	for _, flags := range []string{
		"--project pixels --fit nearest:rule=mean", "--project singular:k=9 --fit lda:rule=mean",
		"--project singular:k=9 --fit plda:rule=mean",
	} {
		size := func(m *model.Model) int64 {
			path := filepath.Join(t.TempDir(), "m")
			if err := m.Save(path); err != nil {
				t.Fatal(err)
			}
			info, _ := os.Stat(path)
			return info.Size()
		}
		few := trainAndReopen(t, experimentOf(t, faces, flags+" --exclude ??.pgm"), 0)
		all := trainAndReopen(t, experimentOf(t, faces, flags), 0)
		enrolled, _, err := few.Enrol(t.Context(), model.Input{Paths: []string{faces}, Load: load.Options{Exclude: []string{"?.pgm"}}}, "")
		if err != nil {
			t.Fatal(err)
		}
		if most := size(few) + 9*classes*(each-9); size(all) > most || size(enrolled) > most {
			t.Errorf("%s: the model grew from %d bytes to %d, or %d by enrolling", flags, size(few), size(all), size(enrolled))
		}
		if strings.Contains(flags, "nearest") { // which learns nothing
			want, _ := all.Predict(t.Context(), []string{faces}, 2)
			got, err := enrolled.Predict(t.Context(), []string{faces}, 2)
			if diff := cmp.Diff(want, got, cmpopts.EquateApprox(1e-9, 0)); err != nil || diff != "" {
				t.Error(err, diff)
			}
		}
	}
}

// checkAnswers holds a model to the predictions in a run's folder, of which there are so many.
func checkAnswers(t *testing.T, m *model.Model, faces, out string, count int) {
	t.Helper()
	paths, want := readPredictions(t, out)
	for i := range paths {
		paths[i] = filepath.Join(faces, paths[i])
	}
	answers, err := m.Predict(t.Context(), paths, 2)
	if err != nil || len(answers.Predictions) != count {
		t.Fatalf("got %+v, %v", answers, err)
	}
	for i, got := range answers.Predictions {
		if *got.Label != want[i].Label || math.Abs(got.Score-want[i].Score) > 1e-7*max(1, math.Abs(want[i].Score)) {
			t.Errorf("%s: the model says %s (%g), and the fold %+v", got.Path, *got.Label, got.Score, want[i])
		}
	}
}
