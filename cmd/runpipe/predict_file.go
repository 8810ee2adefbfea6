package main

import (
	"context"
	"fmt"
	"io"
	"math"

	"example.com/runpipe/internal/table"
	"example.com/runpipe/pipeline/model"
)

// write streams the answers to the file of --to.
func (p *predictor) write(ctx context.Context) error {
	format, err := table.FormatOf(p.To)
	if err != nil || format == table.Npy {
		return usagef("--to takes a .arrow, .parquet or .csv file, not %s", p.To)
	}
	if err := p.output.Check(p.To); err != nil {
		return err
	}
	layout := predictionLayout(min(p.top, len(p.model.Classes)))
	return p.output.Write(p.To, nil, func(w io.Writer) error {
		out, err := table.NewWriter(w, format, layout.Schema)
		if err != nil {
			return err
		}
		err = p.each(ctx, func(predictions []model.Prediction) error { return out.Write(layout.Batch(predictions)...) })
		if err != nil {
			return err
		}
		return out.Close()
	})
}

// predictionLayout gives the columns of predictions, with so many candidates for each.
func predictionLayout(top int) *table.RowLayout[model.Prediction] {
	layout := new(table.RowLayout[model.Prediction])
	addScore := func(name string, place int) {
		layout.AddNumber(name, func(p model.Prediction) float64 { return candidate(p, place).Score })
	}
	layout.AddText("path", func(p model.Prediction) string { return p.Path })
	layout.AddText("label", func(p model.Prediction) string { return p.Truth })
	layout.AddText("predicted", func(p model.Prediction) string {
		if p.Label == nil {
			return ""
		}
		return *p.Label
	})
	addScore("score", 0)
	layout.AddText("status", model.Prediction.Status)
	for place := range top {
		layout.AddText(fmt.Sprint("candidate_", place+1), func(p model.Prediction) string { return candidate(p, place).Label })
		if place > 0 {
			addScore(fmt.Sprint("score_", place+1), place)
		}
	}
	return layout
}

// candidate returns an empty one for an image that shows no face.
func candidate(p model.Prediction, place int) model.Candidate {
	if place < len(p.Candidates) {
		return p.Candidates[place]
	}
	return model.Candidate{Score: math.NaN()}
}
