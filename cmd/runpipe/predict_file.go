package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"

	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/table"
	"example.com/runpipe/pipeline/model"
)

// write streams the answers to the file of --to.
func (p *predictor) write(ctx context.Context) error {
	format, err := table.FormatOf(p.To)
	if err != nil || format == table.Npy {
		return usagef("--to takes a .arrow, .parquet or .csv file, not %s", p.To)
	}
	if err := table.CheckReplaceable(p.To); err != nil && !p.force {
		return err
	}
	top := min(p.top, len(p.model.Classes))
	return table.WriteFile(p.To, nil, func(w io.Writer) error {
		schema, _ := predictionTable(nil, top)
		out, err := table.NewWriter(w, format, schema)
		if err != nil {
			return err
		}
		err = p.each(ctx, func(predictions []model.Prediction) error {
			_, columns := predictionTable(predictions, top)
			return out.Write(columns...)
		})
		return cmp.Or(err, out.Close())
	})
}

// predictionTable lays out predictions as columns, with so many candidates for each.
func predictionTable(predictions []model.Prediction, top int) (schema table.Schema, columns []table.Values) {
	addTexts := func(name string, text func(model.Prediction) string) {
		schema.Add(name, table.Text)
		columns = append(columns, table.Texts(slice.Map(predictions, text)))
	}
	addScores := func(name string, place int) {
		schema.Add(name, table.Float64)
		columns = append(columns, table.Float64s(slice.Map(predictions, func(p model.Prediction) float64 { return candidate(p, place).Score })))
	}
	addTexts("path", func(p model.Prediction) string { return p.Path })
	addTexts("label", func(p model.Prediction) string { return p.Truth })
	addTexts("predicted", func(p model.Prediction) string { return *cmp.Or(p.Label, new("")) })
	addScores("score", 0)
	addTexts("status", model.Prediction.Status)
	for place := range top {
		addTexts(fmt.Sprint("candidate_", place+1), func(p model.Prediction) string { return candidate(p, place).Label })
		if place > 0 {
			addScores(fmt.Sprint("score_", place+1), place)
		}
	}
	return schema, columns
}

// candidate returns an empty one for an image that shows no face.
func candidate(p model.Prediction, place int) model.Candidate {
	if place < len(p.Candidates) {
		return p.Candidates[place]
	}
	return model.Candidate{Score: math.NaN()}
}
