package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/runpipe/internal/linalg"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func madeUp(rows, cols int) *Features {
	rng := rand.New(rand.NewPCG(1, 2))
	f := &Features{Values: linalg.New(rows, cols), Metadata: map[string]string{"project": "pixels", "size": "6x7", "a": ""}}
	for i := range rows {
		f.Paths, f.Labels = append(f.Paths, fmt.Sprintf("s%d/%d.pgm", i/10, i)), append(f.Labels, fmt.Sprint("s", i/10))
	}
	for i := range f.Values.Data {
		f.Values.Data[i] = rng.NormFloat64()
	}
	return f
}

func encoded(t testing.TB, format Format, f *Features) []byte {
	var b bytes.Buffer
	must(t, WriteFeatures(&b, format, f))
	return b.Bytes()
}

// everyType writes two batches with every type of column, and awkward values.
func everyType(t *testing.T, format Format) []byte {
	var b bytes.Buffer
	w, err := NewWriter(&b, format, Schema{Metadata: map[string]string{"key": "value"}, Columns: []Column{
		{Name: "text", Type: Text}, {Name: "kind", Type: Category, Categories: []string{"-1", "@a,b"}},
		{Name: "int", Type: Int32}, {Name: "float", Type: Float64}, {Name: "bool", Type: Bool},
	}})
	must(t, err)
	must(t, w.Write(Texts([]string{"=1+1", "李"}), Codes([]int32{1, 0}), Int32s([]int32{-3, 4}),
		Float64s([]float64{-2, 0.30000000000000004}), Bools([]bool{true, false})))
	must(t, w.Write(TextsAt([]string{"\xa9", "caf\xc3"}, []int32{1, 0}), Codes([]int32{0, 0}), Int32s([]int32{5, 6}),
		Float64s([]float64{math.NaN(), 5e-324}), Bools([]bool{false, true})))
	must(t, w.Close())
	return b.Bytes()
}

func TestCSV(t *testing.T) {
	same(t, "table", string(everyType(t, CSV)), `text,kind,int,float,bool
'=1+1,"'@a,b",-3,-2.0,true
李,-1,4,0.30000000000000004,false
caf\xc3,-1,5,,false
\xa9,-1,6,5e-324,true
`)
	for _, text := range []string{"=A1", "+A1", "-1+1", "-inf", "@x", "\t1", "\r1", " =1", "-"} {
		same(t, "formula", spreadsheetText(text), "'"+text)
	}
}

func TestArrowAndParquetKeepValuesExact(t *testing.T) {
	for _, format := range []Format{Arrow, Parquet} {
		columns, err := ReadColumns(saved(t, "table", everyType(t, format)))
		must(t, err)
		var cells []string
		for row := range columns[0].Values {
			for _, c := range columns {
				cells = append(cells, c.Values[row])
			}
		}
		same(t, string(format), cells[:18], []string{
			"=1+1", "@a,b", "-3", "-2", "true", "李", "-1", "4", "0.30000000000000004", "false",
			`caf\xc3`, "-1", "5", "", "false", `\xa9`, "-1", "6",
		})
	}
}

func TestListsAndFloat32sRoundTrip(t *testing.T) {
	f := madeUp(2500, 3)
	f.Columns = []TextColumn{{Name: "camera", Values: f.Labels}, {Name: "f1", Values: f.Labels}}
	for i, v := range f.Values.Data {
		f.Values.Data[i] = float64(float32(v))
	}
	for _, format := range []Format{Arrow, Parquet} {
		for _, how := range [][2]bool{{true, false}, {false, true}, {true, true}} {
			var b bytes.Buffer
			w := NewFeatureWriter(&b, format)
			w.Float32, w.List = how[0], how[1]
			must(t, w.Write(f))
			must(t, w.Close())
			got := read(t, saved(t, "table", b.Bytes()), ReadOptions{})
			same(t, "values", got.Values.Data, f.Values.Data)
			same(t, "columns", got.Columns, []TextColumn{{Name: "camera", Values: f.Labels}, {Name: "f1_", Values: f.Labels}})
		}
	}
	if toSingles(make([]float32, 1), []float64{1e39}) == nil {
		t.Error("a value overflowed in silence")
	}
}

