package results

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"

	"example.com/runpipe/internal/atomicfile"
	"example.com/runpipe/internal/group"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/internal/wire"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/plan"
	"example.com/runpipe/pipeline/internal/runfiles"
	"example.com/runpipe/pipeline/internal/schedule"
	"example.com/runpipe/pipeline/result"
	"example.com/runpipe/stages/score"
)

// Reading a large run's trials, pooling them and writing them out takes half as long as computing them. So the cache
// also keeps what such a run found, and a repeat whose folder still has the very same files does none of that.

const findingsStage = "results"

// leastFindingsBytes is the size of a run's records from which its findings are worth keeping.
const leastFindingsBytes = 4 << 20

// findings is what a run with no failure found and wrote. Its entry is this as JSON, and then each summary's answers.
type findings struct {
	Cells      []result.Result
	Selections []*result.Selection
	Notes      []string
	Files      map[string]atomicfile.Digest
}

// findingsKey stands for all that a run's findings depend on. Pooling and the report have no versions, so the program
// itself is a part of it. It reports false if the findings are not kept.
func findingsKey(s *schedule.Schedule) (store.Key, bool) {
	p := s.Plan
	path, _ := os.Executable() // without one, Stat fails
	program, err := os.Stat(path)
	if err != nil || s.RecordBytes() < leastFindingsBytes {
		return store.Key{}, false
	}
	return store.NewKey(
		fmt.Sprint("program ", path, program.Size(), program.ModTime().UnixNano()),
		fmt.Sprintf("settings %s %q %q %q", p.ID(p.Data.Size), p.Dataset, p.Name, config.Flags(p.Experiment)),
		fmt.Sprintf("data %s %#v %q", p.DataID(), Describe(p.Data), p.Log.Notes()),
	), true
}

// eachSummary visits the summaries of the cells and then of the selections, each with its split.
func (f *findings) eachSummary(p *plan.Plan, visit func(*score.Summary, *plan.Split)) {
	cells := p.Grid.Cells()
	for i, r := range f.Cells {
		visit(r.Summary, p.SplitOf(cells[i]))
	}
	bySplit := group.Items(cells, p.SplitOf)
	for i, selection := range f.Selections {
		if selection.Summary != nil {
			visit(selection.Summary, p.SplitOf(bySplit[i][0]))
		}
	}
}

func (f *findings) store(p *plan.Plan, key store.Key) {
	text, err := json.Marshal(f)
	if err != nil || bytes.Contains(text, []byte(`\ufffd`)) { // JSON has altered a name that is not UTF-8
		return
	}
	entry := wire.AppendBytes(nil, text)
	f.eachSummary(p, func(s *score.Summary, _ *plan.Split) { entry = wire.AppendBytes(entry, s.Answers()) })
	p.Cache.Put(findingsStage, key, "of a large run", entry)
}

func loadFindings(p *plan.Plan, key store.Key) (*findings, bool) {
	entry, _ := p.Cache.Get(findingsStage, key)
	f, fields := new(findings), wire.NewReader(entry)
	if json.Unmarshal(fields.Bytes(), f) != nil {
		return nil, false
	}
	f.eachSummary(p, func(s *score.Summary, split *plan.Split) { s.Restore(p.Index(), split.Folds, fields.Bytes()) })
	return f, fields.Err() == nil
}

func (f *findings) results(p *plan.Plan, out string) *result.Results {
	results := &result.Results{Dataset: Describe(p.Data), Stages: p.Explain(), Cells: f.Cells, Notes: f.Notes, Out: out}
	if len(f.Selections) > 0 {
		results.Selected = f.Selections[0]
	}
	if len(f.Selections) > 1 {
		results.Selections = f.Selections
	}
	return results
}

// Repeat finishes a run whose findings and trials are in the cache, and whose files are in the folder out.
// For any other run it returns no results and no error.
func Repeat(ctx context.Context, s *schedule.Schedule, out string) (*result.Results, error) {
	p := s.Plan
	key, kept := findingsKey(s)
	if !kept {
		return nil, nil
	}
	found, ok := loadFindings(p, key)
	if !ok {
		return nil, nil
	}
	folder, err := runfiles.NewWriter(out, p.Log.Warn)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	if !folder.Keep(found.Files) {
		return nil, nil
	}
	if err := s.Glance(ctx); err != nil || s.MissingTrials() > 0 {
		return nil, err
	}
	p.Log.Note(found.Notes...)
	return found.results(p, out), folder.Finish(p.Experiment, p.Data.People())
}
