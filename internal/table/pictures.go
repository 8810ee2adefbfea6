package table

import "github.com/apache/arrow-go/v18/arrow"

// Pictures is a table's column of encoded image files. Many goroutines may read it at once.
type Pictures struct {
	rows   []picture
	keeper *keeper
}

type picture struct {
	extent
	size int
	part string // the path of the file that it came from
}

// Len returns the number of rows.
func (p *Pictures) Len() int { return len(p.rows) }

// File returns the path of the part that holds a row.
func (p *Pictures) File(row int) string { return p.rows[row].part }

// Close is [Contents.Close].
func (p *Pictures) Close() error {
	p.keeper.close()
	return nil
}

// Read returns a row's file, which it puts in *buf. A null is an empty file.
func (p *Pictures) Read(row int, buf *[]byte) ([]byte, error) {
	data, err := p.rows[row].read(0, p.rows[row].size, buf)
	*buf = append((*buf)[:0], data...) // the caller may change its copy
	return *buf, err
}

func (p *Pictures) add(file string, column arrow.Array) error {
	for row := range column.Len() {
		data := bytesAt(column, row)
		kept, err := p.keeper.keep(data)
		if err != nil {
			return err
		}
		p.rows = append(p.rows, picture{kept, len(data), file})
	}
	return nil
}
