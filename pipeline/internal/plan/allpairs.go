package plan

import (
	"context"
	"fmt"
	"slices"

	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/step"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/score"
)

// A fold of allpairs is an ordinary fold of its few listed pairs, followed by a copy for each block of all its pairs. A copy has the same
// rows, and so the same tables and model. Only its trials are its own, so blocks are cached, counted and shared out as any trials are.

// checkAllPairs refuses what cannot be done on a split of all pairs.
func (d *Draft) checkAllPairs(s *Split) error {
	if d.Select {
		return config.Usagef("--select does not go with --split %s; choose the settings on another split, or on other people", s.Name)
	}
	if !slices.ContainsFunc(s.Outer, func(f *Fold) bool { return f.TrainClassCount < 2 }) {
		return nil
	}
	if err := d.dropDefaultFitsThatLearn(); err != nil {
		return err
	}
	for _, c := range d.Grid.Cells() {
		if !d.Grid.LearnsNothing(c) {
			return config.Usagef("%s with %s has to learn, and --split %s leaves it nobody to learn from; "+
				"use --split allpairs:n=5, give the dataset training images of its own, "+
				"or use --fit cosine on features that learn nothing, such as a table's or --project lbp",
				d.Grid.At(c, config.Project).Name, d.Grid.At(c, config.Fit).Name, s.Name)
		}
	}
	return nil
}

// addBlocks cuts each fold of a split of all pairs, clean or spoiled, into its blocks.
func (d *Draft) addBlocks(s *Split) error {
	if !s.TestsAllPairs() {
		return nil
	}
	index := d.Index()
	people := fmt.Sprintln(rowsLine("labels", index.Labels), rowsLine("twins", index.Twins), rowsLine("groups", index.Groups),
		d.KeepDuplicates)
	for _, split := range s.degraded {
		for _, f := range split.Outer {
			var blocks []*Fold
			for i, block := range score.Blocks(index, f.Fold, d.Rates, score.Options{KeepDuplicates: d.KeepDuplicates}) {
				part := new(*f)
				part.Title = fmt.Sprintf("%s, block %d", f.Title, i)
				part.Block, part.whole, part.blockLine = &block, f, fmt.Sprint(" block 1 ", &block, " ", people)
				blocks = append(blocks, part)
			}
			f.Blocks = blocks
		}
	}
	return d.checkAllPairs(s)
}

// Geometry returns the rows that a fold of allpairs pairs, as a variant of the model sees them.
func (s *ModelSteps) Geometry(ctx context.Context, variant stages.Spec) (stages.Geometry, error) {
	m, err := s.Fitted(ctx)
	if err != nil {
		return stages.Geometry{}, err
	}
	return m.Model.Geometry(ctx, m.Problem, m.Features.Find(s.fold.Among), variant)
}

// scanBlock returns the Compute of a block's trial, for the fit at a place on its axis.
func (s *ModelSteps) scanBlock(place int) func(context.Context) (*Record, error) {
	return func(ctx context.Context) (*Record, error) {
		listed, err := s.plan.Steps(s.input, s.fold.whole).Projection(s.place).Fits([]int{place}).Trials[0].Get(ctx)
		if err != nil {
			return nil, err
		}
		g, err := s.Geometry(ctx, s.plan.Grid.Fit(place))
		if err != nil {
			return nil, err
		}
		scores, err := s.fold.Block.Scan(ctx, g, listed.PairScores)
		return &Record{Block: scores}, err
	}
}

// blockRecordForm is how a block's trial is stored.
var blockRecordForm = &step.Form[*Record]{
	Encode: func(r *Record) []byte { return r.Block.Bytes() },
	Decode: func(_ context.Context, entry []byte) (*Record, error) {
		scores, err := score.ReadBlockScores(entry)
		return &Record{Block: scores}, err
	},
}