func TestFeaturesRoundTripHoweverTheyArrive(t *testing.T) {
	for _, shape := range [][2]int{{1, 1}, {batchRows(Arrow, 3), 3}, {4500, 5}, {9, 700}} {
		f := madeUp(shape[0], shape[1])
		f.Roles = slices.Repeat([]string{"test"}, shape[0])
		for _, format := range []Format{Arrow, Parquet, CSV} {
			var b bytes.Buffer
			w := NewFeatureWriter(&b, format)
			for lo := 0; lo < shape[0]; lo += 7 {
				hi := min(lo+7, shape[0])
				must(t, w.Write(f.Slice(lo, hi, f.Values.RowRange(lo, hi))))
			}
			must(t, w.Close())
			if !bytes.Equal(b.Bytes(), encoded(t, format, f)) {
				t.Errorf("%s %v: the bytes depend on the batches", format, shape)
			}
			got := read(t, saved(t, "table", b.Bytes()), ReadOptions{})
			got.Metadata = f.Metadata
			if !reflect.DeepEqual(got, f) {
				t.Errorf("%s %v comes back changed", format, shape)
			}
		}
		m, err := ReadMatrix(encoded(t, Arrow, f))
		must(t, err)
		same(t, "matrix", m, f.Values)
	}
}

func TestNpy(t *testing.T) {
	var b bytes.Buffer
	w := NewNpyWriter(&b, 2, 1, Float64)
	must(t, errors.Join(w.Write(linalg.Vector(1)), w.Write(linalg.Vector(-2)), w.Close()))
	header := "\x93NUMPY\x01\x00v\x00{'descr': '<f8', 'fortran_order': False, 'shape': (2, 1), }" + strings.Repeat(" ", 58) + "\n"
	same(t, "file", b.String(), header+"\x00\x00\x00\x00\x00\x00\xf0\x3f\x00\x00\x00\x00\x00\x00\x00\xc0")
	if NewNpyWriter(io.Discard, 2, 1, Float64).Close() == nil {
		t.Error("closed a matrix that lacks rows")
	}
}

func TestWriteErrorsAreReported(t *testing.T) {
	closed, err := os.Create(filepath.Join(t.TempDir(), "closed"))
	must(t, errors.Join(err, closed.Close()))
	for _, format := range []Format{Arrow, Parquet, CSV} {
		for _, rows := range []int{1, 5000} {
			err := WriteFeatures(closed, format, madeUp(rows, 20))
			if !errors.Is(err, os.ErrClosed) || strings.Contains(err.Error(), "\n") {
				t.Errorf("%s, %d rows: got %v", format, rows, err)
			}
		}
	}
}

func BenchmarkFeatures(b *testing.B) {
	for _, shape := range [][2]int{{400, 49}, {400, 10_000}, {100_000, 49}} {
		f := madeUp(shape[0], shape[1])
		for _, format := range []Format{Arrow, Parquet} {
			b.Run(fmt.Sprint("write", format, shape), func(b *testing.B) {
				for b.Loop() {
					must(b, WriteFeatures(io.Discard, format, f))
				}
			})
		}
		b.Run(fmt.Sprint("read", shape), func(b *testing.B) {
			data := encoded(b, Arrow, f)
			for b.Loop() {
				_, err := ReadMatrix(data)
				must(b, err)
			}
		})
	}
}

func BenchmarkRepeatedTexts(b *testing.B) {
	paths, rows := madeUp(400, 1).Paths, make([]int32, 4000)
	for i := range rows {
		rows[i] = int32(i % len(paths))
	}
	for b.Loop() {
		w, err := NewWriter(io.Discard, Arrow, Schema{Columns: []Column{{Name: "path"}}})
		must(b, err)
		for range 39 {
			must(b, w.Write(TextsAt(paths, rows)))
		}
		must(b, w.Close())
	}
}
