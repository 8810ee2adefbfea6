package pipeline_test

import (
	"encoding/json"
	"os"
	"strconv"
	"strings"
	"testing"

	"example.com/runpipe/internal/testenv"
	"example.com/runpipe/pipeline"
)

// experimentOf reads a line of flags, all of which take a value.
func experimentOf(t *testing.T, dataset, flags string) pipeline.Experiment {
	t.Helper()
	e := pipeline.Experiment{Dataset: dataset, Artifacts: t.TempDir()}
	fields := map[string]any{}
	for _, s := range e.Settings() {
		fields["--"+s.Name] = s.Field
	}
	for words := strings.Fields(flags); len(words) > 0; words = words[2:] {
		switch value := strings.Trim(words[1], "'"); field := fields[words[0]].(type) {
		case *string:
			*field = value
		case *[]string:
			*field = append(*field, value)
		case *int:
			*field, _ = strconv.Atoi(value)
		case *bool:
			*field, _ = strconv.ParseBool(value)
		default:
			t.Fatalf("cannot set %s", words[0])
		}
	}
	return e
}

func mustRun(t *testing.T, e pipeline.Experiment) *pipeline.Results {
	t.Helper()
	results, err := pipeline.Run(t.Context(), e)
	if err != nil {
		t.Fatal(err)
	}
	return results
}

// TestAgreesWithScikitLearn holds every method to the answers that NumPy and scikit-learn give on real faces.
func TestAgreesWithScikitLearn(t *testing.T) {
	data, err := os.ReadFile(testenv.Shared(t, "reference/expected.json"))
	if err != nil {
		t.Fatal(err)
	}
	var cases map[string]struct {
		Arguments string
		Results   []struct {
			Project, Fit    string
			Correct, Tested int
		}
	}
	if err := json.Unmarshal(data, &cases); err != nil || len(cases) == 0 {
		t.Fatalf("read %d cases: %v", len(cases), err)
	}
	for name, c := range cases {
		dataset, flags, _ := strings.Cut(c.Arguments, " ")
		if testing.Short() && (dataset != "orl" || name == "loo") {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cells := mustRun(t, experimentOf(t, testenv.Shared(t, "data/"+dataset), flags+" --keep-duplicates true")).Cells
			if len(cells) != len(c.Results) {
				t.Fatalf("%d results, want %d", len(cells), len(c.Results))
			}
			for i, want := range c.Results {
				// Closed-form methods match exactly. An SVM's stopping point or a JPEG decoder may move 0.5%.
				slack := 0
				if want.Tested > 400 || strings.HasPrefix(want.Fit, "flmc") || strings.HasPrefix(want.Fit, "svm") {
					slack = want.Tested / 200
				}
				if got := cells[i]; got.Tested != want.Tested || max(got.Correct-want.Correct, want.Correct-got.Correct) > slack {
					t.Errorf("%s with %s: %d of %d, want %d of %d",
						want.Project, want.Fit, got.Correct, got.Tested, want.Correct, want.Tested)
				}
			}
		})
	}
}
