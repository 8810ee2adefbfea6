package filekind

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"fmt"
	"strings"
	"testing"
)

func zipOf(t *testing.T, member string) string {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	if _, err := w.Create(member); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	return b.String()
}

func TestKindsAreToldByContent(t *testing.T) {
	var tarred bytes.Buffer
	if err := tar.NewWriter(&tarred).WriteHeader(&tar.Header{Name: "ann/1.png"}); err != nil {
		t.Fatal(err)
	}
	for head, want := range map[string]Kind{
		"":                                     Other,
		"path,label\nann/1.png,ann\n":          Other,
		"PAR1.png,ann\n":                       Other,
		"ARROW1.png,ann\n":                     Other,
		"BZh.png,ann\n":                        Other,
		"\xff\xd8\xff\xe0":                     Other,
		"PAR1\x15\x04":                         Parquet,
		"ARROW1\x00\x00":                       ArrowFile,
		"\xff\xff\xff\xff\x78\x01\x00\x00":     ArrowStream,
		fmt.Sprintf("%-124s\x00\x01IM", "MAT"): Mat,
		fmt.Sprintf("%-124s\x01\x00MI", "MAT"): Mat,
		tarred.String():                        Tar,
		zipOf(t, "ann/1.png"):                  Zip,
	} {
		if got := Of([]byte(head)); got != want {
			t.Errorf("%.20q is %q, want %q", head, got, want)
		}
	}
}

func TestWhatCannotBeReadIsNamed(t *testing.T) {
	for head, want := range map[string]string{
		"version https://git-lfs.github.com/spec/v1\n": "git lfs pull",
		"\x80\x04\x95":      "a Python pickle",
		"\x89HDF\r\n\x1a\n": "an HDF5 file",
		fmt.Sprintf("%-124s\x00\x02IM", "MATLAB"): "'-v7'",
		"runpipe model\n":                         "runpipe predict",
		"\n<!DOCTYPE html>":                       "a web page",
		zipOf(t, "[Content_Types].xml"):           "a workbook",
		zipOf(t, "weights/data.pkl"):              "torch.load",
		zipOf(t, "x.npy"):                         "np.save",
	} {
		if got := Of([]byte(head)).Refusal("a dataset").Error(); !strings.Contains(got, want) {
			t.Errorf("%.20q: got %q, want %q in it", head, got, want)
		}
	}
}
