package tables

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestThePartsOfAFolderGetTheirRolesFromOneLevel(t *testing.T) {
	for parts, want := range map[string]string{
		"eval.csv train.csv": "test train",
		"label=val_doe/test-0.csv label=val_doe/train-0.csv": "test train",
		"ann/train.csv val_doe/test.csv val_doe/train.csv":   "train test train",
		"test/val_doe.csv train/ann.csv train/val_doe.csv":   "test train train",
		"data/train-0.csv extra.csv test.csv":                "train none test",
		"ann.csv val_doe.csv":                                "",
	} {
		dir := t.TempDir()
		for name := range strings.FieldsSeq(parts) {
			must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
			must(t, os.WriteFile(filepath.Join(dir, name), []byte("f0,f1\n1,2\n"), 0o600))
		}
		same(t, parts, strings.Join(read(t, dir, Options{}).Roles, " "), want)
	}
}
