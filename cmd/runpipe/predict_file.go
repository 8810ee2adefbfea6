package main

import (
	"fmt"
	"io"
	"math"

	"example.com/runpipe/internal/table"
	"example.com/runpipe/pipeline/model"
)

// predictionColumn is a column of the file that predict writes. It has either text or a number.
type predictionColumn struct {
	name   string
	text   func(model.Prediction) string
	number func(model.Prediction) float64
}

// predictionColumns returns the columns for so many candidates.
func predictionColumns(top int) []predictionColumn {
	candidate := func(p model.Prediction, place int) model.Candidate {
		if place < len(p.Candidates) {
			return p.Candidates[place]
		}
		return model.Candidate{Score: math.NaN()}
	}
	columns := []predictionColumn{
		{name: "path", text: func(p model.Prediction) string { return p.Path }},
		{name: "label", text: func(p model.Prediction) string { return p.Truth }},
		{name: "predicted", text: func(p model.Prediction) string {
			if p.Label == nil {
				return ""
			}
			return *p.Label
		}},
		{name: "score", number: func(p model.Prediction) float64 { return candidate(p, 0).Score }},
		{name: "status", text: model.Prediction.Status},
	}
	for place := range top {
		columns = append(columns, predictionColumn{name: fmt.Sprint("candidate_", place+1), text: func(p model.Prediction) string { return candidate(p, place).Label }})
		if place > 0 {
			columns = append(columns, predictionColumn{name: fmt.Sprint("score_", place+1), number: func(p model.Prediction) float64 { return candidate(p, place).Score }})
		}
	}
	return columns
}

// predictionWriter writes predictions as a table.
type predictionWriter struct {
	*table.Writer
	columns []predictionColumn
}

func newPredictionWriter(w io.Writer, format table.Format, top int) (predictionWriter, error) {
	var schema table.Schema
	columns := predictionColumns(top)
	for _, c := range columns {
		column := table.Column{Name: c.name, Type: table.Text}
		if c.number != nil {
			column.Type = table.Float64
		}
		schema.Columns = append(schema.Columns, column)
	}
	out, err := table.NewWriter(w, format, schema)
	return predictionWriter{out, columns}, err
}

func (w predictionWriter) add(predictions []model.Prediction) error {
	batch := make([]table.Values, len(w.columns))
	for i, c := range w.columns {
		if c.number != nil {
			batch[i] = table.Float64s(valuesOf(predictions, c.number))
		} else {
			batch[i] = table.Texts(valuesOf(predictions, c.text))
		}
	}
	return w.Write(batch...)
}

func valuesOf[T any](predictions []model.Prediction, value func(model.Prediction) T) []T {
	values := make([]T, len(predictions))
	for i, p := range predictions {
		values[i] = value(p)
	}
	return values
}
