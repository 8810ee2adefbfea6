package results

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/store"
	"example.com/runpipe/internal/table"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/plan"
	"example.com/runpipe/pipeline/internal/report"
	"example.com/runpipe/pipeline/internal/runfiles"
	"example.com/runpipe/pipeline/internal/step"
	"example.com/runpipe/pipeline/result"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/score"
)

// allPairsFindings is the little that is kept of a cell's blocks, once its result is complete.
type allPairsFindings struct {
	curves       *score.CurveSet
	falseAccepts []score.Match // at the strictest operating point
}

// poolAllPairs completes the results of allpairs, one at a time since their blocks are large, and then looks for suspects.
func (run *finishedRun) poolAllPairs(ctx context.Context, subgroups []stages.Column) error {
	for place, c := range run.cells {
		if !run.SplitOf(c).TestsAllPairs() || run.results[place].Summary == nil {
			continue
		}
		if err := run.poolBlocks(ctx, place, subgroups); err != nil {
			return err
		}
	}
	return run.findSuspects(ctx)
}

// poolBlocks completes the result at a place, which so far rests on the listed pairs, from all the pairs.
func (run *finishedRun) poolBlocks(ctx context.Context, place int, subgroups []stages.Column) error {
	c, r := run.cells[place], &run.results[place]
	var blocks []*score.Block
	var scores []*score.BlockScores
	for _, f := range run.SplitOf(c).Outer {
		for _, part := range f.Blocks {
			record, err := run.Record(ctx, c, part)
			if err != nil {
				r.Summary, r.Slices, r.Gaps, r.Error = nil, nil, nil, fmt.Sprintf("%s: %v", part.Title, err)
				return ctx.Err()
			}
			blocks, scores = append(blocks, part.Block), append(scores, record.Block)
		}
	}
	all := score.PoolBlocks(blocks, scores)
	all.Complete(r.Summary, run.Rates)
	for _, column := range subgroups {
		all.CompleteSlices(r.Slices, column, r.Rates)
	}
	r.Gaps = score.Gaps(r.Slices)
	run.allPairs[place].curves = all.Curves()
	if len(r.Rates) > 0 {
		run.allPairs[place].falseAccepts = all.FalseAccepts(r.Rates[len(r.Rates)-1])
	}
	return nil
}

// findSuspects looks for wrong labels and aliases with the best cell on the first test of all pairs, if there is one.
func (run *finishedRun) findSuspects(ctx context.Context) error {
	rankings := result.Rank(run.results)
	first := slices.IndexFunc(rankings, func(r result.Ranking) bool { return run.SplitOf(run.cells[r.Places[0]]).TestsAllPairs() })
	if first < 0 {
		return nil
	}
	place, index := rankings[first].Places[0], run.Index()
	run.suspects = &report.Suspects{Cell: place}
	for _, f := range run.SplitOf(run.cells[place]).Outer {
		found, err := run.suspectsStep(run.cells[place], f).Get(ctx)
		if err != nil {
			return err
		}
		run.suspects.All = append(run.suspects.All, found...)
	}
	all := run.suspects.All
	score.SortSuspects(all)
	if len(all) == 0 {
		return nil
	}
	labels := len(slice.Filter(all, func(s score.Suspect) bool { return s.Kind == score.WrongLabel }))
	text := fmt.Sprintf("%s lists %d of the images that may show somebody else, and %d of the labels that may be aliases.",
		runfiles.Suspects, labels, len(all)-labels)
	if accepts, rates := run.allPairs[place].falseAccepts, run.results[place].Rates; len(accepts) > 0 {
		text += fmt.Sprintf(" They explain %s of the %s false accepts at %s.", humanize.Comma(int64(score.Explained(index, all, accepts))),
			humanize.Comma(int64(len(accepts))), score.FormatRate(rates[len(rates)-1].At))
	}
	run.suspects.Summary = text + " Nothing was removed."
	run.Log.Note(run.suspects.Summary)
	return nil
}

func (run *finishedRun) suspectsStep(c config.Cell, f *plan.Fold) *step.Step[[]score.Suspect] {
	steps := run.CellSteps(c, f.Blocks[0]) // a block's key covers the labels
	return &step.Step[[]score.Suspect]{
		Cache: run.Cache, Stage: "suspects", Label: steps.Model.Label, Key: store.NewKey("suspects 1", steps.Trials[0].Key.String()),
		Compute: func(ctx context.Context) ([]score.Suspect, error) {
			g, err := steps.Geometry(ctx, run.Grid.Fit(c[config.Fit]))
			if err != nil {
				return nil, err
			}
			return score.FindSuspects(ctx, run.Index(), f.Among, g.Points)
		},
		Form: &step.Form[[]score.Suspect]{
			Encode: func(suspects []score.Suspect) []byte {
				entry, _ := json.Marshal(suspects) // their scores are finite
				return entry
			},
			Decode: func(_ context.Context, entry []byte) (suspects []score.Suspect, err error) {
				err = json.Unmarshal(entry, &suspects)
				return suspects, err
			},
		},
	}
}

// writeSuspects writes suspects.csv. An alias has no path.
func (run *finishedRun) writeSuspects() error {
	if run.suspects == nil {
		return nil
	}
	index := run.Index()
	var layout table.RowLayout[score.Suspect]
	layout.AddText("kind", func(s score.Suspect) string { return s.Kind })
	layout.AddText("path", func(s score.Suspect) string {
		if s.Kind == score.Alias {
			return ""
		}
		return index.Paths[s.Row]
	})
	layout.AddText("label", func(s score.Suspect) string { return index.Classes[index.Labels[s.Row]] })
	layout.AddText("other", func(s score.Suspect) string { return index.Classes[index.Labels[s.Other]] })
	layout.AddNumber("score", func(s score.Suspect) float64 { return s.Score })
	return writeCSV(run.folder, runfiles.Suspects, &layout, run.suspects.All)
}

// suspectsWithFaces returns the suspects for the report, with the pictures of those that it shows.
func (run *finishedRun) suspectsWithFaces(ctx context.Context) (*report.Suspects, error) {
	if run.suspects == nil || !run.Data.HasImages() {
		return run.suspects, nil
	}
	s := *run.suspects
	in, rows := run.InputOf(run.cells[s.Cell]), s.Rows()
	draw := step.Step[drawing]{
		Cache: run.Cache, Stage: "pictures", Label: "of the suspects", Form: drawingForm,
		Key: store.NewKey("suspects' pictures 1", in.Key.String(), fmt.Sprint(rows)),
		Compute: func(ctx context.Context) (d drawing, err error) {
			loaded, err := run.Data.Features(ctx, in.Size)
			if err != nil {
				return d, err
			}
			for _, row := range rows {
				face, err := loaded.Images().Read(row, new([]byte))
				if err != nil {
					return d, err
				}
				d.faces = append(d.faces, report.Shrink(face))
			}
			return d, nil
		},
	}
	d, err := draw.Get(ctx)
	s.Faces = d.faces
	return &s, err
}
