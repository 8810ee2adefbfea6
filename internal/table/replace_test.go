package table

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func TestACommandReplacesOnlyItsOwnUnchangedFiles(t *testing.T) {
	f, export := madeUp(3, 2), Output{Command: "export"}
	for _, format := range []Format{Arrow, Parquet, CSV} {
		path := filepath.Join(t.TempDir(), "t"+string(format))
		must(t, export.Check(path))
		must(t, export.Write(path, f.Metadata, func(w io.Writer) error { return WriteFeatures(w, format, f) }))
		must(t, export.Check(path))
		same(t, "a setting", read(t, path, ReadOptions{}).Metadata["size"], "6x7")
		if (Output{Command: "predict"}).Check(path) == nil {
			t.Errorf("%s: another command may replace it", format)
		}
		if err := (Output{Command: "export", Inputs: []string{path}, Force: true}).Check(path); !errors.Is(err, ErrIsInput) {
			t.Errorf("%s: as an input, it gives %v", format, err)
		}
		must(t, os.WriteFile(path, []byte("path,label,f0,f1\na,b,1.0,2.0\n"), 0o600))
		if export.Check(path) == nil {
			t.Errorf("%s: a changed file is replaceable", format)
		}
		must(t, Output{Command: "export", Force: true}.Check(path))
	}
	for _, name := range samples {
		if export.Check("testdata/"+name) == nil {
			t.Errorf("%s is replaceable", name)
		}
	}
}

func TestATableWithoutARecordIsOnlyAnExportsIfItSaysSo(t *testing.T) {
	for _, format := range []Format{Arrow, Parquet} {
		for _, learned := range []string{"", FromLabels} {
			f, path := madeUp(3, 2), filepath.Join(t.TempDir(), "t"+string(format))
			f.Metadata[LearnedKey] = learned
			must(t, Output{}.Write(path, nil, func(w io.Writer) error { return WriteFeatures(w, format, f) }))
			must(t, os.Remove(recordPath(path)))
			same(t, "export's", Output{Command: "export"}.Owns(path), learned != "")
			same(t, "predict's", Output{Command: "predict"}.Owns(path), false)
		}
	}
}
