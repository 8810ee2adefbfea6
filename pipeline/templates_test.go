package pipeline

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"example.com/runpipe/internal/table"
)

// ijbSet is a small set in the files that InsightFace gives with IJB-C. Twelve people have three templates each. Template k
// has the images 3k+1 and 3k+2, which are one medium, and 3k+3. The templates' numbers are also those of images.
type ijbSet struct {
	dir    string
	table  []string    // with a header
	pooled [][]float64 // by template
}

func (s ijbSet) path(name string) string { return filepath.Join(s.dir, name) }

func writeIJB(t *testing.T) ijbSet {
	s, random := ijbSet{dir: t.TempDir(), table: []string{"path,f0,f1,f2,f3,f4,f5,f6,f7"}}, rand.New(rand.NewPCG(1, 2))
	files, centre := map[string][]string{}, make([]float64, 8)
	add := func(name, format string, args ...any) {
		files[name] = append(files[name], fmt.Sprintf(format, args...))
	}
	for _, name := range []string{"gallery_G1", "gallery_G2", "probe_mixed"} {
		add("1N_"+name+".csv", "TEMPLATE_ID,SUBJECT_ID,FILENAME,SIGHTING_ID")
	}
	for k := range 36 {
		list := "1N_probe_mixed.csv"
		if k%3 == 0 {
			list = fmt.Sprintf("1N_gallery_G%d.csv", 1+k/18)
			for j := range centre {
				centre[j] = random.NormFloat64()
			}
		}
		sum := make([]float64, 8)
		for i, factor := range []float64{0.5, 0.5, 1} {
			image, medium, weight := 3*k+i+1, 2*k+i/2, 0.5+random.Float64()
			line := fmt.Sprint(image, ".jpg")
			for j, mean := range centre {
				value := mean + 0.2*random.NormFloat64()
				line += fmt.Sprint(",", value)
				sum[j] += factor * weight * value
			}
			s.table = append(s.table, line)
			add("face_tid_mid.txt", "%d.jpg %d %d", image, k+1, medium)
			add("name_5pts_score.txt", "%d.jpg 1 2 3 4 5 6 7 8 9 10 %v", image, weight)
			add(list, "%d,%d,img/%d.jpg,%d", k+1, 100+k/3, image, medium)
		}
		floats.Scale(1/floats.Norm(sum, 2), sum)
		s.pooled = append(s.pooled, sum)
		for enrolled := 0; enrolled < 36 && k%3 > 0; enrolled += 3 {
			add("template_pair_label.txt", "%d %d %v", enrolled+1, k+1, map[bool]int{true: 1}[enrolled/3 == k/3])
		}
	}
	for name, lines := range files {
		writeLines(t, s.path("ijbc_"+name), lines...)
	}
	writeLines(t, s.path("e.csv"), s.table...)
	return s
}

func (s ijbSet) verification(t *testing.T) Experiment {
	return Experiment{
		Dataset: s.path("e.csv"), Artifacts: t.TempDir(),
		Meta:     []string{s.path("ijbc_face_tid_mid.txt"), s.path("ijbc_name_5pts_score.txt")},
		Template: "template:media=media:weight=score", Split: []string{"pairs:path=" + s.path("ijbc_template_pair_label.txt")},
	}
}

func resultOf(t *testing.T, e Experiment) Result {
	t.Helper()
	results, err := Run(t.Context(), e)
	must(t, err)
	if len(results.Cells) != 1 {
		t.Fatalf("got %d cells", len(results.Cells))
	}
	return results.Cells[0]
}

func wantRefusal(t *testing.T, e Experiment, want string) {
	t.Helper()
	if _, err := Run(t.Context(), e); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one with %q", err, want)
	}
}

