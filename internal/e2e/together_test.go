package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/runpipe/internal/table"
	"example.com/runpipe/pipeline"
)

// These tests take each protocol, form of dataset and alignment through the features that all of them must work with.

const (
	tagShots = ` --tag shot=/(\d)\. `
	oneCell  = " --project pca:dims=4 --fit nearest "
	grid     = " --project pca:dims=4,8 --fit nearest --fit lda --select "
)

// report is what `run --json` prints.
type report struct {
	Stages  pipeline.Stages
	Results []struct {
		Accuracy float64
		Tested   int
	}
	Selected *struct{ Tested int }
	Out      string

	figures string // the results and the selections, as they were printed
}

func (f folder) report(args string) (r report) {
	f.Helper()
	var printed struct{ Results, Selected, Selections json.RawMessage }
	output := []byte(f.runpipe(args + " --json").stdout)
	for _, into := range []any{&r, &printed} {
		if err := json.Unmarshal(output, into); err != nil {
			f.Fatal(err)
		}
	}
	r.figures = fmt.Sprintf("%s\n%s\n%s", printed.Results, printed.Selected, printed.Selections)
	return r
}

// within runs a subtest in the same folder, beside the others.
func (f folder) within(name string, test func(f folder)) {
	f.Run(name, func(t *testing.T) {
		t.Parallel()
		test(folder{t, f.dir})
	})
}

func TestEveryFormGivesEachProtocolTheSameFigures(t *testing.T) {
	f := newFolder(t)
	f.makeDatasets()
	for _, protocol := range slices.Concat(protocols, protocolsWithFits) {
		f.within(protocol.name, func(f folder) {
			var want string
			for i, form := range forms {
				r := f.report("run " + form.flags + tagShots + protocol.flags + oneCell + "--artifacts " + protocol.name)
				suspects, _ := os.ReadFile(filepath.Join(f.dir, r.Out, "suspects.csv")) // Only allpairs has any.
				got := r.figures + string(suspects)
				if i == 0 {
					want = got
				} else if got != want {
					f.Errorf("as %s:\n%s\nas a folder:\n%s", form.name, got, want)
				}
			}
		})
	}
}

func TestAnAlignmentChangesNoProtocolsTests(t *testing.T) {
	f := newFolder(t)
	f.makeDatasets()
	for _, protocol := range protocols {
		f.within(protocol.name, func(f folder) {
			tested := func(dataset string) int {
				return f.report("run " + dataset + tagShots + protocol.flags + oneCell).Results[0].Tested
			}
			want := tested("scenes --size 16x20")
			for _, alignment := range alignments {
				if got := tested(alignment.flags); got != want || got == 0 {
					f.Errorf("--align %s makes %d tests, and no alignment %d", alignment.name, got, want)
				}
			}
		})
	}
}

func TestFeaturesWorkTogether(t *testing.T) {
	f := newFolder(t)
	f.makeDatasets()
	// Every protocol meets one dataset, and every dataset one protocol. The alignments meet a gallery and pairs too.
	datasets := slices.Concat(forms[:7], alignments, forms[7:])
	for i, protocol := range protocols {
		dataset := datasets[i%len(datasets)]
		f.within(protocol.name+"-"+dataset.name, func(f folder) {
			// A cell's name has a path as it was given, and an experiment file gives it in full.
			split := strings.ReplaceAll(protocol.flags, "path=", "path="+f.dir+"/")
			s := scenario{folder: f, name: protocol.name, flags: dataset.flags + tagShots + split}
			began := time.Now()
			s.fresh = s.run("fresh", grid)
			took := time.Since(began)

			s.checkSelection()
			s.checkCache()
			s.checkShares()
			s.checkResume(took)
			s.checkExperimentFile()
			s.checkReport()
			s.checkExport()
			s.checkComparison()
		})
	}
}

// A scenario is one protocol on one dataset. Each of its checks gets to the results of fresh by another way.
type scenario struct {
	folder
	name, flags string
	fresh       report // from an empty cache
}

func (s scenario) command(cache, flags string) string {
	return "run " + s.flags + flags + " --artifacts " + s.name + "-" + cache
}

func (s scenario) run(cache, flags string) report {
	s.Helper()
	return s.report(s.command(cache, flags))
}

func (s scenario) wantFresh(how string, got report) {
	s.Helper()
	if got.figures != s.fresh.figures {
		s.Errorf("%s gives\n%s\nand a fresh run\n%s", how, got.figures, s.fresh.figures)
	}
	files, _ := os.ReadDir(filepath.Join(s.dir, s.fresh.Out))
	for _, file := range files {
		if ext := filepath.Ext(file.Name()); ext != ".csv" && ext != ".arrow" {
			continue
		}
		if !bytes.Equal(s.read(filepath.Join(got.Out, file.Name())), s.read(filepath.Join(s.fresh.Out, file.Name()))) {
			s.Errorf("%s writes another %s than a fresh run", how, file.Name())
		}
	}
}

func (s scenario) wantNothingComputed(how string, got report) {
	s.Helper()
	if steps := got.Stages; steps.Load.Computed+steps.Project.Computed+steps.Fit.Computed+steps.Score.Computed > 0 {
		s.Errorf("%s computed %+v", how, steps)
	}
}

func (s scenario) checkSelection() {
	if got := s.fresh; got.Selected == nil || got.Selected.Tested == 0 || got.Selected.Tested != got.Results[0].Tested {
		s.Errorf("--select did not test what the cells did:\n%s", got.figures)
	}
}

