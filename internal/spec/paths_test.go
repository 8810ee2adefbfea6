package spec

import (
	"strings"
	"testing"
)

var withPaths = []Method{
	{Name: "table", Keys: []Key{{Name: "path", Kind: Text, Path: true}, {Name: "weight", Kind: Float, Default: "1"}}},
	{Name: "lbp", Keys: []Key{{Name: "radius", Kind: Int, Default: "3"}}},
}

func bracket(path string) string { return "<" + path + ">" }

func TestMapPathsChangesOnlyPaths(t *testing.T) {
	for text, want := range map[string]string{
		"table":                                  "table",
		"table:path=":                            "table:path=",
		"tabel:path=a":                           "tabel:path=a",
		`table:path=C:\a+b.npy:weight=1,2`:       `table:path=<C:\a+b.npy>:weight=1,2`,
		"lbp:radius=1..3+table: path = a b +lbp": "lbp:radius=1..3+table: path = <a b> +lbp",
		"table:path=a+table:weight=1e+3:path=b":  "table:path=<a>+table:weight=1e+3:path=<b>",
	} {
		if got := MapPaths(text, withPaths, bracket); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
	chains, err := ParseChains("table:path=a+table+lbp", withPaths)
	if err != nil {
		t.Fatal(err)
	}
	if got := chains[0][0].MapPaths(bracket).String() + " " + chains[0].String(); got != "table:path=<a> table:path=a+table+lbp" {
		t.Errorf("the mapped link and the original chain are %s", got)
	}
}

func TestCheckDefaultsRefusesMistakes(t *testing.T) {
	for record, want := range map[string]string{
		"lbp:radius=2":   "",
		"table:weight=2": "",
		"lpb:radius=2":   `no method "lpb"`,
		"lbp:radus=2":    `did you mean "radius"`,
		"lbp:radius=big": "a whole number",
	} {
		err := CheckDefaults([]string{record}, withPaths[:1], withPaths[1:])
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", record, err, want)
		}
	}
}
