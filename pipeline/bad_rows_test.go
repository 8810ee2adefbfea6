package pipeline

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"testing"
)

// writeEmbeddings writes four rows for each of twelve people, which the cosine tells apart without a mistake. A person's first row
// is in the gallery, but for the last two people. The rows that hasNoFace picks are zeros.
func writeEmbeddings(t *testing.T, hasNoFace func(person, image int) bool) Experiment {
	lines := []string{"path,label,role,site,f0,f1,f2,f3,f4,f5,f6,f7,f8,f9,f10,f11"}
	for row := range 48 {
		person, image, role := row/4, row%4, "test"
		if image == 0 && person < 10 {
			role = "gallery"
		}
		line := fmt.Sprintf("p%d/%d.jpg,p%[1]d,%[3]s,s%d", person, image, role, person/6)
		for j := range 12 {
			value := 0.05 * math.Sin(float64(12*row+j)*float64(row+1))
			if j == person {
				value = 1
			}
			if hasNoFace(person, image) {
				value = 0
			}
			line += fmt.Sprint(",", value)
		}
		lines = append(lines, line)
	}
	path := writeLines(t, filepath.Join(t.TempDir(), "e.csv"), lines...)
	return Experiment{Dataset: path, Artifacts: t.TempDir(), SkipBad: true, Fit: []string{"cosine"}}
}

func TestAllPairsCountsThePairsOfBadRowsAsRejected(t *testing.T) {
	t.Parallel()
	// The first person loses three of six genuine pairs, and the second all six.
	e := writeEmbeddings(t, func(person, image int) bool { return person == 0 && image == 2 || person == 1 })
	e.FalseAccept, e.By = []string{"0.1"}, []string{"site"}
	for split, impostors := range map[string]int64{"allpairs": 48*47/2 - 72, "allpairs:n=2": 0} {
		e.Split = []string{split}
		r := resultOf(t, e)
		if v := r.Verification; v.Genuine != 72 || impostors > 0 && v.Impostors != impostors || math.Abs(v.EER-9./72) > 1e-12 {
			t.Errorf("%s: %+v", split, v)
		}
		if len(r.Rates) != 1 || r.Rates[0].TrueAccept != 63./72 || r.Rates[0].Impostors != r.Verification.Impostors {
			t.Errorf("%s has the rates %+v", split, r.Rates)
		}
		if r.Pairs.FalseReject < 4./36 { // of the three listed pairs of each person
			t.Errorf("%s rejects %v of the listed genuine pairs", split, r.Pairs.FalseReject)
		}
		for _, s := range r.Slices {
			if want := map[string]float64{"s0": 27. / 36, "s1": 1}[s.Value]; want > 0 && s.Rates[0].TrueAccept != want {
				t.Errorf("%s gives %s the rates %+v", split, s.Value, s.Rates)
			}
		}
	}
}

func TestAllPairsCountsThePairsOfABadImageAsRejected(t *testing.T) {
	t.Parallel()
	e := Experiment{
		Dataset: writePatterns(t, t.TempDir(), patternSize, 10, 3), Artifacts: t.TempDir(), SkipBad: true,
		Split: []string{"allpairs"}, Project: []string{"pixels"}, Fit: []string{"cosine"}, FalseAccept: []string{"0.1"},
	}
	before := resultOf(t, e)
	must(t, os.WriteFile(filepath.Join(e.Dataset, "c1", "1.pgm"), []byte("P5 cut short"), 0o600))
	r := resultOf(t, e)
	if r.Tested != before.Tested || r.Verification.Impostors != before.Verification.Impostors || r.Rates[0].Genuine != 30 {
		t.Errorf("it lists %d pairs of %d, and has the rates %+v", r.Tested, before.Tested, r.Rates)
	}

	// A tool that finds no face may also write no file.
	must(t, os.Remove(filepath.Join(e.Dataset, "c1", "1.pgm")))
	lines := []string{"path,label"}
	for image := range 30 {
		lines = append(lines, fmt.Sprintf("c%d/%d.pgm,c%[1]d", image/3, image%3))
	}
	e.Dataset = writeLines(t, filepath.Join(e.Dataset, "list.csv"), lines...)
	if listed := resultOf(t, e); listed.Rates[0] != r.Rates[0] {
		t.Errorf("a missing image gives %+v, and a bad one %+v", listed.Rates, r.Rates)
	}
}

func TestTheProbesOfSomebodyWhoCouldNotBeEnrolledAreMisses(t *testing.T) {
	t.Parallel()
	// The stranger with a bad probe stays a stranger.
	own := writeEmbeddings(t, func(person, image int) bool { return image == 0 && (person == 0 || person == 11) })
	templates, patterns, file := own, own, own
	templates.Template, templates.Tag = "photo", []string{"photo=(.*)"}
	patterns.Gallery, patterns.Test = `p\d/0`, `/[1-3]|p1\d`
	lines := []string{"path,role"}
	for row := range 48 {
		role := map[bool]string{true: "gallery", false: "test"}[row%4 == 0 && row < 40]
		lines = append(lines, fmt.Sprintf("p%d/%d.jpg,%s", row/4, row%4, role))
	}
	file.Split = []string{"file:path=" + writeLines(t, filepath.Join(t.TempDir(), "split.csv"), lines...)}
	for name, e := range map[string]Experiment{"roles": own, "templates": templates, "patterns": patterns, "a file": file} {
		if r := resultOf(t, e); r.Tested != 30 || r.Correct != 27 {
			t.Errorf("with %s, %d of %d are right", name, r.Correct, r.Tested)
		}
	}
}