func TestPairsOfTemplatesNeedNoLabelsAndScoreAsInsightFaceDoes(t *testing.T) {
	t.Parallel()
	s := writeIJB(t)
	e := s.verification(t)
	e.Out = filepath.Join(t.TempDir(), "out")
	if r := resultOf(t, e); r.Fit != "cosine" || r.Tested != 288 || *r.AUC < 0.99 {
		t.Errorf("%s tests %d pairs with the AUC %v", r.Fit, r.Tested, *r.AUC)
	}
	rows := 0
	must(t, table.ScanColumns(t.Context(), filepath.Join(e.Out, "pairs.arrow"), []string{"path1", "path2", "score"}, nil, func(f []string) {
		a, _ := strconv.Atoi(f[0])
		b, _ := strconv.Atoi(f[1])
		got, _ := strconv.ParseFloat(f[2], 64)
		if want := floats.Dot(s.pooled[a-1], s.pooled[b-1]); math.Abs(got-want) > 1e-12 {
			t.Errorf("templates %d and %d score %v, want %v", a, b, got, want)
		}
		rows++
	}))
	if rows != 288 {
		t.Errorf("pairs.arrow has %d rows", rows)
	}
	e.Out, e.Template = "", "template:weight=quality"
	wantRefusal(t, e, "has a value of quality")
	e.Template = ""
	wantRefusal(t, e, "--template template")
}

func TestTemplatesAreSearchedInTheListedGalleries(t *testing.T) {
	t.Parallel()
	s := writeIJB(t)
	e := s.verification(t)
	e.Split, e.Fit = nil, []string{"cosine"}
	wantRefusal(t, e, "the templates have no labels")
	e.Meta = append(e.Meta, s.path("ijbc_1N_gallery_G1.csv"), s.path("ijbc_1N_probe_mixed.csv"))
	if r := resultOf(t, e); r.Correct != 12 || r.Tested != 12 || r.OpenSet == nil {
		t.Errorf("with one gallery: %+v", r.Summary)
	}
	e.Meta = append(e.Meta, s.path("ijbc_1N_gallery_G2.csv"))
	if r := resultOf(t, e); r.Correct != 24 || r.Tested != 24 || r.OpenSet != nil {
		t.Errorf("with both galleries: %+v", r.Summary)
	}

	// NIST's own lists name the images, and may put one in several templates.
	const header = "TEMPLATE_ID,SUBJECT_ID,FILENAME,SIGHTING_ID"
	more := writeLines(t, s.path("probes.csv"), header, "90,100,img/4.jpg,1", "90.0,100.0,img/7.jpg,2")
	e.Meta, e.Template = append(e.Meta[2:], more), "TEMPLATE_ID:media=SIGHTING_ID"
	if r := resultOf(t, e); r.Correct != 25 || r.Tested != 25 {
		t.Errorf("with images in two templates: %+v", r.Summary)
	}
	writeLines(t, more, header, "90,101,img/4.jpg,1")
	wantRefusal(t, e, "4.jpg is in templates of both 100 and 101")
}

func TestAPairWithoutAFaceIsRejectedAndNotDropped(t *testing.T) {
	t.Parallel()
	s := writeIJB(t)
	lines := []string{"path1,path2,same"}
	for person := range 12 {
		lines = append(lines, fmt.Sprintf("%d.jpg,%d.jpg,1\n%[1]d.jpg,%[3]d.jpg,0", 9*person+1, 9*person+2, (9*person+11)%108))
	}
	e := s.verification(t)
	e.Meta, e.Template, e.Split = nil, "", []string{"pairs:path=" + writeLines(t, s.path("pairs.csv"), lines...)}
	if r := resultOf(t, e); r.Correct != 24 {
		t.Fatalf("with every face: %+v", r.Summary)
	}
	for _, row := range []string{"", "1.jpg,0,0,0,0,0,0,0,0", "1.jpg,NaN,1,1,1,1,1,1,1"} {
		writeLines(t, e.Dataset, slices.Replace(slices.Clone(s.table), 1, 2, row)...)
		e.SkipBad, e.Out = false, ""
		wantRefusal(t, e, "--skip-bad")
		e.SkipBad, e.Out = true, filepath.Join(t.TempDir(), "out")
		if r := resultOf(t, e); r.Tested != 24 || r.Correct != 23 || r.Pairs.FalseReject != 1./12 || r.Unscored != 0 {
			t.Errorf("with the row %q: %+v", row, r.Summary)
		}
		var rejected []string
		must(t, table.ScanColumns(t.Context(), filepath.Join(e.Out, "pairs.arrow"), []string{"path1", "path2", "predicted"}, nil,
			func(f []string) {
				if f[0] == "1.jpg" && f[2] == "false" {
					rejected = append(rejected, f[1])
				}
			}))
		if !slices.Equal(rejected, []string{"2.jpg", "11.jpg"}) {
			t.Errorf("with the row %q, pairs.arrow rejects 1.jpg with %v", row, rejected)
		}
	}
	e.Fit = []string{"plda"}
	wantRefusal(t, e, "--label")
}

