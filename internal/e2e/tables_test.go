package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"example.com/runpipe/internal/testenv"
)

func TestTablesFromPython(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"forms", "folds", "columns"} {
		t.Run(name, func(t *testing.T) {
			newFolder(t).python(filepath.Join(testenv.Root(), "internal", "e2e", "testdata", "check_"+name+".py"))
		})
	}
}

func TestPublishedMatlabSplits(t *testing.T) {
	cai := testenv.Shared(t, "data/cai")
	args := fmt.Sprintf("%s/ORL_32x32.mat --shape 32x32 --project pixels --fit nearest --split file:path=%[1]s/ORL/2Train", cai)
	got := newFolder(t).counts(args)
	if want := [2]int{11270, 16000}; got != want {
		t.Errorf("got %v right and tested, want %v", got, want)
	}
}

func TestArrow15ReadsEveryExport(t *testing.T) {
	f := withFaces(t)
	reader := filepath.Join(f.dir, "arrow15")
	module := filepath.Join(testenv.Root(), "internal", "e2e", "arrow15")
	if o := f.try("go", "mod", "download", "-C", module); o.status != 0 {
		testenv.Missing(t, "to download version 15 of Arrow's Go library: "+o.stderr)
	}
	f.must("go", "build", "-C", module, "-buildvcs=false", "-ldflags=-w", "-o", reader)
	for args, wantRows := range map[string]int{
		"": 36, "--dtype float32": 36, "--layout list --prep median": 36, "--layout list --dtype float32 --project pixels": 36,
		"--fit lda --split first:train=3 --tag n=([0-9]+).pgm": 36, "--scores": 36 * 6,
	} {
		var tables [2]struct {
			Settings map[string]string
			Records  [][]map[string]any
		}
		for i, file := range []string{"f.arrow", "f.parquet"} {
			f.export("faces --to " + file + " " + args)
			if err := json.NewDecoder(strings.NewReader(f.must(reader, file).stdout)).Decode(&tables[i]); err != nil {
				t.Fatal(err)
			}
			if s := tables[i].Settings; s["dataset"] != "faces" || s["size"] != "12x14" || s["learned_from"] == "" {
				t.Errorf("export %s: %s has the settings %v", args, file, s)
			}
		}
		arrow, parquet := slices.Concat(tables[0].Records...), slices.Concat(tables[1].Records...)
		if len(arrow) != wantRows || arrow[0]["label"] != "synthetic-1" || !reflect.DeepEqual(arrow, parquet) {
			t.Errorf("export %s: %d rows from Arrow and %d from Parquet, want the same %d", args, len(arrow), len(parquet), wantRows)
		}
	}
}
