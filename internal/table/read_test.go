package table

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"example.com/runpipe/internal/cell"
	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/raw"
)

// The tables in testdata come from make_tables.py. Many more are written by Python in internal/e2e.

func saved(t testing.TB, name string, data []byte) string {
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, data, 0o600))
	return path
}

// readAll reads a table's first column of lists, or else its columns f0, f1..., and its other plain columns as text.
func readAll(ctx context.Context, path string, o ReadOptions) (*Contents, error) {
	is := func(names ...string) func(string) bool {
		return func(name string) bool { return slices.Contains(names, name) }
	}
	o.IsHeader = func(cells []string) bool { return slices.Contains(cells, "label") }
	o.Variables = Variables{IsLabel: is("label", "gnd"), IsFeatures: is("fea")}
	return Read(ctx, []File{{Path: path}}, o, func(h *Head) (c Choice, err error) {
		for i, f := range h.Fields {
			switch {
			case f.Kind == OfLists && c.Features == nil, f.Kind.IsNumber() && Stem(f.Name) == "f":
				c.Features = append(c.Features, i)
			case f.Kind.IsPlain() && is("path", "label", "role")(f.Name):
				c.Texts = append(c.Texts, i)
			case f.Kind.IsPlain():
				c.Further = append(c.Further, i)
			}
		}
		if c.Features == nil {
			err = errors.New("no features")
		}
		return c, err
	})
}

// read returns a table with all its values.
func read(t testing.TB, path string, o ReadOptions) *Features {
	t.Helper()
	c, err := readAll(t.Context(), path, o)
	must(t, err)
	defer c.Close()
	f := &Features{Values: linalg.New(c.Rows.Shape()), Metadata: c.Metadata}
	for _, column := range c.Texts {
		if named := map[string]*[]string{"path": &f.Paths, "label": &f.Labels, "role": &f.Roles}[column.Name]; named != nil {
			*named = column.Values
		} else {
			column.Type = cell.Fit(column.Type, column.Values)
			f.Columns = append(f.Columns, column)
		}
	}
	for row := range f.Values.Rows {
		must(t, c.Rows.ReadRow(row, 0, f.Values.Row(row)))
	}
	return f
}

func TestFloat16(t *testing.T) {
	same(t, "the least and the most", []float64{halfValue(1), halfValue(0xfbff)}, []float64{math.Ldexp(1, -24), -65504})
}

// embeddings returns an Arrow file of one batch, with a column of lists of float32s that count up from 0.5.
func embeddings(t testing.TB, rows, width int, options ...ipc.Option) []byte {
	values := make([]float32, rows*width)
	for i := range values {
		values[i] = float32(i%1000003) + 0.5
	}
	schema := Schema{Columns: []Column{{Name: "embedding", Type: Float32, ListOf: width}}}.forArrow()
	var b bytes.Buffer
	w, err := ipc.NewFileWriter(&b, append(options, ipc.WithSchema(schema))...)
	must(t, err)
	lists := listsOf(schema.Field(0).Type, rows, wrap(Float32, len(values), raw.Bytes(values)).Data())
	must(t, w.Write(array.NewRecordBatch(schema, []arrow.Array{lists}, int64(rows))))
	must(t, w.Close())
	return b.Bytes()
}

func TestALargeTableStreams(t *testing.T) {
	const rows, width, memory = 5000, 512, 1 << 20
	for name, options := range map[string][]ipc.Option{"plain": nil, "lz4": {ipc.WithLZ4()}, "zstd": {ipc.WithZstd()}} {
		path := saved(t, "large.arrow", embeddings(t, rows, width, options...))
		c, err := readAll(t.Context(), path, ReadOptions{Memory: memory, Scratch: t.TempDir()})
		must(t, err)
		if held := c.HeldBytes(); held > memory {
			t.Errorf("%s: %d bytes are held", name, held)
		}
		if copied := c.keeper.written.Load() > 0; copied != (name != "plain") {
			t.Errorf("%s: copied to a scratch file is %v", name, copied)
		}
		last := make([]float64, 2)
		must(t, c.Rows.Pick([]int{rows - 1}).ReadRow(0, width-2, last))
		same(t, name, last[1], (rows*width-1)%1000003+0.5)
		if name == "plain" {
			must(t, os.Truncate(path, 100))
			if err := c.Rows.ReadRow(rows-1, 0, last); err == nil || !strings.Contains(err.Error(), "changed while it was in use") {
				t.Errorf("after the file changed, a read gave %v", err)
			}
		}
		c.Close()
	}
}

func TestATableIsRefusedBeforeItsRowsAreRead(t *testing.T) {
	f := madeUp(40_000, 20) // which is several bands of CSV
	f.Columns = []TextColumn{{Name: "camera", Values: f.Labels}}
	for _, format := range []Format{Arrow, Parquet, CSV} {
		path, calls, texts := saved(t, "table", encoded(t, format, f)), 0, int64(0)
		_, err := readAll(t.Context(), path, ReadOptions{Admit: func(rows int, _ int64) error {
			calls++
			if rows > 0 {
				return fmt.Errorf("%.0f thousand rows", float64(rows)/1000)
			}
			return nil
		}})
		if err == nil || !strings.HasSuffix(err.Error(), "40 thousand rows") || calls > 2 {
			t.Errorf("%s: got %v after %d calls", format, err, calls)
		}
		read(t, path, ReadOptions{Admit: func(_ int, bytes int64) error { texts = bytes; return nil }})
		same(t, "the bytes of text", texts/1000, textBytes(f.Labels)/1000)
	}
}

