package plan

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/stages"
)

func TestOneSearchGivesEachFoldOfLOOItsOwnAnswer(t *testing.T) {
	rows, random := []byte("label,clip,f0,f1,f2\n"), rand.New(rand.NewPCG(1, 2))
	for row := range 260 {
		far := 1.0
		if row == 0 {
			far = 1e9 // it has nearly all the variance
		}
		rows = fmt.Appendf(rows, "p%d,c%d,%g,%g,%g\n", row/10, row/2,
			float64(row/10)+2*random.Float64(), far*random.Float64(), random.Float64())
	}
	e := config.Experiment{
		Dataset: filepath.Join(t.TempDir(), "rows.csv"), Artifacts: t.TempDir(), Split: []string{"loo"},
		Fit: []string{"nearest:metric=euclidean,chi2", "cosine", "nearest:metric=cosine", "nearest:rule=mean"},
	}
	if err := os.WriteFile(e.Dataset, rows, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, e.Group = range []string{"", "clip"} {
		ctx, p, err := Start(t.Context(), e, Access{})
		if err != nil {
			t.Fatal(err)
		}
		for place := range p.Grid.Axes[config.Fit] {
			for _, f := range slices.Concat(p.Folds()[:3], p.Folds()[70:90]) {
				steps := p.CellSteps(config.Cell{config.Fit: place}, f)
				if shares := steps.SharesSearch(place); shares != (place < 3) {
					t.Fatalf("%s: sharing a search is %v", p.Grid.Fit(place), shares)
				}
				record, err := steps.Trials[0].Get(ctx)
				alone, aloneErr := steps.score(ctx, []int{place}, []stages.Spec{p.Grid.Fit(place)})
				if err != nil || aloneErr != nil {
					t.Fatal(err, aloneErr)
				}
				got, want := record.Outcome, alone[0].Outcome
				near := func(a, b float64) bool { return math.Abs(a-b) <= 1e-6*math.Abs(b) }
				if !slices.Equal(got.Predicted, want.Predicted) || !slices.Equal(got.Rank, want.Rank) ||
					!slices.EqualFunc(got.Score, want.Score, near) {
					t.Errorf("%s, %s: got %+v, want %+v", p.Grid.Fit(place), f.Title, got, want)
				}
			}
		}
		p.Close()
	}
}
