package table

import (
	"bytes"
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

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/raw"
	"example.com/runpipe/internal/slice"
)

// The tables in testdata come from make_tables.py. Many more are written by Python in internal/e2e.

func saved(t testing.TB, name string, data []byte) string {
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, data, 0o600))
	return path
}

// read returns a table with all its values.
func read(t testing.TB, path string, o ReadOptions) *Features {
	t.Helper()
	c, err := Read(t.Context(), path, o)
	must(t, err)
	defer c.Close()
	f := &Features{Paths: c.Paths, Labels: c.Labels, Roles: c.Roles, Values: linalg.New(c.Rows.Shape()), Metadata: c.Metadata}
	f.Columns = append(f.Columns, c.Columns...)
	for row := range f.Values.Rows {
		must(t, c.Rows.ReadRow(row, 0, f.Values.Row(row)))
	}
	return f
}

func TestReadsWhatPythonWrites(t *testing.T) {
	paths, labels := []string{"ann/a rather long name.png", "ann/2.png", "李/1.png"}, []string{"ann", "ann", "李"}
	column := func(name string, values ...string) []TextColumn { return []TextColumn{{Name: name, Values: values}} }
	for name, want := range map[string]Features{
		"lz4.arrow":         {Paths: paths, Labels: labels},
		"zstd.arrow":        {Paths: paths, Labels: labels, Roles: []string{"train", "test", "train"}, Columns: column("fold", "0", "1", "0")},
		"numbered.arrow":    {Labels: []string{"7", "7", "10"}},
		"named.arrow":       {Paths: paths, Columns: column("id", "1", "2", "3")},
		"lists.arrow":       {Paths: paths, Labels: labels, Columns: column("age", "30", "30", "30")},
		"polars.arrow":      {Paths: paths, Labels: labels},
		"polars-lz4.arrow":  {Paths: paths, Labels: labels},
		"stream.arrow":      {Paths: paths, Labels: labels},
		"polars.parquet":    {Paths: paths, Labels: labels},
		"pandas.parquet":    {Paths: paths, Labels: labels, Columns: column("camera", "a", "", "b")},
		"deltas-1.parquet":  {Paths: paths, Labels: labels},
		"deltas-2.parquet":  {Paths: paths, Labels: labels},
		"checksums.parquet": {Paths: paths, Labels: labels},
		"long-labels.mat":   {Labels: []string{"1152921504606846977", "1152921504606846977", "1152921504606846978"}},
		"array.npy":         {Paths: paths, Labels: labels},
		"rows.mat":          {Paths: paths, Labels: labels},
		"columns.mat":       {Labels: labels},
	} {
		for _, memory := range []int64{0, 1 << 10, 1} {
			if memory == 1 && name == "columns.mat" {
				continue // a compressed variable must fit in memory
			}
			got := read(t, "testdata/"+name, ReadOptions{Memory: memory})
			want.Values, want.Metadata = linalg.Wrap(3, 2, []float64{0, 1, 2, 3, 4, 5}), got.Metadata
			same(t, name, got, &want)
		}
	}
	same(t, "float16", []float64{halfValue(1), halfValue(0xfbff)}, []float64{math.Ldexp(1, -24), -65504})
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
		c, err := Read(t.Context(), path, ReadOptions{Memory: memory, Scratch: t.TempDir()})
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
		_, err := Read(t.Context(), path, ReadOptions{Admit: func(rows int, _ int64) error {
			if calls++; rows > 0 {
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
	if got := read(t, path, ReadOptions{Memory: 1 << 20}); !slices.Equal(got.Values.Data, f.Values.Data) || !slices.Equal(got.Paths, f.Paths) {
		t.Error("the table comes back changed")
	}
}

func TestRowsAreNeverWidened(t *testing.T) {
	for text, size := range map[string]int64{"255": 1, "0.5": 4, "0.1": 8} {
		c, err := Read(t.Context(), saved(t, "t.csv", []byte("f0,f1\n1,2\n3,"+text)), ReadOptions{})
		must(t, err)
		same(t, text, c.HeldBytes(), 4*size)
		same(t, "the digest of 1, 2", c.Rows.Digest(0), digestOf([]byte{1, 2}, 1, nil))
		c.Close()
	}
}

// tableOf writes a row of 1.5s under the given names, where a name such as bbox[4] is a list.
func tableOf(t *testing.T, names string) string {
	var schema Schema
	var batch []Values
	for name := range strings.SplitSeq(names, ",") {
		c := Column{Name: name, Type: Float64}
		if stem, length, isList := strings.Cut(name, "["); isList {
			c.Name = stem
			_, _ = fmt.Sscan(strings.TrimSuffix(length, "]"), &c.ListOf)
		}
		values := Float64s(slices.Repeat([]float64{1.5}, max(c.ListOf, 1)))
		if strings.HasPrefix(name, "int") {
			c.Type, values = Int32, Int32s([]int32{1})
		}
		schema.Columns, batch = append(schema.Columns, c), append(batch, values)
	}
	var b bytes.Buffer
	w, err := NewWriter(&b, Arrow, schema)
	must(t, err)
	must(t, w.Write(batch...))
	must(t, w.Close())
	return saved(t, "t.arrow", b.Bytes())
}

func TestWhichColumnsAreFeatures(t *testing.T) {
	for names, want := range map[string]string{
		"fold,f0,f1,run1,run2,age":        "f0,f1",
		"length,int_code,weight":          "length,weight",
		"int_a,int_b":                     "int_a,int_b",
		"id,0,1":                          "0,1",
		"x0,y0,x1,y1,x2,y2,fold_1,fold_2": "x0,y0,x1,y1,x2,y2",
		"Unnamed: 0,width,y,person_id,a1": "width,a1",
		"f0,f1,bbox[4]":                   "f0,f1",
		"f0,f1,anything[4]":               "f0,f1",
		"0,1,landmarks[136]":              "0,1",
		"z0,z1,face_box[4],kps[10]":       "z0,z1",
		"bbox[4],embedding[3]":            "embedding",
		"bbox[4],v[3]":                    "v",
		"loc[4],v[128]":                   "v",
		"x1,y1,x2,y2,emb_0,emb_1":         "emb_0,emb_1",
		"x1,y1,x2,y2,z0,z1":               "z0,z1",
		"x,y,w,h,a,b,c,d,e":               "a,b,c,d,e",
		"f1,embedding[8]":                 "embedding",
		"x0,x1,x2":                        "x0,x1,x2",
		"bbox[4]":                         "only what looks like a box",
		"x1,y1,x2,y2":                     "only what looks like a box",
		"f0,f1,embedding[8]":              "--features",
		"u[64],v[64]":                     "--features",
		"cam1,cam2,a,b,c":                 "--features",
		"loc[4],z0,z1":                    "--features",

		"f0,f1,bbox[4] bbox":   "bbox",
		"f0,f1,pc1,pc2 pc":     "pc1,pc2",
		"f0,f1,pc1,pc2 pc1":    "pc1,pc2",
		"a,b,c,h_1,h_2 a,h_*":  "a,h_1,h_2",
		"f0,f1,v[2] embedding": "is not among its columns of numbers, lists or pictures: f0, v",
	} {
		var o ReadOptions
		if at := strings.LastIndexByte(names, ' '); at > len("Unnamed: ") {
			names, o.Features = names[:at], names[at+1:]
		}
		var got string
		err := withPart(tableOf(t, names), o, func(p *part) error {
			c, err := chooseColumns(t.Context(), p, o)
			if err == nil {
				got = strings.Join(slice.Pick(p.names(), c.features.columns), ",")
			}
			return err
		})
		if got != want && (err == nil || !strings.ContainsAny(want, " -") || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s %s: got %q and error %v, want %s", names, o.Features, got, err, want)
		}
	}
}

func TestCSVAsPeopleSaveIt(t *testing.T) {
	want := &Features{Labels: []string{"007", "=b"}, Values: linalg.Wrap(2, 2, []float64{1.5, -2, 3, 4.25})}
	for name, text := range map[string]string{
		"pandas":     ",f0,f1,label\n0,1.5,-2,007\n1,3,4.25,'=b\n",
		"German":     "\ufeffMeine Daten;;\r\n\r\nf0;f1;Label\r\n1,5;-2;007\r\n3;4,25;=b\r\n;;\r\n",
		"old Mac":    "label\tf0\tf1\r007\t1.5\t-2\r=b\t3\t4.25",
		"joined":     "# made today\nf0, f1, label\n1.5, -2, \"007\"\nf0, f1, label\n3, 4.25, =b\n",
		"lists":      "label,embedding\n007,\"[1.5, -2]\"\n=b,\"[3. \n 4.25]\"\n",
		"own names":  "length,weight,label\n1.5,-2,007\n3,4.25,=b\n",
		"other name": "subject,pixel1,pixel2\n007,1.5,-2\n=b,3,4.25\n",
	} {
		path := saved(t, "t.csv", []byte(text))
		same(t, name, Probe(path, ReadOptions{}), OfFeatures)
		same(t, name, read(t, path, ReadOptions{}), want)
	}
	for _, list := range []string{"path,label,x1,y1,x2,y2\na.png,a,1,2,3,4\n", ",0,1\n0,a.png,a\n", "a.png,0,1\nb.png,1,1\n", "file,label,attr1,attr2\na.png,a,1,0\n", "id,label,age,score\n7,a,1.5,2.5\n", "17,3\n18,4\n"} {
		same(t, list, Probe(saved(t, "t.csv", []byte(list)), ReadOptions{}), NotATable)
	}
}

func TestARowMayStartLikeARemark(t *testing.T) {
	got := read(t, saved(t, "t.csv", []byte("label,f0,f1\n# 1,1,2\n# a remark, in two parts\n# from a spreadsheet,,\nb,3,4\n")), ReadOptions{})
	same(t, "table", got, &Features{Labels: []string{"# 1", "b"}, Values: linalg.Wrap(2, 2, []float64{1, 2, 3, 4})})
}

func TestLabelsThatNumPyWroteAsFloatsAreWholeNumbers(t *testing.T) {
	got := read(t, saved(t, "t.csv", []byte("# label,f0,f1\n2.000e+00,1,2\n1.000e+01,3,4\n1.10,5,6\n")), ReadOptions{})
	same(t, "labels", got.Labels, []string{"2", "10", "1.10"})
}

func TestAFolderOfParts(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"train/label=ann/part-10.csv": "f0,f1\n2,3\n", "train/label=ann/part-2.csv": "f1,f0\n1,0\n",
		"test/label=b%20c/part-0.csv": "f0,f1\n4,5.5\n", "README.md": "text", "_SUCCESS": "",
	} {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	same(t, "parts", read(t, dir, ReadOptions{}), &Features{
		Labels: []string{"b c", "ann", "ann"}, Roles: []string{"test", "train", "train"}, Values: linalg.Wrap(3, 2, []float64{4, 5.5, 0, 1, 2, 3}),
	})
	must(t, os.WriteFile(filepath.Join(dir, "test/1.png"), []byte("a picture"), 0o600))
	same(t, "with an image", Probe(dir, ReadOptions{}), NotATable)
}

func TestRefusals(t *testing.T) {
	npy := func(header string) string {
		return saved(t, "x.npy", fmt.Appendf(nil, "\x93NUMPY\x01\x00%c\x00%s12345678", len(header), header))
	}
	summed, err := os.ReadFile("testdata/checksums.parquet")
	must(t, err)
	changed := bytes.Replace(summed, raw.Bytes([]float64{3}), raw.Bytes([]float64{7}), 1)
	for path, want := range map[string]string{
		"testdata/bad-struct.arrow": `row 1, column "s.f0"`,
		"testdata/bad-complex.mat":  "the variable X is complex",
		"testdata/bad-inf.arrow":    `row 2, column "f1"`,
		"testdata/bad-null.arrow":   `row 1, column "f0"`,
		"testdata/bad-text.arrow":   `df["f1"].astype(float)`,
		"testdata/bad-repeat.arrow": `rows 0 and 2 both have the path "a"`,
		"testdata/bad-empty.arrow":  "no rows",
		"testdata/bad-ragged.arrow": `row 1, column "v": the list has 1 numbers and those before it 2`,

		saved(t, "x.csv", []byte("0.5,1.5,2,0\n1.5,2,3,1\n")):             "put a header above it",
		saved(t, "x.mat", []byte("\x00\x00\x00\x00,\xff,\x01")):           "not a MATLAB file of level 5",
		saved(t, "x.parquet", changed):                                    "wrong checksum",
		saved(t, "x.arrow", nil):                                          "damaged or cut short",
		saved(t, "x.npy", []byte("\x80\x04pickled")):                      "a Python pickle",
		saved(t, "x.mat", fmt.Appendf(nil, "%-124s\x00\x02IM", "MATLAB")): "'-v7')",
		saved(t, "x.csv", []byte("f0,f1\n1,2\n3,4\n5,six\n")):             `row 2, column "f1": it holds "six"`,
		saved(t, "x.csv", []byte("f0,f1\n1,2\n3,4,5\n")):                  "line 3 has 3 cells",
		npy("{'descr': '<f8', 'shape': (1, 1), }"):                        "x.labels.csv",
		npy("{'descr': '<f8', 'shape': (99999999999, 99999999999), }"):    "damaged or cut short",
		npy(`{"descr" : "<f8", "shape" : (1,1)}`):                         "x.labels.csv",
		npy("{'descr': '|O', 'shape': (1, 1), }"):                         "holds objects",
	} {
		if _, err := Read(t.Context(), path, ReadOptions{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got error %v, want one with %s", path, err, want)
		}
	}
	if _, err := Read(t.Context(), "testdata/columns.mat", ReadOptions{Memory: 8}); err == nil || !strings.Contains(err.Error(), "more than the limit") {
		t.Errorf("a MATLAB file past its limit gave %v", err)
	}
}

var samples = []string{"lz4.arrow", "zstd.arrow", "polars.arrow", "stream.arrow", "polars.parquet", "pandas.parquet", "array.npy", "rows.mat", "columns.mat"}

// readOrRefuse reads data from a file in dir. What is not refused must be sound.
func readOrRefuse(t *testing.T, dir string, data []byte) (accepted bool) {
	path := filepath.Join(dir, "t.arrow")
	must(t, os.WriteFile(path, data, 0o600))
	c, err := Read(t.Context(), path, ReadOptions{NeedsLabels: true})
	if err != nil {
		return false
	}
	defer c.Close()
	if c.Rows == nil {
		return true
	}
	values := linalg.New(c.Rows.Shape())
	for row := range values.Rows {
		must(t, c.Rows.ReadRow(row, 0, values.Row(row)))
	}
	if values.Rows == 0 || !values.Finite() || len(c.Labels) != values.Rows {
		t.Errorf("accepted %v with the labels %q", values, c.Labels)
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
			if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 128<<20 {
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
			if _, err := Read(t.Context(), saved(t, name, changed), ReadOptions{}); err == nil || !strings.Contains(err.Error(), "fewer deltas") {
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
		c, err := Read(b.Context(), path, ReadOptions{})
		must(b, err)
		c.Close()
	}
}