func TestAWideParquetTableStreams(t *testing.T) {
	f := madeUp(30_000, 40) // which is two bands
	path := saved(t, "wide.parquet", encoded(t, Parquet, f))
	got := read(t, path, ReadOptions{Memory: 1 << 20})
	if !slices.Equal(got.Values.Data, f.Values.Data) || !slices.Equal(got.Paths, f.Paths) {
		t.Error("the table comes back changed")
	}
}

func TestRowsAreNeverWidened(t *testing.T) {
	for text, size := range map[string]int64{"255": 1, "0.5": 4, "0.1": 8} {
		c, err := readAll(t.Context(), saved(t, "t.csv", []byte("f0,f1\n1,2\n3,"+text)), ReadOptions{})
		must(t, err)
		same(t, text, c.HeldBytes(), 4*size)
		same(t, "the digest of 1, 2", c.Rows.Digest(0), digestOf([]byte{1, 2}, 1, nil))
		c.Close()
	}
}

var samples = []string{
	"lz4.arrow", "zstd.arrow", "polars.arrow", "stream.arrow", "polars.parquet", "pandas.parquet", "array.npy", "rows.mat", "columns.mat",
}

// readOrRefuse reads data from a file in dir. What is not refused must be sound.
func readOrRefuse(t *testing.T, dir string, data []byte) (accepted bool) {
	path := filepath.Join(dir, "t.arrow")
	must(t, os.WriteFile(path, data, 0o600))
	c, err := readAll(t.Context(), path, ReadOptions{})
	if err != nil {
		return false
	}
	defer c.Close()
	if c.Rows == nil {
		return true
	}
	values := linalg.New(c.Rows.Shape())
	for row := range values.Rows {
		if c.Flaws[row] == "" {
			must(t, c.Rows.ReadRow(row, 0, values.Row(row)))
		}
	}
	isUneven := func(c TextColumn) bool { return len(c.Values) != values.Rows }
	if values.Rows == 0 || !values.Finite() || slices.ContainsFunc(c.Texts, isUneven) {
		t.Errorf("accepted %v with the columns %v", values, c.Texts)
	}
	return true
}

func folderWithLabels(t testing.TB) string {
	return filepath.Dir(saved(t, "t.labels.csv", []byte("label\na\na\nb\n")))
}

// A panic or an allocation that cannot be met would end the test binary.
func TestDamageIsSurvived(t *testing.T) {
	dir := folderWithLabels(t)
	for _, name := range samples {
		data, err := os.ReadFile("testdata/" + name)
		must(t, err)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		for i := 0; i < len(data); i += 1 + len(data)/150 {
			// A MATLAB file has no end mark, so one that is cut after a variable is whole.
			if readOrRefuse(t, dir, data[:i]) && !strings.HasSuffix(name, ".mat") {
				t.Errorf("%s: read a table cut to %d bytes", name, i)
			}
			data[i] ^= 0x40
			readOrRefuse(t, dir, data)
			data[i] ^= 0x40
		}
		runtime.ReadMemStats(&after)
		if grown := after.Sys - before.Sys; grown > 512<<20 {
			t.Errorf("%s: damage took %d bytes", name, grown)
		}
	}
}

// Parquet's counts are varints, so one byte is replaced by five that count half a billion.
func TestFalseCountsInParquetTakeNoMemory(t *testing.T) {
	for name, until := range map[string]int{"polars.parquet": 1000, "pandas.parquet": 400} {
		data, err := os.ReadFile("testdata/" + name)
		must(t, err)
		dir, footer := t.TempDir(), le.Uint32(data[len(data)-8:])
		for i := 4; i < until; i++ {
			changed := slices.Concat(data[:i], []byte{0xfe, 0xff, 0xff, 0xff, 1}, data[i+1:])
			if i >= len(data)-8-int(footer) {
				le.PutUint32(changed[len(changed)-8:], footer+4)
			}
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			readOrRefuse(t, dir, changed)
			runtime.ReadMemStats(&after)
			if after.TotalAlloc-before.TotalAlloc > 128<<20 {
				t.Errorf("%s: a false count at byte %d took %d bytes", name, i, after.TotalAlloc-before.TotalAlloc)
			}
		}
	}
}

func TestFalseCountsOfDeltasAreRefused(t *testing.T) {
	for _, name := range []string{"deltas-1.parquet", "deltas-2.parquet"} {
		data, err := os.ReadFile("testdata/" + name)
		must(t, err)
		runs := 0
		for i := range data {
			// A run starts with a block of 128 or 256 numbers, in 4 miniblocks. Its count follows.
			if !bytes.HasPrefix(data[i:], []byte{0x80, 1, 4}) && !bytes.HasPrefix(data[i:], []byte{0x80, 2, 4}) {
				continue
			}
			runs++
			changed := slices.Clone(data)
			copy(changed[i+3:], "\xff\xff\xff\xff\x01")
			_, err := readAll(t.Context(), saved(t, name, changed), ReadOptions{})
			if err == nil || !strings.Contains(err.Error(), "fewer deltas") {
				t.Errorf("%s: a false count at byte %d gave %v", name, i+3, err)
			}
		}
		same(t, name, runs, 4)
	}
}

func FuzzRead(f *testing.F) {
	for _, name := range samples {
		data, err := os.ReadFile("testdata/" + name)
		must(f, err)
		f.Add(data)
	}
	f.Add([]byte("path;label;f0;f1\na;b;1,5;2\n"))
	dir := folderWithLabels(f)
	f.Fuzz(func(t *testing.T, data []byte) { readOrRefuse(t, dir, data) })
}

func BenchmarkReadEmbeddings(b *testing.B) {
	path := saved(b, "large.arrow", embeddings(b, 100_000, 512))
	for b.Loop() {
		c, err := readAll(b.Context(), path, ReadOptions{})
		must(b, err)
		c.Close()
	}
}
