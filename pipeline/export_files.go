package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/runpipe/internal/table"
	"example.com/runpipe/pipeline/internal/config"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load/tables"
)

// checkedFormat returns the format that o.To names, after checking that the other options suit it.
func (o ExportOptions) checkedFormat() (table.Format, error) {
	format, err := table.FormatOf(o.To)
	switch {
	case err != nil:
		return "", config.Usagef("--to %w", err)
	case !slices.Contains([]string{"", "float64", "float32"}, o.Dtype):
		return "", config.Usagef("--dtype is float64 or float32, not %q", o.Dtype)
	case !slices.Contains([]string{"", "columns", "list"}, o.Layout):
		return "", config.Usagef("--layout is columns or list, not %q", o.Layout)
	case o.Scores && format == table.Npy:
		return "", config.Usagef("--scores writes a table; name a .arrow, .parquet or .csv file")
	case o.Scores && (o.Dtype == "float32" || o.Layout == "list"):
		return "", config.Usagef("--dtype and --layout are for features, and --scores writes none; drop them")
	case o.Layout == "list" && format != table.Arrow && format != table.Parquet:
		return "", config.Usagef("--layout list needs a .arrow or .parquet file")
	}
	return format, nil
}

// checkFiles refuses a path that is one of the inputs. Without o.Force, it also refuses any file but an earlier export.
func (o ExportOptions) checkFiles(inputs []string, paths ...string) error {
	err := table.Output{Command: exportOutput.Command, Inputs: tables.WithParts(inputs), Force: o.Force}.Check(paths...)
	if errors.Is(err, table.ErrIsInput) {
		return &config.UsageError{Err: err}
	}
	return err
}

var exportOutput = table.Output{Command: "export"}

// foldPath puts a fold's number before the extension.
func (o ExportOptions) foldPath(number int) string {
	extension := filepath.Ext(o.To)
	return fmt.Sprintf("%s.fold%d%s", strings.TrimSuffix(o.To, extension), number, extension)
}

// noteStale tells of the first file that looks like a part of this export, and is left from an earlier one.
func (x *exporter) noteStale(folds int) {
	for _, path := range []string{x.To, x.foldPath(0), x.foldPath(folds)} {
		if _, err := os.Stat(path); err == nil && !slices.Contains(x.files, path) {
			x.Log.Note(fmt.Sprintf("%s was there before. It is not part of this export, and nor is any later fold beside it.", path))
			return
		}
	}
}

// batches hands all the rows of a table to write, in order. There is at least one batch.
type batches func(write func(*table.Features) error) error

// writeTable writes a table of features in the format of path. Only a NumPy file needs to know its rows beforehand.
// Memory is the budget in bytes, or 0.
func (o ExportOptions) writeTable(path string, metadata map[string]string, rows int, memory int64, each batches) error {
	floats := table.Float64
	if o.Dtype == "float32" {
		floats = table.Float32
	}
	format, _ := table.FormatOf(path) // which has been checked
	if format != table.Npy {
		return exportOutput.Write(path, metadata, func(w io.Writer) error {
			out := table.NewFeatureWriter(w, format)
			out.Float32, out.List = floats == table.Float32, o.Layout == "list"
			out.Scratch, out.Memory = filepath.Dir(path), memory
			err := each(out.Write)
			closeErr := out.Close()
			return cmp.Or(err, closeErr)
		})
	}
	return exportOutput.Write(table.LabelsPath(path), nil, func(labels io.Writer) error {
		return exportOutput.Write(path, metadata, func(values io.Writer) error { return writeNpy(values, labels, rows, floats, each) })
	})
}

// writeNpy writes a table's values as a NumPy matrix, and its other columns as CSV.
func writeNpy(values, labels io.Writer, rows int, floats table.Type, each batches) error {
	var out *table.NpyWriter
	names := table.NewFeatureWriter(labels, table.CSV)
	err := each(func(batch *table.Features) error {
		if out == nil {
			out = table.NewNpyWriter(values, rows, batch.Values.Cols, floats)
		}
		if err := out.Write(batch.Values); err != nil {
			return err
		}
		return names.Write(batch.Slice(0, batch.Values.Rows, stages.NewMatrix(batch.Values.Rows, 0)))
	})
	if err != nil {
		return err
	}
	if err := out.Close(); err != nil {
		return err
	}
	return names.Close()
}
