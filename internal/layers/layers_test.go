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
		for _, path := range paths[1:] {
			switch to, ours := strings.CutPrefix(path, module); {
			case ours && depth(to) < depth(from):
				t.Errorf("%s imports %s, which lies above it", from, to)
			case ours && to == "internal/store" && strings.HasPrefix(from, "stages"):
				t.Errorf("%s knows of the cache", from)
			case strings.HasPrefix(to, "github.com/apache/arrow") && from != "internal/table":
				t.Errorf("%s imports Arrow, which is internal/table's job", from)
			}
		}
	}
}
