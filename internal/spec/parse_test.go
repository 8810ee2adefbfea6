package spec

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var testMethods = []Method{
	{Name: "lda", Keys: []Key{
		{Name: "shrink", Kind: Float, Max: 1, Words: []string{"auto"}, Default: "auto"},
		{Name: "dims", Kind: Int, Min: 1, Scoring: true},
	}},
	{Name: "svm", Keys: []Key{
		{Name: "kernel", Words: []string{"linear", "rbf"}, Default: "linear"},
		{Name: "cost", Kind: Float, Positive: true, Default: "1"},
		{Name: "gamma", Kind: Float, Positive: true, Applies: func(s Spec) bool { return s.Text("kernel") == "rbf" }},
	}},
	{Name: "file", Keys: []Key{{Name: "path", Kind: Text, Required: true}, {Name: "weight", Kind: Float, Default: "1"}}},
	{Name: "pixels"},
}

func TestGridsExpandWithTheLastKeyFastest(t *testing.T) {
	for text, want := range map[string]string{
		"lda":                            "lda",
		" lda : dims = 2 ":               "lda:dims=2",
		"lda:shrink=0,auto:dims=1..2":    "lda:dims=1:shrink=0 lda:dims=2:shrink=0 lda:dims=1:shrink=auto lda:dims=2:shrink=auto",
		"lda:dims=1..2,9:shrink=0.50":    "lda:dims=1:shrink=0.5 lda:dims=2:shrink=0.5 lda:dims=9:shrink=0.5",
		"svm:cost=1e+3,1E30+pixels":      "svm:cost=1000+pixels svm:cost=1e30+pixels",
		`file:path=C:\a+b,c.csv+lda`:     `file:path=C:\a+b,c.csv+lda`,
		"file:path=x:y:weight=2+pixels":  "file:path=x:y:weight=2+pixels",
		"lda:dims=1,2+svm:cost=3,4":      "lda:dims=1+svm:cost=3 lda:dims=1+svm:cost=4 lda:dims=2+svm:cost=3 lda:dims=2+svm:cost=4",
		"svm:kernel=linear,rbf:gamma=.5": "svm:gamma=0.5:kernel=linear svm:gamma=0.5:kernel=rbf",
	} {
		chains, err := ParseChains(text, testMethods)
		var got []string
		for _, chain := range chains {
			got = append(got, chain.String())
		}
		if err != nil || strings.Join(got, " ") != want {
			t.Errorf("%s gives %q, %v; want %s", text, got, err, want)
		}
	}
}

func TestCanonicalFormIgnoresSpelling(t *testing.T) {
	for want, spellings := range map[string][]string{
		"lda:shrink=auto":          {"lda", "lda:shrink=auto"},
		"lda:dims=10:shrink=0":     {"lda:shrink=-0:dims=1e1", "lda:dims=010:shrink=0.0"},
		"svm:cost=1:kernel=linear": {"svm", "svm:cost=1.0"},
	} {
		for _, text := range spellings {
			if s, err := ParseOne(text, testMethods); err != nil || s.Canonical() != want {
				t.Errorf("%s: got %v, %v; want %s", text, s, err, want)
			}
		}
	}
	s, _ := ParseOne("lda:dims=3:shrink=0", testMethods)
	if got := s.Model().Canonical(); got != "lda:shrink=0" {
		t.Errorf("the model's form is %s, and should have no dims", got)
	}
}

func TestErrorsGiveTheFix(t *testing.T) {
	for text, want := range map[string]string{
		"ldaa":                     `did you mean "lda"?`,
		"LDA":                      `did you mean "lda"?`,
		"lda+pixles":               `did you mean "pixels"?`,
		"forest":                   "choose from lda, svm, file, pixels",
		"lda:dim=3":                `did you mean "dims"?`,
		"lda:dims":                 "write dims=VALUE",
		"lda:dims=0":               "a whole number from 1 up",
		"lda:dims=1.5":             "a whole number from 1 up",
		"lda:dims=1,":              `not ""`,
		"lda:dims=5..2":            "the smaller first",
		"lda:dims=1:dims=2":        "given twice",
		"lda:shrink=2":             "from 0 to 1 or auto",
		"lda:shrink=atuo":          `did you mean "auto"?`,
		"svm:cost=NaN":             "above 0",
		"svm:cost=Inf":             "above 0",
		"svm:cost=0":               "above 0",
		"svm:gamma=1":              "no effect",
		"file":                     "needs path=",
		"pixels:k=1":               "takes no keys",
		"lda:dims=1..999999999999": "over a million cells",
	} {
		if _, err := ParseChains(text, testMethods); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v; want it to say %q", text, err, want)
		}
	}
	if _, err := Parse("svm:cost=1..2000:gamma=1..2000", testMethods); !errors.Is(err, ErrTooManyCells) {
		t.Errorf("four million cells gave %v", err)
	}
}

// FuzzParse checks that whatever parses is printed in a form that parses back to itself.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"lda:dims=1..3,7:shrink=auto,1e-3", "svm:kernel=rbf:gamma=1e+2+pixels", `file:path=C:\a:weight=2`, ":=,..+",
	} {
		f.Add(seed)
	}
	longNumber := regexp.MustCompile(`\.\.\d{4}`)
	f.Fuzz(func(t *testing.T, text string) {
		if longNumber.MatchString(text) {
			return // a long range is slow, and no different
		}
		chains, err := ParseChains(text, testMethods)
		if err != nil {
			return
		}
		for _, s := range slices.Concat(chains[0], chains[len(chains)-1]) {
			again, err := ParseOne(s.Canonical(), testMethods)
			if err != nil || !slices.Equal(again.Settings(), s.Settings()) {
				t.Fatalf("%q gave %q, which reads back as %v, %v", text, s.Canonical(), again, err)
			}
		}
	})
}
