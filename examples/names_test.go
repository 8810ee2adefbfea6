package examples

import (
	"regexp"
	"testing"

	"example.com/runpipe/stages/fit"
	"example.com/runpipe/stages/project"
)

func TestWellKnownNamesGetFlagsThatParse(t *testing.T) {
	parsers := map[string]func(string) error{
		"project": func(text string) error { _, err := project.Parse(text); return err },
		"fit":     func(text string) error { _, err := fit.Parse(text); return err },
	}
	flag := regexp.MustCompile(`--(project|fit) (\S+)`)
	for _, name := range []string{
		"eigenface", "laplacianfaces", "mmc", "KFD", "lbph", "src", "k-NN", "wpca", "rlda", "ncm", "kernel-pca", "fisherface", "fld",
	} {
		for stage, parse := range parsers {
			err := parse(name)
			if err == nil || !flag.MatchString(err.Error()) {
				t.Fatalf("--%s %s: got %v, want the flags to use", stage, name, err)
			}
			for _, advice := range flag.FindAllStringSubmatch(err.Error(), -1) {
				if err := parsers[advice[1]](advice[2]); err != nil {
					t.Errorf("the advice for %s fails: %v", name, err)
				}
			}
		}
	}
}
