package table

import (
	"encoding/csv"
	"errors"
	"math"
	"strconv"
)

// learnedHeader starts a table that was learned from its labels. CSV has no metadata, and the guard against testing on
// those rows must survive a copy. The quotes change nothing for a reader, and no other program puts them round one name alone.
const learnedHeader = `path,"label"`

type csvEncoder struct {
	out     *csv.Writer
	columns []Column
	record  []string
}

func newCSVEncoder(out *sink, schema Schema) (*csvEncoder, error) {
	e := &csvEncoder{out: csv.NewWriter(out), columns: schema.Columns}
	for _, c := range schema.Columns {
		if c.ListOf > 0 {
			return nil, errors.New("a CSV file cannot hold lists; use .arrow or .parquet")
		}
		e.record = append(e.record, spreadsheetText(c.Name))
	}
	if schema.Metadata[LearnedKey] == FromLabels && len(e.record) > 1 && e.record[0] == "path" && e.record[1] == "label" {
		_, _ = out.Write([]byte(learnedHeader)) // the sink keeps any error
		return e, e.out.Write(append([]string{""}, e.record[2:]...))
	}
	return e, e.out.Write(e.record)
}

func (e *csvEncoder) encode(batch []Values, rows int) error {
	for row := range rows {
		for i := range batch {
			switch v := &batch[i]; v.kind {
			case Text, Category:
				e.record[i] = spreadsheetText(validText(v.text(&e.columns[i], row)))
			case Int32:
				e.record[i] = strconv.Itoa(int(v.ints[row]))
			case Int64:
				e.record[i] = strconv.FormatInt(v.longs[row], 10)
			case Float64:
				e.record[i] = floatCell(v.floats[row], 64)
			case Float32:
				e.record[i] = floatCell(float64(v.singles[row]), 32)
			case Bool:
				e.record[i] = strconv.FormatBool(v.bools[row])
			}
		}
		if err := e.out.Write(e.record); err != nil {
			return err
		}
	}
	return nil
}

func (e *csvEncoder) Close() error {
	e.out.Flush()
	return e.out.Error()
}

// floatCell returns the shortest text that reads back as v. A whole number keeps its
// point, or readers that guess a column's type from its first rows would take it for integers.
func floatCell(v float64, bits int) string {
	switch {
	case math.IsNaN(v):
		return ""
	case v == math.Trunc(v) && math.Abs(v) < 1e21:
		return strconv.FormatFloat(v, 'f', 1, bits)
	}
	return strconv.FormatFloat(v, 'g', -1, bits)
}