func (s scenario) checkCache() {
	s.run("grown", oneCell)
	forecast, grown := s.run("grown", grid+"--dry-run").Stages, s.run("grown", grid+"--workers 1")
	s.wantFresh("a run that reuses a smaller one", grown)
	if forecast.Fit.Computed != grown.Stages.Fit.Computed || forecast.Score.Computed != grown.Stages.Score.Computed {
		s.Errorf("the dry run foresaw %+v, and the run took %+v", forecast, grown.Stages)
	}
	again := s.run("grown", grid)
	s.wantFresh("a repeated run", again)
	s.wantNothingComputed("a repeated run", again)
}

func (s scenario) checkShares() {
	for _, share := range []string{"2/3", "0/3", "1/3"} {
		s.runpipe(s.command("shared", grid+"--shard "+share))
	}
	gathered := s.run("shared", grid)
	s.wantFresh("a run after its shares", gathered)
	s.wantNothingComputed("a run after its shares", gathered)
}

// checkResume kills the run at several points, each time on the cache that the last kill left.
func (s scenario) checkResume(whole time.Duration) {
	for _, after := range []time.Duration{whole / 4, whole / 2, whole * 3 / 4} {
		cmd := exec.CommandContext(s.Context(), filepath.Join(binDir, "runpipe"), strings.Fields(s.command("killed", grid))...)
		cmd.Dir = s.dir
		if err := cmd.Start(); err != nil {
			s.Fatal(err)
		}
		time.Sleep(after)
		_, _ = cmd.Process.Kill(), cmd.Wait() // it may have finished
	}
	s.wantFresh("a run that was killed", s.run("killed", grid))
}

func (s scenario) checkExperimentFile() {
	s.wantFresh("its experiment file", s.report("run "+s.fresh.Out+"/experiment.toml --artifacts "+s.name+"-repeated"))
}

func (s scenario) checkReport() {
	page := string(s.read(filepath.Join(s.fresh.Out, "report.html")))
	for _, cell := range s.fresh.Results {
		if figure := fmt.Sprintf("%.1f", 100*cell.Accuracy); !strings.Contains(page, figure) {
			s.Errorf("the report lacks the accuracy %s", figure)
		}
	}
	for _, fault := range []string{">NaN", "NaN%", "+Inf%", "%!", "ZgotmplZ"} {
		if strings.Contains(page, fault) {
			s.Errorf("the report has %q", fault)
		}
	}
}

// rowsOf returns, sorted and once each, the values that keep picks from some columns of a table.
func (f folder) rowsOf(name string, columns []string, keep func(fields []string) []string) (rows []string) {
	f.Helper()
	err := table.ScanColumns(f.Context(), filepath.Join(f.dir, name), columns, nil, func(fields []string) {
		rows = append(rows, keep(fields)...)
	})
	if err != nil {
		f.Fatalf("%s: %v", name, err)
	}
	return slices.Compact(slices.Sorted(slices.Values(rows)))
}

// checkExport checks that the first fold's export marks for testing the very images that the run tested in that fold.
func (s scenario) checkExport() {
	flags, _, _ := strings.Cut(s.flags, " --by ")
	flags, _, _ = strings.Cut(flags, " --degrade ")
	var exported struct{ Files []string }
	places := " --to " + s.name + ".arrow --artifacts " + s.name + "-fresh"
	output := s.runpipe("export " + flags + " --project pca:dims=4 --json" + places).stdout
	if err := json.Unmarshal([]byte(output), &exported); err != nil || len(exported.Files) == 0 {
		s.Fatalf("export printed %s", output)
	}
	where := func(value string) func([]string) []string {
		return func(fields []string) []string {
			if fields[0] != value {
				return nil
			}
			return fields[1:]
		}
	}
	file, columns := "predictions.arrow", []string{"fold", "path"}
	if s.name == "pairs" {
		file, columns = "pairs.arrow", []string{"fold", "path1", "path2"}
	}
	want := s.rowsOf(filepath.Join(s.fresh.Out, file), columns, where("0"))
	if got := s.rowsOf(exported.Files[0], []string{"role", "path"}, where("test")); len(want) == 0 || !slices.Equal(got, want) {
		s.Errorf("%s tests\n%v\nand the run tested\n%v", exported.Files[0], got, want)
	}
}

func (s scenario) checkComparison() {
	var comparison struct{ Cells []struct{ A, B float64 } }
	output := s.runpipe("compare --json --max-drop 0 " + s.fresh.Out + " " + s.run("grown", grid).Out).stdout
	if err := json.Unmarshal([]byte(output), &comparison); err != nil || len(comparison.Cells) != len(s.fresh.Results) {
		s.Fatalf("compare printed %s", output)
	}
	for i, cell := range comparison.Cells {
		if want := s.fresh.Results[i].Accuracy; cell.A != want || cell.B != want {
			s.Errorf("compare gives cell %d the accuracies %+v, and the run %v", i, cell, want)
		}
	}
	// Each degradation has a column, with what --select got there.
	s.runpipe("table " + s.fresh.Out + " --to " + s.name + ".md")
	aboveFootnotes, _, _ := strings.Cut(string(s.read(s.name+".md")), "\n\n")
	lines := strings.Split(strings.TrimSpace(aboveFootnotes), "\n")
	if columns := strings.Count(lines[0], "|") - 2; len(lines) != 3 || columns != max(1, strings.Count(s.flags, "--degrade")) {
		s.Errorf("the table is\n%s", strings.Join(lines, "\n"))
	}
}
