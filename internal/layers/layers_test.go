// Package layers tests the direction of the module's imports.
package layers

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"example.com/runpipe/internal/testenv"
)

const module = "example.com/runpipe/"

// pipelineOrder lists the pipeline's packages from the top down. Each may import only those after it.
var pipelineOrder = []string{
	"pipeline/papers", "pipeline/study", "pipeline/cluster", "pipeline/forget", "pipeline",
	"pipeline/internal/results", "pipeline/internal/report", "pipeline/internal/chart",
	"pipeline/internal/schedule", "pipeline/internal/plan", "pipeline/runs", "pipeline/internal/runfiles",
	"pipeline/internal/config", "pipeline/model",
	"pipeline/internal/dataset", "pipeline/internal/step", "pipeline/internal/memory", "pipeline/internal/events",
	"pipeline/settings", "pipeline/result",
}

func TestImportsPointDown(t *testing.T) {
	list := exec.Command(testenv.Program(t, "go"), "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...")
	list.Dir = testenv.Root()
	out, err := list.Output()
	if err != nil || len(out) == 0 {
		t.Fatalf("go list: %v", err)
	}
	depth := func(path string) int {
		top, _, _ := strings.Cut(path, "/")
		return slices.Index([]string{"cmd", "pipeline", "examples", "stages", "internal"}, top)
	}
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		from := strings.TrimPrefix(paths[0], module)
		if strings.HasPrefix(from, "pipeline") && !slices.Contains(pipelineOrder, from) {
			t.Errorf("%s has no place in pipelineOrder", from)
		}
		for _, path := range paths[1:] {
			switch to, ours := strings.CutPrefix(path, module); {
			case ours && depth(to) < depth(from), ours && slices.Contains(pipelineOrder[:max(slices.Index(pipelineOrder, from), 0)], to):
				t.Errorf("%s imports %s, which lies above it", from, to)
			case ours && to == "internal/store" && strings.HasPrefix(from, "stages"):
				t.Errorf("%s knows of the cache", from)
			case strings.HasPrefix(to, "github.com/apache/arrow") && from != "internal/table":
				t.Errorf("%s imports Arrow, which is internal/table's job", from)
			}
		}
	}
}
