package table

import (
	"fmt"
	"os"
)

// ReadColumns returns the columns of a table that hold one value in each row, as text: a header, and the
// cells of each row. A null is "". It is for tables that describe images or list a split.
func ReadColumns(path string) (header []string, rows [][]string, err error) {
	defer recoverDamage(&err)
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, nil, err
	}
	schema, batches, err := decodeBatches(data)
	if err != nil {
		return nil, nil, fmt.Errorf("%w (%w)", errDamaged, err)
	}
	var columns []int
	for i, field := range schema.Fields() {
		if isText(field.Type) {
			header, columns = append(header, field.Name), append(columns, i)
		}
	}
	for _, batch := range batches {
		for i := range int(batch.NumRows()) {
			row := make([]string, len(columns))
			for j, column := range columns {
				row[j] = textAt(batch.Column(column), i)
			}
			rows = append(rows, row)
		}
	}
	return header, rows, nil
}
