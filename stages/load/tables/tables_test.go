package tables

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"example.com/runpipe/internal/linalg"
	"example.com/runpipe/internal/raw"
	"example.com/runpipe/internal/slice"
	"example.com/runpipe/internal/table"
	"example.com/runpipe/stages/load/internal/vocab"
)

// The tables there come from make_tables.py. Many more are written by Python in internal/e2e.
const testdata = "../../../internal/table/testdata/"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := gocmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func saved(t *testing.T, name string, data []byte) string {
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, data, 0o600))
	return path
}

// read returns a table with all its values, and its cells as an index gets them.
func read(t *testing.T, path string, o Options) *table.Features {
	t.Helper()
	c, err := Read(t.Context(), path, o)
	must(t, err)
	defer c.Close()
	f := &table.Features{Paths: c.Paths, Roles: c.Roles, Values: linalg.New(c.Rows.Shape()), Metadata: c.Metadata}
	if c.Labels != nil {
		f.Labels = slice.Map(c.Labels, vocab.Value)
	}
	for _, column := range c.Columns {
		if column.Name != "role" {
			f.Columns = append(f.Columns, table.TextColumn{Name: column.Name, Values: column.Values})
		}
	}
	for row := range f.Values.Rows {
		must(t, c.Rows.ReadRow(row, 0, f.Values.Row(row)))
	}
	return f
}

// complaint returns the error of reading a table, or else the flaws of its rows.
func complaint(t *testing.T, path string, o Options) string {
	c, err := Read(t.Context(), path, o)
	if err != nil {
		return err.Error()
	}
	defer c.Close()
	return fmt.Sprint(c.Flaws)
}

func TestReadsWhatPythonWrites(t *testing.T) {
	paths, labels := []string{"ann/a rather long name.png", "ann/2.png", "李/1.png"}, []string{"ann", "ann", "李"}
	roles := []string{"train", "test", "train"}
	column := func(name string, values ...string) []table.TextColumn {
		return []table.TextColumn{{Name: name, Values: values}}
	}
	for name, want := range map[string]table.Features{
		"lz4.arrow":         {Paths: paths, Labels: labels},
		"zstd.arrow":        {Paths: paths, Labels: labels, Roles: roles, Columns: column("fold", "0", "1", "0")},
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
			got := read(t, testdata+name, Options{Memory: memory})
			want.Values, want.Metadata = linalg.Wrap(3, 2, []float64{0, 1, 2, 3, 4, 5}), got.Metadata
			same(t, name, got, &want)
		}
	}
}

// tableOf writes a row of 1.5s under the given names, where a name such as bbox[4] is a list.
func tableOf(t *testing.T, names string) string {
	var schema table.Schema
	var batch []table.Values
	for name := range strings.SplitSeq(names, ",") {
		c := table.Column{Name: name, Type: table.Float64}
		if stem, length, isList := strings.Cut(name, "["); isList {
			c.Name = stem
			_, _ = fmt.Sscan(strings.TrimSuffix(length, "]"), &c.ListOf)
		}
		values := table.Float64s(slices.Repeat([]float64{1.5}, max(c.ListOf, 1)))
		if strings.HasPrefix(name, "int") {
			c.Type, values = table.Int32, table.Int32s([]int32{1})
		}
		schema.Columns, batch = append(schema.Columns, c), append(batch, values)
	}
	var b bytes.Buffer
	w, err := table.NewWriter(&b, table.Arrow, schema)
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
		var o Options
		if at := strings.LastIndexByte(names, ' '); at > len("Unnamed: ") {
			names, o.Features = names[:at], names[at+1:]
		}
		var got string
		err := table.Inspect(tableOf(t, names), o.forReader(), func(h *table.Head) error {
			c, err := choose(t.Context(), h, o)
			if err == nil {
				got = strings.Join(slice.Pick(h.Names, c.features.columns), ",")
			}
			return err
		})
		if got != want && (err == nil || !strings.ContainsAny(want, " -") || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s %s: got %q and error %v, want %s", names, o.Features, got, err, want)
		}
	}
}

func TestCSVAsPeopleSaveIt(t *testing.T) {
	want := &table.Features{Labels: []string{"007", "=b"}, Values: linalg.Wrap(2, 2, []float64{1.5, -2, 3, 4.25})}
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
		same(t, name, Probe(path, Options{}), OfFeatures)
		same(t, name, read(t, path, Options{}), want)
	}
	for _, list := range []string{
		"path,label,x1,y1,x2,y2\na.png,a,1,2,3,4\n", ",0,1\n0,a.png,a\n", "a.png,0,1\nb.png,1,1\n",
		"file,label,attr1,attr2\na.png,a,1,0\n", "id,label,age,score\n7,a,1.5,2.5\n", "17,3\n18,4\n",
	} {
		same(t, list, Probe(saved(t, "t.csv", []byte(list)), Options{}), NotATable)
	}
}

func TestARowMayStartLikeARemark(t *testing.T) {
	const text = "label,f0,f1\n# 1,1,2\n# a remark, in two parts\n# from a spreadsheet,,\nb,3,4\n"
	got := read(t, saved(t, "t.csv", []byte(text)), Options{})
	same(t, "table", got, &table.Features{Labels: []string{"# 1", "b"}, Values: linalg.Wrap(2, 2, []float64{1, 2, 3, 4})})
}

func TestLabelsThatNumPyWroteAsFloatsAreWholeNumbers(t *testing.T) {
	got := read(t, saved(t, "t.csv", []byte("# label,f0,f1\n2.000e+00,1,2\n1.000e+01,3,4\n1.10,5,6\n")), Options{})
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
	same(t, "parts", read(t, dir, Options{}), &table.Features{
		Labels: []string{"b c", "ann", "ann"}, Roles: []string{"test", "train", "train"},
		Values: linalg.Wrap(3, 2, []float64{4, 5.5, 0, 1, 2, 3}),
	})
	must(t, os.WriteFile(filepath.Join(dir, "test/1.png"), []byte("a picture"), 0o600))
	same(t, "with an image", Probe(dir, Options{}), NotATable)
}

func TestRefusals(t *testing.T) {
	npy := func(header string) string {
		return saved(t, "x.npy", fmt.Appendf(nil, "\x93NUMPY\x01\x00%c\x00%s12345678", len(header), header))
	}
	summed, err := os.ReadFile(testdata + "checksums.parquet")
	must(t, err)
	changed := bytes.Replace(summed, raw.Bytes([]float64{3}), raw.Bytes([]float64{7}), 1)
	for path, want := range map[string]string{
		testdata + "bad-struct.arrow": `row 1, column "s.f0"`,
		testdata + "bad-complex.mat":  "the variable X is complex",
		testdata + "bad-inf.arrow":    `row 2, column "f1"`,
		testdata + "bad-null.arrow":   `row 1, column "f0"`,
		testdata + "bad-text.arrow":   `df["f1"].astype(float)`,
		testdata + "bad-repeat.arrow": `rows 0 and 2 both have the path "a"`,
		testdata + "bad-empty.arrow":  "no rows",
		testdata + "bad-ragged.arrow": `row 1, column "v": the list has 1 numbers and those before it 2`,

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
		if got := complaint(t, path, Options{}); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %s", path, got, want)
		}
	}
	if got := complaint(t, testdata+"columns.mat", Options{Memory: 8}); !strings.Contains(got, "more than the limit") {
		t.Errorf("a MATLAB file past its limit gave %q", got)
	}
}
