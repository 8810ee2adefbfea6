package pipeline

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/runpipe/internal/store"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/plan"
)

// cacheFiles lists the files that hold steps and memos, relative to the cache's folder.
func cacheFiles(t *testing.T, artifacts string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(store.Dir(artifacts), "*", "*.*.*"))
	must(t, err)
	for i := range paths {
		paths[i] = strings.TrimPrefix(paths[i], store.Dir(artifacts))
	}
	return paths
}

func TestDamageToAnyFileIsReportedOnceAndChangesNoResult(t *testing.T) {
	t.Parallel()
	original := smallExperiment(t)
	want, wantWidened := goodRun(t, original), freshRun(t, widened(original))
	files := cacheFiles(t, original.Artifacts)
	for _, kind := range []string{".pixels", ".arrow", ".memo", "load.", "project.", "fit.", "score.", "pictures."} {
		if !slices.ContainsFunc(files, func(path string) bool { return strings.Contains(path, kind) }) {
			t.Fatalf("the cache has no %s file: %q", kind, files)
		}
	}
	flip := func(data []byte, i int) []byte { data[i] ^= 1; return data }
	damages := []struct {
		name  string
		apply func(data, another []byte) []byte // nil deletes the file
	}{
		{"flipped early", func(data, _ []byte) []byte { return flip(data, 10) }},
		{"flipped late", func(data, _ []byte) []byte { return flip(data, len(data)-1) }},
		{"truncated", func(data, _ []byte) []byte { return data[:len(data)/2] }},
		{"replaced", func(_, another []byte) []byte { return another }},
		{"deleted", func(_, _ []byte) []byte { return nil }},
	}
	for i := 0; i < len(files)*len(damages); i += stride(7) {
		file, neighbour, damage := files[i/len(damages)], files[(i/len(damages)+1)%len(files)], damages[i%len(damages)]
		e, a := withCacheCopy(t, original), plan.Access{Streamed: i%2 == 1}
		path, when := store.Dir(e.Artifacts)+file, file+" "+damage.name
		data, err := os.ReadFile(path)
		must(t, err)
		another, err := os.ReadFile(store.Dir(e.Artifacts) + neighbour)
		must(t, err)
		must(t, os.Remove(path))
		wantReports := 0
		if data = damage.apply(data, another); data != nil {
			must(t, os.WriteFile(path, data, 0o600))
			// Fingerprints are read only when the images change.
			if !strings.HasPrefix(filepath.Base(file), "twins.") || filepath.Ext(file) != ".facts" {
				wantReports = 1
			}
		}

		same, needing, after := tryRun(t.Context(), e, a), tryRun(t.Context(), widened(e), a), tryRun(t.Context(), widened(e), a)
		same.mustEqual(t, want, when)
		needing.mustEqual(t, wantWidened, when)
		after.mustEqual(t, wantWidened, when)
		if reports := same.mentions(path+" is damaged") + needing.mentions(path+" is damaged"); reports != wantReports {
			t.Errorf("%s: reported %d times, want %d: %q, %q", when, reports, wantReports, same.told, needing.told)
		}
		if computed(after.Stages) > 0 || len(after.told) > 0 {
			t.Errorf("%s: the cache did not heal: %+v, %q", when, after.Stages, after.told)
		}
	}
}

func TestRecomputeFindsAWrongStepWithASoundDigest(t *testing.T) {
	e := smallExperiment(t)
	goodRun(t, e)
	recompute := func() Recheck {
		checks, err := Recompute(t.Context(), e.Artifacts, 8)
		if err != nil || len(checks) != 1 || checks[0].Problem != "" || checks[0].Compared != 2 {
			t.Fatalf("got %+v, %v; want one dataset with both its steps compared", checks, err)
		}
		return checks[0]
	}
	if check := recompute(); len(check.Differ) > 0 {
		t.Errorf("a sound cache differs: %+v", check)
	}

	r := startPlan(t, e)
	for _, file := range cacheFiles(t, e.Artifacts) {
		if strings.HasPrefix(filepath.Base(file), "score") {
			must(t, os.Remove(store.Dir(e.Artifacts)+file))
		}
	}
	for i, f := range r.Folds() {
		trial := r.CellSteps(config.Cell{}, f).Trials[0]
		record, err := trial.Compute(t.Context())
		must(t, err)
		record.Outcome.Score[0] += float64(i) / 100
		r.Cache.Put("score", trial.Key, "", trial.Form.Encode(record))
	}
	r.Store.Flush()
	if check := recompute(); !slices.Equal(check.Differ, []string{"meansvd:k=3 with lda, fold 1"}) {
		t.Errorf("got %+v; want fold 1 to differ", check)
	}
}

// startPlan returns e's plan, which has computed nothing past load.
func startPlan(t *testing.T, e Experiment) *plan.Plan {
	t.Helper()
	_, p, err := plan.Start(t.Context(), config.Experiment(e), plan.Access{})
	must(t, err)
	t.Cleanup(p.Close)
	return p
}
