package pipeline

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/plan"
)

// A shot is one row of a drawn table of embeddings. Shots of one picture are twins.
type shot struct {
	person, n, clip, picture int
	weight                   float64
}

func (s shot) path() string { return fmt.Sprintf("p%d/%d.jpg", s.person, s.n) }

// album names the shot's template.
func (s shot) album() string { return fmt.Sprint("album", s.clip) }

func (s shot) embedding() []float64 {
	own, noise := rand.New(rand.NewPCG(uint64(s.person), 0)), rand.New(rand.NewPCG(uint64(s.picture), 1))
	row := make([]float64, 16)
	for i := range row {
		row[i] = math.Round(64*(own.NormFloat64()+noise.NormFloat64())) / 64
	}
	return row
}

// drawShots gives each person six clips of two shots. The last shot of every third person is a twin of their first.
func drawShots(people int) (shots []shot) {
	for i := range 12 * people {
		s := shot{person: i / 12, n: i % 12, clip: i / 2, picture: i, weight: float64(1 + i%3)}
		if i%36 == 11 {
			s.picture = i - 11
		}
		shots = append(shots, s)
	}
	return shots
}

func writeShots(t *testing.T, path string, shots []shot) string {
	lines := []string{"path,label,clip,album,site,hat,take,quality"}
	for i := range shots[0].embedding() {
		lines[0] += fmt.Sprint(",f", i)
	}
	for _, s := range shots {
		numbers := strings.ReplaceAll(strings.Trim(fmt.Sprint(s.embedding()), "[]"), " ", ",")
		lines = append(lines, fmt.Sprintf("%s,p%d,clip%d,%s,site%d,hat%d,take%d,%v,%s",
			s.path(), s.person, s.clip, s.album(), s.person%2, s.clip%2, s.n/2, s.weight, numbers))
	}
	return writeLines(t, path, lines...)
}

// shotsOf returns the shots behind some rows of a plan, which are either shots or templates.
func shotsOf(p *plan.Plan, shots []shot, rows []int) []shot {
	isNamed := map[string]bool{}
	for _, row := range rows {
		isNamed[p.Index().Paths[row]] = true
	}
	return slices.DeleteFunc(slices.Clone(shots), func(s shot) bool { return !isNamed[s.path()] && !isNamed[s.album()] })
}

// firstScores returns each cell's score for the first test of the first fold, and the rows of that test.
func firstScores(t *testing.T, p *plan.Plan) (scores []float64, rows []int) {
	fold := p.Splits[0].Outer[0]
	for _, c := range p.Grid.Cells() {
		record, err := p.CellSteps(c, fold).Trials[0].Get(t.Context())
		must(t, err)
		if fold.Pairs != nil {
			scores, rows = append(scores, record.PairScores[0]), []int{fold.Pairs[0].A, fold.Pairs[0].B}
		} else {
			scores, rows = append(scores, record.Outcome.Score[0]), fold.Test[:1]
		}
	}
	return scores, rows
}

func TestNothingLearnedSeesATestImageItsTwinOrItsClip(t *testing.T) {
	t.Parallel()
	naming, pairing := []string{"nearest", "cosine", "lda", "flmc:shortlist=3"}, []string{"nearest:metric=cosine", "plda"}
	for name, e := range map[string]Experiment{
		"kfold":                 {Split: []string{"kfold:n=3"}, Fit: naming, Select: true},
		"random":                {Split: []string{"random:train=5:repeats=2"}, Fit: naming, Select: true},
		"openset":               {Split: []string{"openset:n=3"}, Fit: naming},
		"disjoint":              {Split: []string{"disjoint:n=3:gallery=3"}, Fit: naming, Select: true},
		"loo":                   {Split: []string{"loo"}, Fit: naming},
		"allpairs":              {Split: []string{"allpairs:n=3"}, Fit: pairing},
		"templates":             {Split: []string{"kfold:n=3"}, Fit: naming, Template: "album:weight=quality", Select: true},
		"templates in allpairs": {Split: []string{"allpairs:n=3"}, Fit: pairing, Template: "album"},
		"templates by default":  {Fit: naming, Template: "album"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			planOn := func(shots []shot) *plan.Plan {
				e.Dataset, e.Artifacts = writeShots(t, filepath.Join(t.TempDir(), "t.csv"), shots), t.TempDir()
				if e.Split != nil {
					e.Group = "clip"
				}
				return startPlan(t, e)
			}
			shots := drawShots(22) // enough for loo to search once for all its folds
			p := planOn(shots)
			for _, f := range p.Splits[0].Outer {
				for _, part := range append([]*plan.Fold{f}, f.Inner...) {
					known, tested := slices.Concat(part.Train, part.Gallery), slices.Concat(part.ScoredRows, f.ScoredRows)
					wantApart(t, part.Title, shotsOf(p, shots, known), shotsOf(p, shots, tested))
				}
			}

			// One test's scores move with the training images, and not with the fold's other tests.
			want, probes := firstScores(t, p)
			if e.Fit[0] == "nearest" && want[0] > -1e-6 {
				t.Errorf("%s is matched with its own picture", p.Index().Paths[probes[0]])
			}
			redrawn := func(rows []int) []float64 {
				changed, kept, edited := shotsOf(p, shots, rows), shotsOf(p, shots, probes), slices.Clone(shots)
				for i, s := range shots {
					isTwin := func(other shot) bool { return other.picture == s.picture }
					if slices.ContainsFunc(changed, isTwin) && !slices.ContainsFunc(kept, isTwin) {
						edited[i].picture += len(shots)
					}
				}
				scores, _ := firstScores(t, planOn(edited))
				return scores
			}
			fold := p.Splits[0].Outer[0]
			afterTests, afterTraining := redrawn(fold.ScoredRows), redrawn(fold.Train)
			for i, fit := range e.Fit {
				if math.Abs(afterTests[i]-want[i]) > 1e-12 {
					t.Errorf("other test images move a score of %s from %v to %v", fit, want[i], afterTests[i])
				}
			}
			if slices.Equal(afterTraining, want) {
				t.Error("the training images move no score")
			}
		})
	}
}

