package model

import (
	"context"

	"github.com/dustin/go-humanize/english"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/prose"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit"
	"example.com/runpipe/stages/load"
)

// Candidate is a known person, with the evidence that an image shows them. Higher is better.
type Candidate struct {
	Label string  `json:"label"`
	Score float64 `json:"score"`
}

// Prediction is the answer for one image.
type Prediction struct {
	Path string `json:"path"`
	// Label is the first candidate's, or nil if its score does not reach the model's threshold.
	Label      *string     `json:"label"`
	Score      float64     `json:"score"`
	Candidates []Candidate `json:"candidates"`
	// NoFace says that the face finder saw no clear face. There is then no label, and there are no candidates.
	NoFace bool `json:"no_face,omitempty"`
	// Truth is the label that the image has in its dataset, if any.
	Truth string `json:"truth,omitempty"`
	// Seen says that the model was trained on this image or a twin of it, or has enrolled one.
	Seen bool `json:"seen,omitempty"`
}

// Status is "named", or else says why the image has no label: "unknown" or "no face".
func (p Prediction) Status() string {
	switch {
	case p.NoFace:
		return "no face"
	case p.Label == nil:
		return "unknown"
	}
	return "named"
}

// Answers holds a prediction for each image that could be used, and the reason for each that could not.
type Answers struct {
	Predictions []Prediction `json:"predictions"`
	Refused     []load.Skip  `json:"refused,omitempty"`
}

// Predict names the people in the images at or under paths, with the top candidates for each.
func (m *Model) Predict(ctx context.Context, paths []string, top int) (_ *Answers, err error) {
	all := &Answers{Predictions: []Prediction{}}
	all.Refused, err = m.PredictEach(ctx, Input{Paths: paths}, top, func(some []Prediction) error {
		all.Predictions = append(all.Predictions, some...)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return all, nil
}

// PredictEach is [Model.Predict] for an input of any size. It hands the predictions to emit in the
// input's order, a batch at a time, and returns the files that could not be used.
func (m *Model) PredictEach(ctx context.Context, in Input, top int, emit func([]Prediction) error) (refused []load.Skip, err error) {
	in.candidates = min(max(top, 1), len(m.Classes))
	return m.eachBatch(ctx, in, func(b *batch) error {
		predictions, err := m.rank(ctx, b, max(top, 1))
		if err != nil {
			return err
		}
		return emit(predictions)
	})
}

func (m *Model) rank(ctx context.Context, b *batch, top int) ([]Prediction, error) {
	seen, err := m.seenAmong(ctx, b)
	if err != nil {
		return nil, err
	}
	problem, probes, err := m.problemOf(ctx, b.rows)
	if err != nil {
		return nil, err
	}
	predictions := make([]Prediction, len(probes))
	return predictions, m.Classifier.TopScores(ctx, problem, probes, top, []stages.Spec{m.Variant}, func(scored fit.Batch) error {
		for i := range scored.Scores.Rows {
			at := scored.First + i
			p := &predictions[at]
			*p = Prediction{Path: b.paths[at], Truth: b.labels[at], Seen: seen[at], NoFace: b.noFace[at]}
			if p.NoFace {
				continue
			}
			for _, class := range linalg.TopPlaces(scored.Scores.Row(i), top) {
				p.Candidates = append(p.Candidates, Candidate{m.Classes[class], scored.Evidence.At(i, class)})
			}
			p.Score = p.Candidates[0].Score
			if m.Threshold == nil || p.Score >= m.Threshold.Score {
				p.Label = &p.Candidates[0].Label
			}
		}
		return nil
	})
}

// Coordinates is where some images lie in a model's space.
type Coordinates struct {
	Paths, Labels []string // a label is empty where it is not known
	Seen          []bool   // see [Prediction]
	Values        stages.Matrix
}

// CoordinatesEach is [Model.PredictEach] for the input's coordinates.
// They are the classifier's discriminants if it has any, and otherwise the projected features.
func (m *Model) CoordinatesEach(ctx context.Context, in Input, emit func(*Coordinates) error) (refused []load.Skip, err error) {
	var faceless []string
	refused, err = m.eachBatch(ctx, in, func(b *batch) (err error) {
		faceless = append(faceless, slice.Pick(b.paths, slice.Where(b.noFace, func(noFace bool) bool { return noFace }))...)
		c := &Coordinates{Paths: b.paths, Labels: b.labels}
		if c.Seen, err = m.seenAmong(ctx, b); err != nil {
			return err
		}
		x, err := m.features(ctx, b.rows)
		if err != nil {
			return err
		}
		rows := stages.Span(0, len(b.paths))
		if fit.HasCoordinates(m.Variant) {
			c.Values, err = m.Classifier.Coordinates(ctx, fit.Probes(x), rows, m.Variant)
		} else {
			c.Values, err = x.Gather(ctx, rows)
		}
		if err != nil {
			return err
		}
		return emit(c)
	})
	if len(faceless) > 0 {
		images := english.Plural(len(faceless), "image", "")
		in.note("no clear face in " + images + "; the best guess at each is kept: " + prose.Few(faceless, 3))
	}
	return refused, err
}
