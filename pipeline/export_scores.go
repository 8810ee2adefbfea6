package pipeline

import (
	"cmp"
	"context"
	"io"
	"slices"

	"example.com/runpipe/internal/table"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/plan"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit"
)

// writeScores writes a row for each test of an image against a class, or for each pair. Nothing can be learned
// from scores by mistake, so all the folds go in one table.
func (x *exporter) writeScores(ctx context.Context, folds []*plan.Fold) error {
	score, texts, truth, further := x.scoreImages, []string{"path", "label", "candidate"}, "genuine", x.Index().Columns
	if slices.ContainsFunc(folds, func(f *plan.Fold) bool { return f.Pairs != nil }) {
		score, texts, truth, further = x.scorePairs, []string{"path1", "path2"}, "same", nil // a pair has two values in each further column
	}
	schema := table.Schema{Metadata: x.metadata()}
	schema.Add("fold", table.Int32)
	for _, name := range texts {
		schema.Add(name, table.Text)
	}
	schema.Add(truth, table.Bool)
	schema.Add("score", table.Float64)
	hasNames := slices.ContainsFunc(folds, func(f *plan.Fold) bool { return f.Name != "" })
	if hasNames {
		schema.Add("fold_name", table.Text)
	}
	for _, c := range further {
		schema.Add(c.Name, table.TextColumn(c).Written())
	}
	x.files = []string{x.To}
	return exportOutput.Write(x.To, schema.Metadata, func(w io.Writer) error {
		out, err := table.NewWriter(w, x.format, schema)
		if err != nil {
			return err
		}
		for number, f := range folds {
			err := x.scoreFold(ctx, f, score, func(rows []int32, batch ...table.Values) error {
				batch = slices.Insert(batch, 0, table.Int32s(slices.Repeat([]int32{int32(number)}, len(rows))))
				if hasNames {
					batch = append(batch, table.TextsAt([]string{f.Name}, make([]int32, len(rows))))
				}
				for _, c := range further {
					batch = append(batch, table.TextColumn(c).At(rows))
				}
				return out.Write(batch...)
			})
			if err != nil {
				return err
			}
			x.Log.Advance("export", "folds", 1, len(folds))
		}
		return out.Close()
	})
}

// emitScores takes a batch of scores, from the paths to the score itself, and the image that each line is about.
type emitScores func(rows []int32, batch ...table.Values) error

// A foldScorer emits all the scores of a model on its fold.
type foldScorer func(context.Context, plan.Fitted, *plan.Fold, emitScores) error

func (x *exporter) scoreFold(ctx context.Context, f *plan.Fold, score foldScorer, emit emitScores) error {
	if f.Untested() {
		return nil
	}
	m, err := x.CellSteps(config.Cell{}, f).Fitted(ctx)
	if err != nil {
		return err
	}
	x.Log.Note(m.Notes()...)
	return score(ctx, m, f, emit)
}

func (x *exporter) scorePairs(ctx context.Context, m plan.Fitted, f *plan.Fold, emit emitScores) error {
	scores, err := m.PairScores(ctx, f, x.Grid.Specs(config.Fit))
	if err != nil {
		return err
	}
	n := len(f.Pairs)
	first, second, same := make([]int32, n), make([]int32, n), make([]bool, n)
	for i, pair := range f.Pairs {
		places := x.Index().PathsOf(pair)
		first[i], second[i], same[i] = places[0], places[1], pair.Same
	}
	paths := x.Index().PairPaths()
	return emit(first, table.TextsAt(paths, first), table.TextsAt(paths, second), table.Bools(same), table.Float64s(scores.Row(0)))
}

func (x *exporter) scoreImages(ctx context.Context, m plan.Fitted, f *plan.Fold, emit emitScores) error {
	index := x.Index()
	present, _ := f.KnownClasses()
	for probes := range slices.Chunk(f.Test, max(1, valuesPerBatch/8/len(present))) {
		evidence := stages.NewMatrix(len(probes), len(present))
		err := m.Model.Scores(ctx, m.Problem, m.Features.Find(probes), x.Grid.Specs(config.Fit), func(b fit.Batch) error {
			evidence.RowRange(b.First, b.First+b.Evidence.Rows).CopyFrom(b.Evidence)
			return nil
		})
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return err
		}
		n := len(evidence.Data)
		rows, labels, candidates, genuine := make([]int32, n), make([]int32, n), make([]int32, n), make([]bool, n)
		for i := range n {
			row, candidate := probes[i/len(present)], present[i%len(present)]
			rows[i], labels[i], candidates[i] = int32(row), int32(index.Labels[row]), int32(candidate)
			genuine[i] = candidate == index.Labels[row]
		}
		err = emit(rows, table.TextsAt(index.Paths, rows), table.TextsAt(index.Classes, labels),
			table.TextsAt(index.Classes, candidates), table.Bools(genuine), table.Float64s(evidence.Data))
		if err != nil {
			return err
		}
	}
	return nil
}
