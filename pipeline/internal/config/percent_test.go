package config

import (
	"bytes"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestAnyPathSurvivesAnExperimentFile(t *testing.T) {
	for _, name := range []string{"caf\xe9 50%41", "café 50%41"} {
		want := Absolute(Experiment{Dataset: name, Name: "100%", Exclude: []string{"*%2F*"}, Split: []string{"file:path=" + name + ".csv"}})
		var text bytes.Buffer
		if err := want.WriteTOML(&text); err != nil {
			t.Fatal(err)
		}
		if encoded := strings.Contains(text.String(), encodedKey); encoded != strings.Contains(name, "\xe9") {
			t.Errorf("only a path that is not UTF-8 should be encoded:\n%s", &text)
		}
		got, err := Decode(&text)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%v\n%s", err, diff)
		}
	}
}
