package pipeline

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"

	"example.com/runpipe/internal/scratch"
	"example.com/runpipe/internal/table"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/pipeline/internal/dataset"
	"example.com/runpipe/pipeline/model"
	"example.com/runpipe/stages"
)

// ExportCoordinates writes where a trained model puts the input's images, which need no labels. The images that
// it learned from get the role train, and the others test. Files that it cannot use get no row, and are listed as Refused.
func ExportCoordinates(ctx context.Context, m *model.Model, in model.Input, o ExportOptions) (*Exported, error) {
	format, err := o.checkedFormat()
	if err != nil {
		return nil, err
	}
	if o.All || o.Scores {
		return nil, config.Usagef("--model learns and tests nothing, so it goes with neither --all nor --scores; " +
			"`runpipe predict --to` writes its scores")
	}
	if err := o.checkFiles(slices.Concat(in.Paths, in.Load.Meta), o.To); err != nil {
		return nil, err
	}
	exported := &Exported{Files: table.WithLabels([]string{o.To})}
	metadata := map[string]string{
		"trained_on": m.Dataset, "size": m.Size.String(), "project": m.Projection.Canonical(), "fit": m.Variant.Canonical(),
		dataset.LearnedKey: dataset.FromLabels,
	}
	rows := 0
	each := func(write func(*table.Features) error) (err error) {
		exported.Refused, err = m.CoordinatesEach(ctx, in, func(c *model.Coordinates) error {
			roles := slices.Repeat([]string{dataset.RoleWords[stages.Test]}, len(c.Paths))
			for i, seen := range c.Seen {
				if seen {
					roles[i] = dataset.RoleWords[stages.Train]
				}
			}
			rows += len(c.Paths)
			return write(&table.Features{Paths: c.Paths, Labels: c.Labels, Roles: roles, Values: c.Values, Metadata: metadata})
		})
		if err == nil && rows == 0 {
			err = errors.New("no image could be used")
			if len(exported.Refused) > 0 {
				err = fmt.Errorf("%w (first: %s: %s)", err, exported.Refused[0].Path, exported.Refused[0].Reason)
			}
		}
		return err
	}
	if format == table.Npy { // Its header counts the rows, so they wait in a scratch file until all are known.
		spool, err := scratch.Create(filepath.Dir(o.To))
		if err != nil {
			return nil, fmt.Errorf("cannot write %s: %w; check that its folder exists and is writable", o.To, errors.Unwrap(err))
		}
		defer spool.Close()
		if each, err = spooled(spool, each); err != nil {
			return nil, err
		}
	}
	return exported, o.writeTable(o.To, metadata, rows, in.Memory, each)
}

// spooled writes all the batches to a file, and hands them on from there.
func spooled(file *scratch.File, each batches) (batches, error) {
	encoder, count := gob.NewEncoder(file), 0
	err := each(func(batch *table.Features) error {
		const valuesPerPart = 1 << 16 // the encoder and the decoder each hold a copy of a part
		rows, step := batch.Values.Rows, max(1, valuesPerPart/batch.Values.Cols)
		for lo := 0; lo < rows; lo, count = lo+step, count+1 {
			hi := min(lo+step, rows)
			if err := encoder.Encode(batch.Slice(lo, hi, batch.Values.RowRange(lo, hi))); err != nil {
				return err
			}
		}
		return nil
	})
	return func(write func(*table.Features) error) error {
		decoder := gob.NewDecoder(io.NewSectionReader(file, 0, math.MaxInt64))
		for range count {
			var batch table.Features
			if err := decoder.Decode(&batch); err != nil {
				return err
			}
			if err := write(&batch); err != nil {
				return err
			}
		}
		return nil
	}, err
}
