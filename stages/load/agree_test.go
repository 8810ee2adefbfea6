package load

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"example.com/runpipe/internal/table"
	"example.com/runpipe/stages"
	"example.com/runpipe/stages/load/tables"
)

// drawColumns draws what a file says of its images, under the headings and in the spellings that people use.
func drawColumns(t *rapid.T, paths []string) []table.TextColumn {
	draw := func(headings, cells string) table.TextColumn {
		name := rapid.SampledFrom(strings.Split(headings, "|")).Draw(t, "heading")
		spelling := rapid.SampledFrom([]func(string) string{strings.Clone, strings.ToUpper}).Draw(t, "letter case")
		values := rapid.SliceOfN(rapid.SampledFrom(strings.Split(cells, "|")), len(paths), len(paths)).Draw(t, name)
		return table.TextColumn{Name: spelling(name), Values: values}
	}
	columns := []table.TextColumn{
		draw("label|Person ID|class|subject|gnd|target", "ann|ann|bob|bob|Jos\u00e9|Jose\u0301|Lee,  A|val_doe|007|1.20e+01|=x|#N/A|NaN|"),
	}
	for _, kind := range [][2]string{
		{"role|split|set|subset", "train|Training|test|eval|val|gallery|junk|"},
		{"partition", "0|1|2"},
		{"fold|kfold|fold_id", "-1.0|-1|0|0.0|1"},
		{"camera|name|category", "old|new|n/a"},
		{"age", "30|41|2.5|NaN|"},
	} {
		if rapid.Bool().Draw(t, kind[0]) {
			columns = append(columns, draw(kind[0], kind[1]))
		}
	}
	where := draw("path|file_name|image", "")
	where.Values = paths
	return rapid.Permutation(append(columns, where)).Draw(t, "order")
}

// saveColumns writes columns of text, and then the features f0 and f1 if they are wanted.
func saveColumns(t *rapid.T, path string, columns []table.TextColumn, features bool) string {
	var schema table.Schema
	var batch []table.Values
	for _, c := range columns {
		schema.Add(c.Name, table.Text)
		batch = append(batch, c.All())
	}
	if features {
		for _, name := range rapid.SampledFrom([][]string{{"f0", "f1"}, {"F0", "F1"}}).Draw(t, "features") {
			schema.Add(name, table.Float64)
			batch = append(batch, table.Float64s(slices.Repeat([]float64{0.5}, len(columns[0].Values))))
		}
	}
	var file bytes.Buffer
	w, err := table.NewWriter(&file, table.Format(filepath.Ext(path)), schema)
	if err != nil || w.Write(batch...) != nil || w.Close() != nil || os.WriteFile(path, file.Bytes(), 0o600) != nil {
		t.Fatalf("cannot write %s", path)
	}
	return path
}

func TestAListAndATableOfTheSameRowsAgree(t *testing.T) {
	paths := strings.Fields("a/1.pgm a/2.pgm a/10.pgm b/1.pgm b/2.pgm c/1.pgm")
	dir, o := pictures(strings.Join(paths, " ")).write(t), Options{SkipBad: true, KeepDuplicates: true}
	describe := func(d *Dataset, err error) string {
		if err != nil {
			return "refused"
		}
		// A table keeps a column such as file_name beside the paths that it gives.
		d.Index.Columns = slices.DeleteFunc(d.Index.Columns, func(c stages.Column) bool { return slices.Equal(c.Values, d.Index.Paths) })
		return fmt.Sprint(rows(d.Index), d.Index.Columns, len(d.Bad))
	}
	accepted := 0
	rapid.Check(t, func(r *rapid.T) {
		columns := drawColumns(r, rapid.Permutation(paths).Draw(r, "paths"))
		format := rapid.SampledFrom([]string{".csv", ".arrow", ".parquet"}).Draw(r, "format")
		listed, _, err := Load(t.Context(), saveColumns(r, filepath.Join(dir, "list"+format), columns, false), o, stages.Size{})
		want := describe(listed, err)

		got := "refused"
		file := saveColumns(r, filepath.Join(dir, "table"+format), columns, true)
		if read, err := tables.Read(t.Context(), file, tables.Options{NeedsLabels: true}); err == nil {
			defer read.Close()
			got = describe(FromRows(Rows{Paths: read.Paths, Labels: read.Labels, Columns: read.Columns}, o))
		}
		if diff := cmp.Diff(want, got); diff != "" || tables.Probe(file, tables.Options{}) != tables.OfFeatures {
			r.Fatalf("the file is no table, or differs (-list +table):\n%s", diff)
		}
		if got != "refused" {
			accepted++
		}
	})
	if accepted < 5 {
		t.Errorf("only %d of the files were accepted", accepted)
	}
}
