package table

import (
	"context"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"

	"example.com/runpipe/internal/parallel"
	"example.com/runpipe/internal/slice"
)

// openParquet uses the library's readers of single columns, since the pqarrow package would link gRPC.
// Each leaf of the schema is a column, and nested lists count as one list.
func openParquet(p *part, o ReadOptions) error {
	checkFooter(p.data)
	properties := parquet.NewReaderProperties(p.allocator())
	properties.BufferedStreamEnabled = true
	r, err := file.NewParquetReader(io.NewSectionReader(p.file, 0, int64(len(p.data))), file.WithReadProps(properties))
	if err != nil {
		return damaged(err)
	}
	if err := checkSize(r.NumRows(), 0); err != nil {
		return err
	}
	p.rows, p.metadata, p.createdBy = int(r.NumRows()), map[string]string{}, r.MetaData().GetCreatedBy()
	for _, pair := range r.MetaData().KeyValueMetadata() {
		p.metadata[pair.Key] = pair.GetValue()
	}
	leaves := make([]leaf, r.MetaData().Schema.NumColumns())
	for i := range leaves {
		leaves[i] = describeLeaf(i, r.MetaData().Schema.Column(i))
		p.fields = append(p.fields, leaves[i].field)
	}
	p.scan = func(ctx context.Context, columns []int, visit func([]arrow.Array) error) error {
		for g := range r.NumRowGroups() {
			group := rowGroup{part: p, reader: r, RowGroupReader: r.RowGroup(g), allocator: properties.Allocator()}
			group.leaves = slice.Pick(leaves, columns)
			if err := group.scan(ctx, o, visit); err != nil {
				return err
			}
		}
		return nil
	}
	return nil
}

// rowGroup is some columns of a run of rows. The file has each column's values together, in compressed pages.
type rowGroup struct {
	*file.RowGroupReader
	part      *part
	reader    *file.Reader
	allocator memory.Allocator
	leaves    []leaf
	bandRows  int
}

// nextBand returns a column's next band of rows, which lasts until the next call.
type nextBand func() (arrow.Array, error)

func (g rowGroup) scan(ctx context.Context, o ReadOptions, visit func([]arrow.Array) error) error {
	var values, size int64
	for _, l := range g.leaves {
		chunk, err := g.MetaData().ColumnChunk(l.place)
		if err != nil {
			return damaged(err)
		}
		if _, err := compress.GetCodec(chunk.Compression()); err != nil {
			return fmt.Errorf("its pages are packed with the codec %s, which Parquet has retired and runpipe does not read; "+
				`save it anew with pd.read_parquet(FILE).to_parquet(NEW, compression="zstd")`, chunk.Compression())
		}
		checkPages(g.part.data, chunk)
		g.part.forget()
		values, size = values+chunk.NumValues(), size+max(chunk.TotalUncompressedSize(), 8*chunk.NumValues())
	}
	rows := g.NumRows()
	if err := checkSize(rows, values/max(rows, 1)); err != nil {
		return err
	}
	g.bandRows = int(max(1, rows*bandBytes/max(size, 1)))

	// A column's reader holds megabytes of pages. So hundreds of columns are not read side by side, but one by one into a keeper.
	const mostSideBySide = 16
	o.Memory = (o.Memory + 3) / 4
	unpacked := newKeeper(o)
	defer unpacked.close()
	columns, band := make([]nextBand, len(g.leaves)), make([]arrow.Array, len(g.leaves))
	eachColumn := func(do func(i int) error) error {
		return parallel.For(ctx, len(columns), func(i int) error { return survive(func() error { return do(i) }) })
	}
	err := eachColumn(func(i int) (err error) {
		if t := g.leaves[i].field.Type.ID(); len(columns) > mostSideBySide && (arrow.IsFloating(t) || arrow.IsInteger(t)) {
			columns[i], err = g.unpack(&g.leaves[i], unpacked)
		} else {
			columns[i], err = g.open(&g.leaves[i])
		}
		return err
	})
	for top := int64(0); top < rows && err == nil; top += int64(g.bandRows) {
		err = eachColumn(func(i int) (err error) {
			band[i], err = columns[i]()
			return err
		})
		if err == nil {
			err = visit(band)
		}
	}
	return err
}

func (g rowGroup) open(l *leaf) (nextBand, error) {
	chunk, err := g.MetaData().ColumnChunk(l.place)
	if err != nil {
		return nil, damaged(err)
	}
	pages, err := g.GetColumnPageReader(l.place)
	if err != nil {
		return nil, damaged(err)
	}
	r, left := file.NewRecordReader(l.column, l.levels, l.element, g.allocator, g.reader.BufferPool()), int(g.NumRows())
	r.SetPageReader(&columnPages{pages, l.levels, chunk.NumValues()})
	return func() (arrow.Array, error) {
		rows := min(g.bandRows, left)
		left -= rows
		return l.read(r, rows)
	}, nil
}

// unpack reads a whole column of numbers into k.
func (g rowGroup) unpack(l *leaf, k *keeper) (nextBand, error) {
	next, err := g.open(l)
	if err != nil {
		return nil, err
	}
	type keptBand struct {
		values      extent
		valid       *memory.Buffer
		rows, nulls int
	}
	var bands []keptBand
	size := l.element.(arrow.FixedWidthDataType).Bytes()
	for top := 0; top < int(g.NumRows()); top += g.bandRows {
		a, err := next()
		if err != nil {
			return nil, err
		}
		b := keptBand{rows: a.Len(), nulls: a.NullN()}
		if b.nulls > 0 {
			b.valid = a.Data().Buffers()[0]
		}
		if b.values, err = k.keep(a.Data().Buffers()[1].Bytes()[:size*b.rows]); err != nil {
			return nil, err
		}
		bands = append(bands, b)
	}
	var buf []byte
	return func() (arrow.Array, error) {
		b := bands[0]
		bands[0], bands = keptBand{}, bands[1:]
		values, err := b.values.read(0, size*b.rows, &buf)
		buffers := []*memory.Buffer{b.valid, memory.NewBufferBytes(values)}
		return array.MakeFromData(array.NewData(l.element, b.rows, buffers, nil, b.nulls, 0)), err
	}, nil
}
