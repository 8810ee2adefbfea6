package export

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/runpipe/internal/table"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/dataset"
	"example.com/runpipe/pipeline/model"
	"example.com/runpipe/stages"
)

// WithModel does the work of pipeline.ExportCoordinates.
func WithModel(ctx context.Context, m *model.Model, in model.Input, o Options) (*Exported, error) {
	format, err := o.checkedFormat()
	if err != nil {
		return nil, err
	}
	if o.All || o.Scores {
		return nil, config.Usagef("--model learns and tests nothing, so it goes with neither --all nor --scores; `runpipe predict --to` writes its scores")
	}
	if err := o.checkFiles(slices.Concat(in.Paths, in.Load.Meta), o.To); err != nil {
		return nil, err
	}
	exported := &Exported{Files: withLabels([]string{o.To})}
	metadata := map[string]string{
		"trained_on": m.Dataset, "size": m.Size.String(), "project": m.Projection.Canonical(), "fit": m.Variant.Canonical(), dataset.LearnedKey: dataset.FromLabels,
	}
	rows := 0
	each := func(write func(*table.Features) error) (err error) {
		exported.Refused, err = m.CoordinatesEach(ctx, in, func(c *model.Coordinates) error {
			batch := &table.Features{Paths: c.Paths, Labels: c.Labels, Roles: make([]string, len(c.Paths)), Values: c.Values, Metadata: metadata}
			for i, seen := range c.Seen {
				if batch.Roles[i] = dataset.RoleWords[stages.Test]; seen {
					batch.Roles[i] = dataset.RoleWords[stages.Train]
				}
			}
			rows += len(c.Paths)
			return write(batch)
		})
		if err == nil && rows == 0 {
			err = errors.New("no image could be used")
			if len(exported.Refused) > 0 {
				err = fmt.Errorf("%w (first: %s: %s)", err, exported.Refused[0].Path, exported.Refused[0].Reason)
			}
		}
		return err
	}
	if format == table.Npy { // whose header counts the rows
		if each, err = held(each); err != nil {
			return nil, err
		}
	}
	return exported, o.writeTable(o.To, metadata, rows, each)
}

// held takes all the batches, and hands them on from memory.
func held(each batches) (batches, error) {
	var all []*table.Features
	err := each(func(batch *table.Features) error {
		all = append(all, batch)
		return nil
	})
	return func(write func(*table.Features) error) error {
		for _, batch := range all {
			if err := write(batch); err != nil {
				return err
			}
		}
		return nil
	}, err
}
