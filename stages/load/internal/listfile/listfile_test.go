package listfile

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"example.com/runpipe/stages/load/internal/vocab"
)

func noImage(string) bool { return false }

func TestSavedForms(t *testing.T) {
	const plain = "path,label\nJosé/1.pgm,José\nb c/2.pgm,7\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(plain, ",", "\t"))
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"plain":                plain,
		"no header":            "José/1.pgm,José\nb c/2.pgm,7",
		"OpenCV":               "José/1.pgm;José\nb c/2.pgm;7\n",
		"BOM and CRLF":         "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"),
		"CR":                   strings.ReplaceAll(plain, "\n", "\r"),
		"UTF-16 and tabs":      utf16,
		"backslashes":          strings.ReplaceAll(plain, "/", `\`),
		"blank rows":           "\n,\npath,label\n \nJosé/1.pgm,José,,\n,,\nb c/2.pgm,7\n\n",
		"title":                "Faces, by person, 2020\n\nFile Name;LABEL\nJosé/1.pgm;José\nb c/2.pgm;7\n",
		"title alone":          "Faces v1.2,\nJosé/1.pgm,José\nb c/2.pgm,7",
		"title as a heading":   "Files\npath,label\nJosé/1.pgm,José\nb c/2.pgm,7",
		"sep line":             "sep=;\nJosé/1.pgm;José\nb c/2.pgm;7\n",
		"quotes":               `"path", "label"` + "\n" + `"José/1.pgm", "José"` + "\n" + `b c/2.pgm , 7 `,
		"pandas":               ",label,path\n0,José,José/1.pgm\n1,7,b c/2.pgm\n",
		"NumPy":                "# path,label\nJosé/1.pgm,José\n# a remark\nb c/2.pgm,7\n",
		"joined":               "path,label\nJosé/1.pgm,José\npath,label\nb c/2.pgm,7\n",
		"space after a quote":  "José/1.pgm,\"José\" \n\"b c/2.pgm\"\t,\"7\" ",
		"tabs and quotes":      "José/1.pgm\t \"José\" \nb c/2.pgm\t7",
		"spaces":               "José/1.pgm José\nb c/2.pgm   7 \n",
		"spaces and a header":  "2\n# a remark\nlabel file\nJosé José/1.pgm\n7 \"b c/2.pgm\"\n",
		"spaces, NumPy":        "# path label\nJosé/1.pgm José\nb c/2.pgm 7\n",
		"no heading for paths": "2\nlabel x\nJosé/1.pgm José 0\nb c/2.pgm 7 0\n",
		"Kaggle":               ",id,label\n0,José/1.pgm,José\n1,b c/2.pgm,7\n",
		"JSON Lines": `{"label": "Jos\u00e9", "file_name": "José/1.pgm", "box": [1]}` + "\n" +
			`{"file_name": "b c/2.pgm", "label": 7, "age": null}`,
		"two-line note": "path,label,note\nJosé/1.pgm,José,\"a\nb\"\nb c/2.pgm,7,5\" tall\n",
	} {
		list, err := Parse([]byte(text), noImage)
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		labels := 1
		if list.Header != nil {
			labels = vocab.SureLabel.In(list.Header)
		}
		var got []string
		for _, row := range list.Rows {
			got = append(got, strings.ReplaceAll(row.Cell(list.Paths), `\`, "/"), row.Cell(labels))
		}
		if !slices.Equal(got, []string{"José/1.pgm", "José", "b c/2.pgm", "7"}) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestCommasInNames(t *testing.T) {
	list, err := Parse([]byte("\n\nLee, A/1.pgm;Lee, A\n"), noImage)
	if err != nil || list.Rows[0].Number != 3 || list.Rows[0].Cell(1) != "Lee, A" {
		t.Errorf("got %+v, %v", list, err)
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"":                                     "no rows",
		"{\"images\":\n[]}":                    "it is JSON, but line 1",
		"label,path\n# 1,a.pgm\n":              `line 2 starts with "# 1"`,
		"path,label\n":                         "no rows",
		"a.pgm,a\nJos\xe9.pgm,b\n":             "line 2 is not UTF-8",
		"a.pgm,a\nb.pgm,\"b\nc.pgm,c\nd.pgm,d": "line 2 opens a quote",
	} {
		if _, err := Parse([]byte(text), noImage); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
