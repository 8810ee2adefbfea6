package pipeline

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"example.com/runpipe/internal/store"
	"example.com/runpipe/pipeline/internal/plan"
)

func TestAllPairsInSharesOrAfterAKillGiveTheSameRates(t *testing.T) {
	t.Parallel()
	const rows = 17_000 // two blocks
	random, text := rand.New(rand.NewPCG(1, 2)), []byte("label,a,b,c\n")
	for i := range rows {
		text = fmt.Appendf(text, "p%d,%.4f,%.4f,%.4f\n", i/2, float64(i/2%7)+random.Float64(), random.NormFloat64(), random.NormFloat64())
	}
	e := Experiment{Dataset: filepath.Join(t.TempDir(), "t.csv"), Artifacts: t.TempDir(), Recipe: "embeddings", Workers: 1}
	must(t, os.WriteFile(e.Dataset, text, 0o600))
	for i := range 2 {
		share, err := RunShare(t.Context(), e, Share{Index: i, Count: 2})
		must(t, err)
		if share.Stages.Score.Computed == 0 {
			t.Errorf("share %d scored no block", i)
		}
	}
	shared := goodRun(t, e)
	e.Workers = 3
	whole := freshRun(t, e)
	if computed(shared.Stages) != 0 || !reflect.DeepEqual(shared.seen, whole.seen) {
		t.Errorf("after its shares a run computed %+v and found\n%s\nin place of\n%s",
			shared.Stages, shared.seen["results"], whole.seen["results"])
	}
	if v := whole.Cells[0].Verification; v.Genuine+v.Impostors != rows*(rows-1)/2 {
		t.Errorf("got %+v", v)
	}

	// As after kill -9, nothing more reaches the cache once it holds a block, which is the only entry of a megabyte.
	e.Artifacts, e.Workers = t.TempDir(), 1
	ctx, kill := context.WithCancel(t.Context())
	defer kill()
	tryRun(ctx, e, plan.Access{FS: hookedFS{func(string, string) error {
		packs, _ := filepath.Glob(filepath.Join(store.Dir(e.Artifacts), "*", "score.*"))
		for _, pack := range packs {
			if info, err := os.Stat(pack); err == nil && info.Size() > 1<<20 {
				kill()
			}
		}
		return ctx.Err()
	}}})
	resumed := goodRun(t, e)
	resumed.mustEqual(t, whole, "after a kill between two blocks")
	if scored := resumed.Stages.Score; scored.Computed == 0 || scored.Cached == 0 {
		t.Errorf("with one block done and one to do, the run took %+v", scored)
	}
}
