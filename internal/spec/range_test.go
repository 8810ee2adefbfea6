package spec

import (
	"strings"
	"testing"
)

func TestARangeMayHaveAStep(t *testing.T) {
	methods := []Method{{Name: "m", Keys: []Key{{Name: "n", Kind: Int}, {Name: "x", Kind: Float}}}}
	for text, want := range map[string]string{
		"n=10..70..20":     "10 30 50 70",
		"n=1,5..14..5":     "1 5 10",
		"x=0..0.3..0.1":    "0 0.1 0.2 0.3",
		"x=0.7..0.9..0.1":  "0.7 0.8 0.9",
		"n=1..2..0.5":      `takes a whole number`,
		"n=1..9..0":        "is not a range",
		"n=9..1..2":        "is not a range",
		"n=1..9..2..3":     "is not a range",
		"x=0.1..0.5":       "is not a range",
		"x=0...5..0.1":     "is not a range",
		"x=0..NaN..1":      "is not a range",
		"x=0..1..0.000001": "over a million",
	} {
		specs, err := Parse("m:"+text, methods)
		var values []string
		for _, s := range specs {
			values = append(values, s.Text(text[:1]))
		}
		if got := strings.Join(values, " "); err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %q and error %v, want %q", text, got, err, want)
		}
	}
}

func TestAnotherWordIsNotTakenForASlip(t *testing.T) {
	for typed, want := range map[string]string{"src": "", "sift": "", "smv": "svm", "lbq": "lbp", "gabour": "gabor"} {
		if got := Suggest(typed, []string{"svm", "lbp", "gabor"}); (got == "") != (want == "") || !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", typed, got, want)
		}
	}
}
