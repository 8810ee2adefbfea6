package pipeline

import (
	"context"

	"example.com/runpipe/pipeline/internal/dataset"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load"
	"example.com/runpipe/stages/load/synth"
)

// Dataset sums up what was loaded. Width and Height are after the crop and before any resizing, and 0 for a table.
type Dataset struct {
	Name      string      `json:"name"`
	Images    int         `json:"images"`
	Classes   int         `json:"classes"`
	Width     int         `json:"width"`
	Height    int         `json:"height"`
	Synthetic bool        `json:"synthetic,omitempty"`
	Skipped   []load.Skip `json:"skipped"`
}

func describe(d *dataset.Dataset) Dataset {
	return Dataset{
		Name: d.Name, Images: d.Index.Len(), Classes: len(d.Index.Classes), Width: d.Size.Width, Height: d.Size.Height,
		Synthetic: synth.Drawn(d.Index.Classes), Skipped: append([]load.Skip{}, d.Skipped...),
	}
}

// Inspection is all that loading shows of a dataset.
type Inspection struct {
	Dataset
	People  []load.Count `json:"people"`
	Sizes   []load.Count `json:"sizes"`
	Formats []load.Count `json:"formats"`
	// Train and Test count the images in the dataset's own train and test folders.
	Train int `json:"train,omitempty"`
	Test  int `json:"test,omitempty"`
	// Duplicates holds each group of paths whose pixels are identical.
	Duplicates [][]string `json:"duplicates"`
	// Problem is why a run would stop, if it would.
	Problem string `json:"problem,omitempty"`
}

// Inspect loads e's dataset and describes it, even if a run would refuse it. It writes nothing.
func Inspect(ctx context.Context, e Experiment) (*Inspection, error) {
	ctx, r, err := newRunner(ctx, e)
	if err != nil {
		return nil, err
	}
	defer r.close()
	if err = r.open(ctx, access{readOnly: true}); r.data == nil {
		return nil, err
	}
	found, index := &Inspection{Dataset: describe(r.data), Sizes: r.data.Sizes, Formats: r.data.Formats, Duplicates: [][]string{}}, &r.data.Index
	if err != nil {
		r.events.note(r.data.Notes...)
		found.Problem = err.Error()
	}
	for row, label := range index.Labels {
		if label == len(found.People) {
			found.People = append(found.People, load.Count{Name: index.Classes[label], First: index.Paths[row]})
		}
		found.People[label].Images++
	}
	for _, role := range index.Roles {
		switch role {
		case stages.Train:
			found.Train++
		case stages.Test:
			found.Test++
		}
	}
	for _, rows := range r.data.Duplicates {
		found.Duplicates = append(found.Duplicates, r.nameRows(rows, nil).Paths)
	}
	return found, nil
}
