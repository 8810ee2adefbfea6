package model

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/fit"
	"example.com/runpipe/stages/load"
	"example.com/runpipe/stages/project"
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
}

// Answers holds a prediction for each image that could be used, and the reason for each that could not.
type Answers struct {
	Predictions []Prediction `json:"predictions"`
	Refused     []load.Skip  `json:"refused,omitempty"`
}

// Predict names the people in the image files at or under paths, with the top candidates for each.
func (m *Model) Predict(ctx context.Context, paths []string, top int) (*Answers, error) {
	const pixelsPerBatch = 16 << 20
	files, err := load.Find(ctx, paths)
	if err != nil {
		return nil, err
	}
	answers := &Answers{Predictions: []Prediction{}}
	for batch := range slices.Chunk(files, max(1, pixelsPerBatch/m.Size.Pixels())) {
		images, problems := make(stages.ImageList, len(batch)), make([]error, len(batch))
		err := parallel.For(ctx, len(batch), func(i int) error {
			images[i], problems[i] = m.read(batch[i])
			return nil
		})
		if err != nil {
			return nil, err
		}
		var usable stages.ImageList
		var names []string
		for i, problem := range problems {
			if problem != nil {
				answers.Refused = append(answers.Refused, load.Skip{Path: batch[i], Reason: problem.Error()})
			} else {
				usable, names = append(usable, images[i]), append(names, batch[i])
			}
		}
		predictions, err := m.rank(ctx, usable, names, max(top, 1))
		if err != nil {
			return nil, err
		}
		answers.Predictions = append(answers.Predictions, predictions...)
	}
	return answers, nil
}

// read treats a file as the training images were treated, up to the prep.
func (m *Model) read(path string) (stages.Gray, error) {
	data, err := load.ReadFile(path)
	if err != nil {
		return stages.Gray{}, err
	}
	image, info := load.Decode(data, m.Crop)
	switch {
	case m.Crop != nil && m.Original != stages.Size{} && info.Original != stages.Size{} && info.Original != m.Original:
		return image, fmt.Errorf("it is %v, and the model crops %v from images of %v; frame it as they were", info.Original, m.Crop, m.Original)
	case info.Problem != "":
		return image, errors.New(info.Problem)
	case !m.Resize && image.Size != m.Size:
		return image, fmt.Errorf("it is %v, and the model was trained on %v without resizing; resize it, or train with --size %[2]v", image.Size, m.Size)
	}
	return load.Resize(image, m.Size), nil
}

func (m *Model) rank(ctx context.Context, images stages.ImageList, paths []string, top int) ([]Prediction, error) {
	if len(images) == 0 {
		return nil, nil
	}
	problem, probes, err := m.buildProblem(ctx, images)
	if err != nil {
		return nil, err
	}
	predictions := make([]Prediction, len(images))
	return predictions, m.Classifier.Scores(ctx, problem, probes, []stages.Spec{m.Variant}, func(b fit.Batch) error {
		for i := range b.Scores.Rows {
			p := &predictions[b.First+i]
			for _, class := range best(b.Scores.Row(i), top) {
				p.Candidates = append(p.Candidates, Candidate{m.Classes[class], b.Evidence.At(i, class)})
			}
			p.Path, p.Score = paths[b.First+i], p.Candidates[0].Score
			if m.Threshold == nil || p.Score >= m.Threshold.Score {
				p.Label = &p.Candidates[0].Label
			}
		}
		return nil
	})
}

// best returns the places of the n highest scores, highest first. Ties go to the earlier place.
func best(scores []float64, n int) []int {
	var places []int
	for place, score := range scores {
		at := len(places)
		for at > 0 && score > scores[places[at-1]] {
			at--
		}
		if at < n {
			places = slices.Insert(places[:min(len(places), n-1)], at, place)
		}
	}
	return places
}

// buildProblem makes the images' features, and puts them after the gallery if there is one. It returns their rows.
func (m *Model) buildProblem(ctx context.Context, images stages.ImageList) (*fit.Problem, []int, error) {
	x, err := project.Transform{Prep: m.Prep, Links: m.Projection, Bases: m.Bases}.Apply(ctx, stages.FromImages(images))
	probes := stages.Span(0, len(images))
	if err != nil || m.Gallery == nil {
		return fit.Probes(x), probes, err
	}
	known := len(m.Gallery.Labels)
	if pixels := x.Images(); pixels != nil {
		images, err = stages.Hold(ctx, pixels, probes)
		x = stages.FromImages(slices.Concat(m.Gallery.Images, images))
	} else {
		all := stages.NewMatrix(known+len(probes), m.Gallery.Rows.Cols)
		all.RowRange(0, known).CopyFrom(m.Gallery.Rows)
		x, err = stages.FromMatrix(all), x.Rows(ctx, probes, all.RowRange(known, all.Rows))
	}
	if err != nil {
		return nil, nil, err
	}
	problem, err := fit.NewProblem(x, stages.Span(0, known), m.Gallery.Labels)
	return problem, stages.Span(known, known+len(probes)), err
}