func TestAnImageThatAJoinedTableLacksIsABadFile(t *testing.T) {
	t.Parallel()
	lines := []string{"path,f0,f1"}
	for image := 1; image < 30; image++ {
		lines = append(lines, fmt.Sprintf("c%d/%d.pgm,%v,%v", image/3, image%3, math.Cos(float64(image/3)), math.Sin(float64(image/3))))
	}
	e := Experiment{
		Dataset: writePatterns(t, t.TempDir(), patternSize, 10, 3), Artifacts: t.TempDir(), Split: pairSplit(t, 10, 3),
		Project: []string{"table:path=" + writeLines(t, filepath.Join(t.TempDir(), "e.csv"), lines...)}, Fit: []string{"cosine"},
	}
	wantRefusal(t, e, "--skip-bad")
	e.SkipBad = true
	if r := resultOf(t, e); r.Tested != 40 || r.Correct != 38 {
		t.Errorf("got %+v", r.Summary)
	}
}

func TestAProbeTemplateWithoutAFaceIsAMiss(t *testing.T) {
	t.Parallel()
	s := writeIJB(t)
	e := s.verification(t)
	e.Split, e.Meta = nil, append(e.Meta, s.path("ijbc_1N_gallery_G1.csv"), s.path("ijbc_1N_probe_mixed.csv"))
	// Both probes of the first person, who would win a tie, have no face. Nor has one stranger.
	for _, features := range []string{"", ",NaN,1,1,1,1,1,1,1"} {
		var lines []string
		for image, line := range s.table {
			switch {
			case image < 4 || image > 9 && image < 106:
				lines = append(lines, line)
			case features != "":
				lines = append(lines, fmt.Sprint(image, ".jpg", features))
			}
		}
		writeLines(t, e.Dataset, lines...)
		e.SkipBad = false
		wantRefusal(t, e, "--skip-bad")
		e.SkipBad = true
		for _, fit := range []string{"cosine", "nearest"} {
			e.Fit = []string{fit}
			if r := resultOf(t, e); r.Tested != 12 || r.Correct != 10 {
				t.Errorf("%s with the features %q: %+v", fit, features, r.Summary)
			}
		}
	}
}

func TestTemplatesCutFromOneClipStayOnOneSide(t *testing.T) {
	t.Parallel()
	// A row shows only its clip, so any accuracy above chance is a leak. Each clip is cut into two templates.
	lines, random := []string{"path,label,template,clip,f0,f1,f2,f3,f4,f5,f6,f7"}, rand.New(rand.NewPCG(3, 4))
	for clip := range 60 {
		var look [8]float64
		for j := range look {
			look[j] = random.NormFloat64()
		}
		for frame := range 4 {
			line := fmt.Sprintf("%d-%d.jpg,p%d,%d,%d", clip, frame, clip/6, 2*clip+frame/2, clip%6)
			for _, value := range look {
				line += fmt.Sprint(",", value+0.01*random.NormFloat64())
			}
			lines = append(lines, line)
		}
	}
	e := Experiment{
		Dataset: writeLines(t, filepath.Join(t.TempDir(), "e.csv"), lines...), Artifacts: t.TempDir(),
		Template: "template:media=clip", Fit: []string{"cosine"},
	}
	if r := resultOf(t, e); r.Tested != 120 || r.Accuracy > 0.3 {
		t.Errorf("%d of %d are right, where chance gives a tenth", r.Correct, r.Tested)
	}
	e.Split, e.KeepDuplicates = []string{"allpairs"}, true // which is about pictures, and not clips
	if r := resultOf(t, e); r.Verification.Genuine != 10*(12*11/2-6) {
		t.Errorf("there are %d genuine pairs", r.Verification.Genuine)
	}
}
