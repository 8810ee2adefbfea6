package table

import (
	"context"
	"errors"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"example.com/runpipe/internal/slice"
)

// ReadColumns returns the columns of a table that hold one value in each row, as text: a header, and the
// cells of each row. A null is "". It is for tables that describe images or list a split. Its errors do not name the file.
func ReadColumns(path string) (header []string, rows [][]string, err error) {
	var columns [][]string
	err = withPart(path, ReadOptions{}, func(p *part) (err error) {
		header, columns, err = p.plainColumns()
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	for j, name := range header {
		header[j] = strings.TrimSuffix(name, ".path") // Hugging Face's column image, where it only points to files
	}
	rows = make([][]string, len(columns[0]))
	for i := range rows {
		rows[i] = make([]string, len(columns))
		for j, column := range columns {
			rows[i][j] = column[i]
		}
	}
	return header, rows, nil
}

// plainColumns returns the names and the texts of at least one column.
func (p *part) plainColumns() (names []string, texts [][]string, err error) {
	const mostNumbered = 256 // landmarks are fewer, and features more
	columns := slice.Where(p.fields, func(f arrow.Field) bool { return isPlain(f.Type) && !strings.HasPrefix(f.Name, "__index_level_") })
	if columns = withoutLongSeries(p.names(), columns, mostNumbered); len(columns) == 0 {
		return nil, nil, errors.New("it has no column of text or numbers")
	}
	names, texts = slice.Pick(p.names(), columns), make([][]string, len(columns))
	err = p.scan(context.Background(), columns, func(band []arrow.Array) error {
		err := checkSize(int64(len(texts[0])+band[0].Len()), 0)
		for j := 0; j < len(band) && err == nil; j++ {
			texts[j] = appendTexts(texts[j], band[j], band[0].Len())
		}
		return err
	})
	for j, name := range names {
		nameClasses(texts[j], classNames(p.metadata, name))
	}
	return names, texts, err
}
