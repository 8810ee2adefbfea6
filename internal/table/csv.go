package table

import (
	"encoding/csv"
	"errors"
	"math"
	"strconv"
)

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
