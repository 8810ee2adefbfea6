package table

import (
	"bytes"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/parquet/file"

	"example.com/runpipe/internal/linalg"
)

// Each row group leaves a record for each column in memory, so their number must not grow with the table's width.
func TestAWideParquetTableHasFewRowGroups(t *testing.T) {
	const cols = 110
	for _, c := range []struct {
		batches, more, groups int
		float32s              bool
	}{{2, 0, 1, true}, {4, 5, 2, false}} {
		f := madeUp(c.batches*batchRows(Parquet, cols)+c.more, cols)
		for i, v := range f.Values.Data {
			f.Values.Data[i] = float64(float32(v))
		}
		var b bytes.Buffer
		w := NewFeatureWriter(&b, Parquet)
		w.Float32, w.Scratch = c.float32s, t.TempDir()
		must(t, w.Write(f))
		must(t, w.Close())
		r, err := file.NewParquetReader(bytes.NewReader(b.Bytes()))
		must(t, err)
		same(t, "row groups", r.NumRowGroups(), c.groups)
		if got := read(t, saved(t, "table", b.Bytes()), ReadOptions{}); !slices.Equal(got.Values.Data, f.Values.Data) {
			t.Errorf("%d rows come back changed", f.Values.Rows)
		}
		left, err := os.ReadDir(w.Scratch)
		must(t, err)
		same(t, "scratch files", len(left), 0)
	}
}

func TestAnOverflowIsAnErrorInTheMiddleOfABatch(t *testing.T) {
	f := madeUp(3, 3)
	f.Values.Data[4] = 1e39
	for _, format := range []Format{Arrow, Parquet, CSV} {
		w := NewFeatureWriter(io.Discard, format)
		w.Float32 = true
		must(t, w.Write(f))
		if err := w.Close(); err == nil || !strings.Contains(err.Error(), "too large for a float32") {
			t.Errorf("%s: got %v", format, err)
		}
	}
}

func TestAParquetWriterHoldsLittleOfItsTable(t *testing.T) {
	live := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	batch := &Features{Values: linalg.New(100, 2000)}
	for _, list := range []bool{false, true} {
		before := live()
		w := NewFeatureWriter(io.Discard, Parquet)
		w.List, w.Scratch = list, t.TempDir()
		for range 20 {
			must(t, w.Write(batch))
		}
		if held := live() - before; held > 16<<20 {
			t.Errorf("list %v: the writer holds %d MiB of a table of 30 MiB", list, held>>20)
		}
		must(t, w.Close())
	}
}