func wantApart(t *testing.T, fold string, learned, tested []shot) {
	t.Helper()
	for _, a := range learned {
		if i := slices.IndexFunc(tested, func(b shot) bool { return a.clip == b.clip || a.picture == b.picture }); i >= 0 {
			t.Errorf("%s learns from %s and tests %s", fold, a.path(), tested[i].path())
			return
		}
	}
}

// Each edit is made on top of those before it, so the cache always holds the steps that a lacking key would bring back.
func TestAfterEachEditOfATableOrItsFlagsTheCachedRunEqualsAFreshOne(t *testing.T) {
	t.Parallel()
	for split, fits := range map[string][]string{
		"loo": {"nearest"}, "kfold:n=2": {"cosine", "flmc:shortlist=2,3"}, "allpairs": {"cosine"}, "allpairs:n=2": {"plda"},
	} {
		t.Run(split, func(t *testing.T) {
			t.Parallel()
			shots := drawShots(6)
			if split == "loo" {
				shots = drawShots(22) // enough to search once for all the folds
			}
			e := Experiment{Dataset: filepath.Join(t.TempDir(), "t.csv"), Artifacts: t.TempDir(), Split: []string{split}, Fit: fits}
			before := ""
			for i, edit := range []func(){
				func() {},
				func() { e.FalseAccept = []string{"0.2,0.03"} },
				func() { e.By = []string{"site,hat"} },
				func() { e.KeepDuplicates = true },
				func() { e.Group, e.KeepDuplicates = "clip", false },
				func() { shots[2].clip = shots[4].clip },
				func() { shots[5].picture = 1000 },
				func() { shots[14].picture = shots[17].picture },
				func() { e.Template = "album" },
				func() { e.Template = "album:weight=quality" },
				func() { shots[3].weight, shots[6].weight = 9, 9 },
				func() { e.Template = "album:media=take:weight=quality" },
			} {
				edit()
				writeShots(t, e.Dataset, shots)
				cached := goodRun(t, e)
				cached.mustEqual(t, freshRun(t, e), fmt.Sprint("after edit ", i, config.Flags(config.Experiment(e))))
				if cached.seen["results"] == before {
					t.Errorf("edit %d changes no result, and so shows nothing", i)
				}
				before = cached.seen["results"]
			}
		})
	}
}

// A fold of over 262,144 pairs is screened in integers, and only its highest impostors are exact.
func TestTheCosineHasExactOperatingPointsInALargeFold(t *testing.T) {
	t.Parallel()
	const people, enrolled = 400, 2
	var shots []shot
	for i := range 4 * people {
		shots = append(shots, shot{person: i / 4, n: i % 4, clip: i, picture: i})
	}
	var genuine, impostors []float64
	rows := make([][]float64, len(shots))
	for i, s := range shots {
		rows[i] = s.embedding()
		floats.Scale(1/floats.Norm(rows[i], 2), rows[i])
	}
	for i, probe := range shots {
		for person := 0; person < people && probe.n >= enrolled; person++ {
			score := float64(float32(max(floats.Dot(rows[i], rows[4*person]), floats.Dot(rows[i], rows[4*person+1]))))
			if person == probe.person {
				genuine = append(genuine, score)
			} else {
				impostors = append(impostors, score)
			}
		}
	}
	slices.Sort(impostors)
	e := Experiment{
		Dataset: writeShots(t, filepath.Join(t.TempDir(), "t.csv"), shots), Artifacts: t.TempDir(),
		Split: []string{fmt.Sprint("first:train=", enrolled)}, Fit: []string{"cosine"},
	}
	// The fold makes about one impostor in 32 exact. So 0.0312 lies at the edge of those, and 0.3 far beyond.
	for _, rates := range [][]string{nil, {"0.0312,1e-5"}, {"0.3,1e-3"}} {
		e.FalseAccept = rates
		got := resultOf(t, e).Rates
		if len(got) < 2 {
			t.Fatalf("--false-accept %v gives %+v", rates, got)
		}
		for _, rate := range got {
			threshold := impostors[len(impostors)-1-int(rate.At*float64(len(impostors)))]
			share := func(scores []float64) float64 {
				return float64(floats.Count(func(score float64) bool { return score > threshold }, scores)) / float64(len(scores))
			}
			if float32(rate.Threshold) != float32(threshold) || rate.TrueAccept != share(genuine) || rate.FalseAccept != share(impostors) {
				t.Errorf("got %+v, want the threshold %v and the rates %v and %v", rate, threshold, share(impostors), share(genuine))
			}
		}
	}
}
