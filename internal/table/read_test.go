package table

import (
	"bytes"
	"math"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"example.com/runpipe/internal/linalg"
)

// The tables in testdata come from make_tables.py.

func TestReadsWhatPandasAndPolarsWrite(t *testing.T) {
	paths, labels := []string{"ann/a rather long name.png", "ann/2.png", "李/1.png"}, []string{"ann", "ann", "李"}
	unused := func(names, features string) []string {
		return []string{"numeric columns that are not used as features: " + names + " (the features are " + features + ")"}
	}
	for name, want := range map[string]Features{
		"lz4":        {Paths: paths, Labels: labels},
		"zstd":       {Paths: paths, Labels: labels, Roles: []string{"train", "test", "train"}, Notes: unused("fold", "f0, f1")},
		"numbered":   {Labels: []string{"7", "7", "10"}},
		"named":      {Paths: paths, Notes: unused("id", "width, height")},
		"lists":      {Paths: paths, Labels: labels, Notes: unused("age", "embedding")},
		"polars":     {Paths: paths, Labels: labels},
		"polars-lz4": {Paths: paths, Labels: labels},
	} {
		got, err := ReadFeatures("testdata/" + name + ".arrow")
		if err != nil {
			t.Error(err)
			continue
		}
		want.Values, want.Metadata = linalg.Wrap(3, 2, []float64{0, 1, 2, 3, 4, 5}), got.Metadata
		same(t, name, got, &want)
	}
	same(t, "float16", []float64{halfValue(1), halfValue(0xfbff)}, []float64{math.Ldexp(1, -24), -65504})
}

// polars writes a table as one batch, and later versions of the Arrow library refuse one of over 256 MiB by default.
func TestReadsOneLargeBatch(t *testing.T) {
	const rows, cols = 1 << 16, 513
	column := make([]float64, rows)
	column[rows-1] = 7
	var schema Schema
	for j := range cols {
		schema.Columns = append(schema.Columns, Column{Name: strconv.Itoa(j), Type: Float64})
	}
	file := bytes.NewBuffer(make([]byte, 0, 8*rows*(cols+1)))
	w, err := NewWriter(file, Arrow, schema)
	must(t, err)
	must(t, w.Write(slices.Repeat([]Values{Float64s(column)}, cols)...))
	must(t, w.Close())
	got, err := decodeFeatures(file.Bytes())
	must(t, err)
	same(t, "the last value", got.Values.At(rows-1, cols-1), 7.0)
}

func TestWhichColumnsAreFeatures(t *testing.T) {
	for names, want := range map[string][]int{
		"fold,f0,f1,run1,run2,age":        {1, 2},
		"width,int_code,height":           {0, 2},
		"int_width,int_height":            {0, 1},
		"id,0,1":                          {1, 2},
		"x0,y0,x1,y1,fold_1,fold_2,age":   {0, 1, 2, 3},
		"Unnamed: 0,width,y,person_id,a1": {1, 4},
	} {
		columns := strings.Split(names, ",")
		got, _ := scalarFeatures(columns, []int{0, 1, 2, 3, 4, 5, 6}[:len(columns)], func(i int) bool { return strings.HasPrefix(columns[i], "int") })
		same(t, names, got, want)
	}
}

func TestRefusals(t *testing.T) {
	for name, want := range map[string]string{
		"bad-inf.arrow":    `row 2, column "f1"`,
		"bad-null.arrow":   `row 1, column "f0"`,
		"bad-text.arrow":   `df["f1"].astype(float)`,
		"bad-label.arrow":  `row 1, column "label"`,
		"bad-repeat.arrow": `rows 0 and 2 both have the path "a"`,
		"bad-empty.arrow":  "no rows",
		"bad-ragged.arrow": `row 1, column "v": the list has 1 numbers and those before it 2`,
		"make_tables.py":   "df.to_feather",
	} {
		if _, err := ReadFeatures("testdata/" + name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got error %v, want one with %s", name, err, want)
		}
	}
}

// A panic or an allocation that cannot be met would end the test binary.
func TestDamageIsSurvived(t *testing.T) {
	tables := map[string][]byte{"own": encoded(t, Arrow, madeUp(3, 2))}
	for _, name := range []string{"lz4", "zstd", "lists", "polars"} {
		data, err := os.ReadFile("testdata/" + name + ".arrow")
		must(t, err)
		tables[name] = data
	}
	for name, data := range tables {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		for i := range data {
			if _, err := decodeFeatures(data[:i:i]); err == nil {
				t.Errorf("%s: read a table cut to %d bytes", name, i)
			}
			original := data[i]
			for _, damaged := range []byte{original ^ 0x40, 0} {
				if data[i] = damaged; damaged != original {
					_, _ = decodeFeatures(data)
					_, _ = ReadMatrix(data)
				}
			}
			data[i] = original
		}
		runtime.ReadMemStats(&after)
		if grown := after.Sys - before.Sys; grown > 512<<20 {
			t.Errorf("%s: damage took %d bytes", name, grown)
		}
	}
}

func FuzzDecodeFeatures(f *testing.F) {
	for _, name := range []string{"lz4", "zstd", "lists", "polars"} {
		data, err := os.ReadFile("testdata/" + name + ".arrow")
		must(f, err)
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if got, err := decodeFeatures(data); err == nil && (got.Values.Rows == 0 || !got.Values.Finite()) {
			t.Errorf("accepted %+v", got)
		}
	})
}
