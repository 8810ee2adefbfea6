package table

import (
	"bytes"
	"errors"
	"fmt"
	"os"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"example.com/runpipe/internal/linalg"
)

// maxValues bounds a user's table, which is held in memory: this many take 16 GiB.
const maxValues = 1 << 31

// ReadFeatures reads a user's Arrow file. The columns path, label and role are each optional. The features are
// one column of lists, or else the numbered columns (f0, f1... or 0, 1...), or else the numeric ones.
// Errors count rows from 0, as pandas does.
func ReadFeatures(path string) (*Features, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	f, err := decodeFeatures(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

func decodeFeatures(data []byte) (_ *Features, err error) {
	defer recoverDamage(&err)
	if !bytes.HasPrefix(data, ipc.Magic) {
		return nil, errors.New("this is not an Arrow IPC file (Feather v2); write it with " +
			`df.to_feather("features.arrow") in pandas, or df.write_ipc("features.arrow") in polars`)
	}
	schema, batches, err := decodeBatches(data)
	if err != nil {
		return nil, fmt.Errorf("%w (%w)", errDamaged, err)
	}
	if len(batches) == 0 {
		return nil, errors.New("the table has no rows; it needs one for each image")
	}
	chosen, err := chooseColumns(schema)
	if err != nil {
		return nil, err
	}
	f := &Features{Metadata: schema.Metadata().ToMap(), Notes: chosen.notes}
	if f.Values, err = readValues(batches, chosen.features); err != nil {
		return nil, err
	}
	for i, texts := range f.texts() {
		if column, ok := chosen.texts[textColumns[i]]; ok {
			if *texts, err = readTexts(batches, column); err != nil {
				return nil, err
			}
		}
	}
	return f, checkDistinct(f.Paths)
}

// decodeBatches returns the record batches that have rows.
func decodeBatches(data []byte) (*arrow.Schema, []arrow.RecordBatch, error) {
	checkCounts(data)
	const anyFile, expansion, mostGrowth = 64 << 20, 256, 4 << 30
	size := int64(len(data))
	allocator := cautiousAllocator{memory.NewGoAllocator(), min(anyFile+expansion*size, size+mostGrowth)}
	r, err := ipc.NewFileReader(bytes.NewReader(data), ipc.WithAllocator(allocator))
	if err != nil {
		return nil, nil, err
	}
	defer r.Close()
	var batches []arrow.RecordBatch
	for i := range r.NumRecords() {
		batch, err := r.RecordBatchAt(i)
		if err != nil {
			return nil, nil, err
		}
		if batch.NumRows() > 0 {
			batches = append(batches, batch)
		}
	}
	return r.Schema(), batches, nil
}

// cautiousAllocator panics, which can be recovered from, at a buffer far larger than the file could expand to.
type cautiousAllocator struct {
	memory.Allocator
	largest int64
}

func (a cautiousAllocator) Allocate(size int) []byte { return a.Allocator.Allocate(a.checked(size)) }

func (a cautiousAllocator) Reallocate(size int, b []byte) []byte {
	return a.Allocator.Reallocate(a.checked(size), b)
}

func (a cautiousAllocator) checked(size int) int {
	if int64(size) > a.largest {
		panic(fmt.Sprintf("a buffer claims %d bytes; if that is right, write the table uncompressed", size))
	}
	return size
}

func readValues(batches []arrow.RecordBatch, columns []int) (linalg.Matrix, error) {
	rows, cols := 0, len(columns)
	for _, batch := range batches {
		rows += int(batch.NumRows())
	}
	fill := fillFromColumns
	if isList(batches[0].Column(columns[0]).DataType()) {
		var err error
		if cols, err = listLength(batches, columns[0]); err != nil {
			return linalg.Matrix{}, err
		}
		fill = fillFromLists
	}
	if int64(rows) > maxValues/int64(cols) {
		return linalg.Matrix{}, fmt.Errorf("%d rows of %d features are over the limit of 16 GiB; keep fewer of either", rows, cols)
	}
	m, top := linalg.New(rows, cols), 0
	for _, batch := range batches {
		part := m.RowRange(top, top+int(batch.NumRows()))
		fill(part, batch, columns)
		if row, col, found := firstNotFinite(part); found {
			name := batch.ColumnName(columns[min(col, len(columns)-1)])
			return linalg.Matrix{}, fmt.Errorf("row %d, column %q: a feature is null, NaN or infinite; "+
				"every one must be a finite number, so drop the row or fill it in", top+row, name)
		}
		top += part.Rows
	}
	return m, nil
}

func checkDistinct(paths []string) error {
	rowOf := make(map[string]int, len(paths))
	for row, path := range paths {
		if earlier, seen := rowOf[path]; seen {
			return fmt.Errorf("rows %d and %d both have the path %q; a table holds each image once, "+
				"since a repeat could be both trained on and tested: do not stack folds", earlier, row, path)
		}
		rowOf[path] = row
	}
	return nil
}
